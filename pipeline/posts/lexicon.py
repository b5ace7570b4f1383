"""Every text's set of terms, under one numbering for the whole event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Hashes, Ints
from ...data.grouping import factorize, group_order
from ...scoring.text.terms import Terms
from .batches import StoredBatch
from .corpus import Corpus, Each


@dataclass(frozen=True)
class Lexicon:
    """Terms are numbered rarest first."""

    sets: Terms
    hashes: Hashes
    frequency: Ints


def texts_by_batch(batches: Sequence[StoredBatch], corpus: Corpus) -> list[Ints]:
    """For each batch's texts, their number in the event; -1 where another batch stands for one."""
    ends = np.cumsum([batch.texts for batch in batches])
    number = np.full(ends[-1], -1, np.int32)
    number[corpus.texts["row"]] = np.arange(len(corpus.texts["row"]), dtype=np.int32)
    return np.split(number, ends[:-1])


def lexicon(batches: Sequence[StoredBatch], part: str, corpus: Corpus, each: Each) -> Lexicon:
    """Join the batches' "words" or "content". Each is read twice, so that none is held."""
    texts, offsets = (
        texts_by_batch(batches, corpus),
        np.zeros(len(corpus.texts["row"]) + 1, np.int64),
    )

    def count(index: int) -> tuple[Hashes, Ints]:
        sets, hashes = batches[index].read(part)
        mine, sizes = texts[index] >= 0, sets.sizes
        offsets[texts[index][mine] + 1] = sizes[mine]
        return hashes, np.bincount(sets.entries[np.repeat(mine, sizes)] >> 1, minlength=len(hashes))

    hashes, counts = zip(*each(count, range(len(batches))), strict=True)
    every_hash = np.concatenate(hashes)
    code, first = factorize(every_hash)
    frequency = np.bincount(code, np.concatenate(counts), len(first)).astype(np.int32)
    order = np.argsort(every_hash[first])
    order = order[group_order(frequency[order], int(frequency.max(initial=0)) + 1)]
    order = order[frequency[order] > 0]
    number = np.full(len(first), -1, np.int32)
    number[order] = np.arange(len(order))
    numbers = np.split(number[code], np.cumsum([len(part) for part in hashes])[:-1])
    entries = np.empty(np.cumsum(offsets, out=offsets)[-1], np.int32)

    def renumber(index: int) -> None:
        mine = np.flatnonzero(texts[index] >= 0)
        sets = batches[index].read(part)[0].take(mine, numbers[index])
        shift = np.repeat(offsets[texts[index][mine]] - sets.offsets[:-1], sets.sizes)
        entries[shift + np.arange(len(shift))] = sets.entries

    each(renumber, range(len(batches)))
    return Lexicon(Terms(offsets, entries), every_hash[first[order]], frequency[order])
