"""Coherence (definition 9): whether a report is about this event or some other.

"70 dead in Texas" and "3 dead in Boston" state the same kind of fact. What tells them apart is
that the event's posts keep saying Boston. Only posts up to the report's own interval are used.
"""

from typing import NamedTuple

import numpy as np

from ..data.arrays import Bools, Floats, Hashes, Ints
from ..data.grouping import factorize
from .lexicon import Group, word_groups
from .roles import Passages, among, spans
from .tokens import CAPITALISED, HASHTAG, NUMBER, WORD

_NEAR = 7  # tokens on either side of the value
_LONGEST = 60  # tokens of a text that say what it is about
_SAMPLE = 8_192  # the first posts are all read; after that, half as many in each doubling
_LEAST, _NO_CONTEXT = 0.1, 0.7


class Words(NamedTuple):
    """Pairs of a row, in ascending order, and one of its distinct stems."""

    row: Ints
    stem: Hashes

    def for_rows(self, rows: Ints) -> "Words":
        """The words of each of `rows`, which are numbered afresh."""
        at, row = spans(*(np.searchsorted(self.row, rows, side) for side in ("left", "right")))
        return Words(row, self.stem[at])


def sample_weights(rank: Ints) -> Ints:
    """How many posts each stands for in the event's vocabulary; 0 if it is not read.

    It depends on the post's rank in time alone, so later posts and other batchings change nothing.
    """
    stride = 1 << np.frexp(rank // _SAMPLE)[1].astype(np.int64)
    return np.where(rank % stride == 0, stride, 0)


def topic_words(passages: Passages, texts: Ints) -> Words:
    """The words of each text that could name an event."""
    starts, ends = passages.tokens.offsets[texts], passages.tokens.offsets[texts + 1]
    at, row = spans(starts, np.minimum(ends, starts + _LONGEST))
    return _distinct(passages, at, row, _topical(passages, at))


def context_words(passages: Passages, texts: Ints, places: Ints, own: Hashes) -> Words:
    """For each mention, the names beside it, or failing those the topic words around it.

    `own` are the stems of the variable's phrases, which every mention has.
    """
    starts, ends = passages.tokens.offsets[texts], passages.tokens.offsets[texts + 1]
    centre, reach = starts + places, _LONGEST // 2
    at, row = spans(np.maximum(starts, centre - reach), np.minimum(ends, centre + reach))
    topical = _topical(passages, at) & ~np.isin(passages.stems(at), own)
    named = passages.tokens.marks[at] & (CAPITALISED | HASHTAG) > 0
    named &= topical & (np.abs(at - centre[row]) <= _NEAR)
    has_name = np.bincount(row[named], minlength=len(texts)) > 0
    return _distinct(passages, at, row, np.where(has_name[row], named, topical))


def _topical(passages: Passages, at: Ints) -> Bools:
    particular = word_groups(passages.tokens) == Group.UNKNOWN
    return among(passages.roles[at], "w") & particular[passages.tokens.words[at]]


def _distinct(passages: Passages, at: Ints, row: Ints, kept: Bools) -> Words:
    row, stem = row[kept], passages.stems(at[kept])
    _, first = factorize(stem + row.astype(np.uint64))
    return Words(row[first], stem[first])


def familiarity(
    context: Words, interval: Ints, event: Words, event_interval: Ints, event_weight: Ints
) -> Floats:
    """For each report, the share of the event's posts so far that use the commonest word of its
    context; NaN if it has no context.
    """
    codes, _ = factorize(np.concatenate([event.stem, context.stem]))
    span = max(interval.max(initial=0), event_interval.max(initial=0)) + 1
    used, asked = np.split(codes.astype(np.int64) * span, [len(event.stem)])
    uses = _Running(used + event_interval[event.row], event_weight[event.row])
    counts = uses.up_to(asked + interval[context.row]) - uses.up_to(asked - 1)
    best = np.full(len(interval), np.nan)
    np.fmax.at(best, context.row, counts)
    return best / np.maximum(_Running(event_interval, event_weight).up_to(interval), 1)


def coherence(familiar: Floats, variable: Ints, interval: Ints) -> Floats:
    """1 for a report as familiar as its variable's usual one so far, and less for a stranger."""
    judged = ~np.isnan(familiar)
    points = np.rint(np.where(judged, familiar, 0) * 2**24).astype(np.int64)  # for exact sums
    base = variable.astype(np.int64) * (interval.max(initial=0) + 1)
    total, reports = (
        running.up_to(base + interval) - running.up_to(base - 1)
        for running in (_Running(base + interval, amounts) for amounts in (points, judged))
    )
    relative = np.sqrt((points + 1) / (total / np.maximum(reports, 1) + 1))
    return np.where(judged, relative.clip(_LEAST, 1), _NO_CONTEXT)


def jaccard_coherence(passages: Passages, texts: Ints, own: Hashes) -> Floats:
    """The paper's: the Jaccard similarity between a text's words and the variable's."""
    tokens = passages.tokens
    at, row = spans(tokens.offsets[texts], tokens.offsets[texts + 1])
    words = _distinct(passages, at, row, np.isin(tokens.kinds[tokens.words[at]], (WORD, NUMBER)))
    shared = np.bincount(words.row, np.isin(words.stem, own), len(texts))
    return shared / (np.bincount(words.row, minlength=len(texts)) + len(own) - shared)


class _Running:
    def __init__(self, keys: Ints, amounts: Ints | Bools) -> None:
        order = np.argsort(keys)
        self._keys, self._sums = keys[order], np.append(0, np.cumsum(amounts[order]))

    def up_to(self, keys: Ints) -> Ints:
        """The sum of the amounts whose key is at most each of these."""
        return self._sums[np.searchsorted(self._keys, keys, side="right")]
