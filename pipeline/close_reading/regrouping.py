"""From the cheap pass's drafts to claims that each say one thing."""

from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from dask.bag import Bag

from ...data.arrays import Bools, Hashes, Ints
from ...data.grouping import best_in_group, factorize, factorize_pairs, lookup, positions
from ...data.hashing import hash_strings
from ...deploy.runner import share
from ...scoring.claims.wording import flaws
from ...scoring.close_reading.budget import costs, highest, turn_in_group
from ...scoring.close_reading.claims import Sample, choose_statements, group_claims
from ...scoring.close_reading.search import tracked_sentences
from ...scoring.reader.reader import Reader
from ...scoring.reader.vocabulary import plain
from ..columns import Columns, find_sorted, rows_of, table_of, whole
from ..flow import combined, each
from ..posts.order import SAMPLED, SAMPLES_PER_SLICE
from ..schemas import DRAFTED, FLAG, HASH, HOUR, NO_TIME, READ_CLOSELY, SCORE, WEIGHT, declare
from .desk import STAGE, Desk

_OFFERED = 3  # texts proposed for each that can be read: many differ only in links and handles
_SHARE = 0.7  # of the budget; the rest is for stances, with whatever is left here
_MUCH_COPIED, _MUCH_ANSWERED, _DISPUTED = 20, 10, 2  # copies, replies and corrections
_CANDIDATES = declare(
    text_hash=HASH,
    plain=pa.string(),
    draft=pa.int64(),
    posts=pa.int64(),
    time=pa.int64(),
    position=pa.int64(),  # about how many posts came before it
    much_copied=FLAG,
    debated=FLAG,
    flaws=WEIGHT,
    cost=SCORE,
    priority=WEIGHT,
)


class Regrouping(NamedTuple):
    """What the slices need to know. The texts that were not read go with most of their draft."""

    text_hash: Hashes
    label: Ints  # -1 is no claim, and -2 less its number is a tracked sentence
    draft: Ints
    draft_label: Ints
    statements: Hashes

    @staticmethod
    def empty() -> "Regrouping":
        hashes, numbers = np.empty(0, np.uint64), np.empty(0, np.int64)
        return Regrouping(hashes, numbers, numbers, numbers, hashes)


class SecondReading(Protocol):
    def regroup(self, sample: Sample, claim: Ints, hashes: Hashes, text: Ints) -> tuple[Ints, Ints]:
        """Each text's claim, and each claim's statement. `text` is the row of each hash."""


def regroup(
    desk: Desk, records: Bag, posts: Bag, track: tuple[str, ...], second: SecondReading | None
) -> tuple[Bag, Regrouping]:
    """The same bag of `DRAFTED`, with better drafts."""
    latest = desk.flow.slices - 1
    proposed = each(
        propose_texts, records, posts, desk.flow.numbers, reader=desk.reader, latest=latest,
        most=desk.offered(_OFFERED),
    )  # fmt: skip
    shortened = partial(keep_highest, most=_OFFERED * desk.budget)
    (candidates,) = desk.flow.compute(STAGE, combined(proposed, shortened))
    offered = Columns(candidates)
    rows = desk.read(candidates["plain"].to_pylist(), offered.priority, offered.cost, _SHARE)
    if not (rows >= 0).any():
        return posts, Regrouping.empty()

    read = Columns(rows_of(candidates, rows >= 0))
    text, first = factorize(rows[rows >= 0].astype(np.int64))
    dated = read.time[first] != NO_TIME
    sample = Sample(
        desk.readings,
        rows[rows >= 0][first],
        read.draft[first],
        np.bincount(text, read.posts).astype(np.int64),
        np.where(dated, (read.time[first] - read.time[0]) / HOUR, np.nan),
        np.bincount(text, read.much_copied) > 0,
        np.bincount(text, read.debated) > 0,
        read.flaws[first],
    )
    claim = group_claims(sample, np.maximum.accumulate(read.position[first]))
    if second:
        claim, stating = second.regroup(sample, claim, read.text_hash, text)
    else:
        stating = choose_statements(sample, claim)
    label = _labels(sample, claim, track)[text]
    found = Regrouping(
        read.text_hash, label, *_most_of_drafts(read, label), read.text_hash[first[stating]]
    )
    return desk.flow.keep(STAGE, each(relabel, posts, share(found)))[0], found


