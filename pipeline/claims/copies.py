"""The copies stage: which posts repeat an earlier one, and how independent each is."""

from dataclasses import dataclass

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, lookup
from ...deploy.runner import Runner
from ...scoring.claims.chains import chain_ends
from ...scoring.evidence.copies import first_near_copy, parts_of
from ...scoring.evidence.independence import independence
from ..posts.corpus import Corpus
from ..posts.lexicon import Lexicon

_TEXTS_PER_TASK = 150_000
_SHORT = 5  # words


@dataclass(frozen=True)
class Copies:
    copy: Bools
    family: Ints  # the post from which each descends; itself, if from none
    repeats: Ints  # for a repost, the post that speaks for it; else itself
    independence: Floats


def find_copies(
    corpus: Corpus, words: Lexicon, runner: Runner, copy_weight: float, paper: bool
) -> Copies:
    first_post, posts = corpus.texts["first_post"], np.arange(len(corpus.id), dtype=np.int32)
    near, size = _near_copies(words, runner), words.sets.sizes
    earlier = np.where(near >= 0, first_post[near], np.where(size > 0, first_post, -1))[corpus.text]
    earlier[earlier == posts] = -1
    earlier = np.where(corpus.original >= 0, corpus.original, earlier)
    copy, family = corpus.is_repost | (earlier >= 0), chain_ends(earlier)
    repeats = chain_ends(np.where(corpus.is_repost, earlier, -1))
    if paper:
        return Copies(copy, family, repeats, np.where(copy, copy_weight, 1.0))

    doubtful = copy & (family == posts)
    brief = np.flatnonzero(corpus.is_reply & ~corpus.is_repost & (size[corpus.text] <= _SHORT))
    answered = lookup(corpus.id, corpus.parent[brief], 0)
    first_there = brief[factorize(answered + family[brief].astype(np.uint64))[1]]
    doubtful[first_there] = copy[first_there]
    return Copies(copy, family, repeats, independence(family, copy, doubtful, copy_weight))


def _near_copies(words: Lexicon, runner: Runner) -> Ints:
    texts, shared_from = len(words.sets), int(np.searchsorted(words.frequency, 2))
    parts = parts_of(words.sets, shared_from, -(-texts // _TEXTS_PER_TASK))
    tasks = (
        (words.sets.take(rows), shared_from, part, len(parts)) for part, rows in enumerate(parts)
    )
    found = runner.map("copies", tasks, lambda task: first_near_copy(*task), total=len(parts))
    near = np.full(texts, texts, np.int32)
    for rows, original in zip(parts, found, strict=True):
        near[rows] = np.minimum(near[rows], lookup(rows, original, texts))
    return np.where(near < texts, near, -1)