def propose_texts(
    records: pa.Table, posts: pa.Table, number: int, reader: Reader, latest: int, most: int
) -> pa.Table:
    """The texts that speak for the most posts, with a few from every large draft."""
    columns = Columns(posts)
    rows = np.flatnonzero(_may_state_claim(columns))
    rows = rows[factorize(columns.text_hash[rows])[1]]
    repeating = positions(columns.repeats_text, columns.text_hash[rows])
    answering = find_sorted(columns.root, columns.place[rows])
    text = np.where(repeating >= 0, repeating, answering)
    reach = np.maximum(np.bincount(text[text >= 0], minlength=len(rows)), 1)

    draft, disputed = columns.draft[rows], columns.disputes[rows] >= _DISPUTED
    much_copied = (columns.family_size[rows] > _MUCH_COPIED) & (draft >= 0)
    answers = np.bincount(answering[(answering >= 0) & (repeating < 0)], minlength=len(rows))
    group = factorize(draft)[0]
    turn = turn_in_group(group, columns.similarity[rows] * np.sqrt(reach))
    stands_for = np.where(draft >= 0, np.bincount(group, reach)[group] / turn**1.5, 0)
    priority = (
        (reach + stands_for) * (0.3 + columns.worth[rows] + disputed) * (1 + (number == latest))
    )
    chosen = highest(priority * (1 + columns.correction[rows]), most)

    rows, words = rows[chosen], whole(records["text"].take(rows[chosen]))
    pieces = reader.pieces(texts := plain(words))
    table = table_of(
        _CANDIDATES,
        posts.take(rows),
        plain=pa.array(texts, pa.string()),
        position=rows + number * SAMPLED * SAMPLES_PER_SLICE,
        posts=reach[chosen],
        much_copied=much_copied[chosen],
        debated=(disputed | much_copied & (answers >= _MUCH_ANSWERED))[chosen],
        flaws=flaws(words),
        cost=costs(pieces),
        priority=priority[chosen] * (1 + 3 * reader.skim(pieces).denies),
    )
    return rows_of(table, hash_strings(texts) != 0)


def keep_highest(candidates: pa.Table, most: int) -> pa.Table:
    return candidates.take(highest(Columns(candidates).priority, most))


def relabel(posts: pa.Table, found: Regrouping) -> pa.Table:
    columns = Columns(posts)
    own = np.where(_may_state_claim(columns), positions(columns.text_hash, found.text_hash), -1)
    of_draft = positions(columns.draft, found.draft)
    label = np.where(of_draft >= 0, lookup(found.draft_label, of_draft), columns.draft)
    return table_of(DRAFTED, posts, draft=np.where(own >= 0, lookup(found.label, own), label))


def _may_state_claim(posts: Columns) -> Bools:
    return (posts.reposted < 0) & (~posts.is_reply | (posts.draft >= 0))


def _labels(sample: Sample, claim: Ints, track: tuple[str, ...]) -> Ints:
    """A label for each text: its claim's, or that of the tracked sentence that it is about."""
    label = np.where(claim >= 0, READ_CLOSELY + claim, -1)
    if track:
        sentence = tracked_sentences(sample.readings, sample.rows, claim, plain(track))
        return np.where(sentence >= 0, -2 - sentence, label)
    return label


def _most_of_drafts(read: Columns, label: Ints) -> tuple[Ints, Ints]:
    """Each draft that was read from, and the label of most of its posts that were."""
    drafted = np.flatnonzero(read.draft >= 0)
    draft, first = factorize(read.draft[drafted])
    pair = factorize_pairs(draft, factorize(label[drafted])[0])[0]
    votes = np.bincount(pair, np.sqrt(read.posts[drafted]))[pair]
    return read.draft[drafted[first]], label[drafted[best_in_group(draft, votes, len(first))[:, 0]]]
