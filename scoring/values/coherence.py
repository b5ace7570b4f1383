"""Coherence (definition 9): whether a report is about this event or some other.

"70 dead in Texas" and "3 dead in Boston" state the same kind of fact. What tells them apart is
that the event's posts keep saying Boston. Only posts up to the report's own interval are used.
"""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.grouping import best_in_group, factorize
from ..classifiers.lexicon import Group, word_groups
from ..text.tokens import CAPITALISED, HASHTAG, NUMBER, WORD
from .roles import Passages, among, spans

_NEAR = 10  # tokens on either side of the value
_LONGEST = 60  # tokens of a text that say what it is about
_SAMPLE = 8_192  # the first posts are all read; after that, half as many in each doubling
_LEAST, _NO_CONTEXT = 0.05, 0.5
_USUAL, _USUAL_WEIGHT = (
    0.5,
    5,
)  # a report's familiarity before any is seen, and its worth in reports
_POINTS = 2**24  # familiarity is summed in whole numbers, so that the order does not matter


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
    """For each mention, the nearest place in its sentence ("in Texas"), or else the nearest name,
    or else the topic words around it.

    `own` are the stems of the variable's phrases, which every mention has.
    """
    starts, ends = passages.tokens.offsets[texts], passages.tokens.offsets[texts + 1]
    centre, reach = starts + places, _LONGEST // 2
    first = np.maximum(starts, centre - reach)
    at, row = spans(first, np.minimum(ends, centre + reach))
    topical = _topical(passages, at) & ~np.isin(passages.stems(at), own)
    roles, marks, offset = passages.roles[at], passages.tokens.marks[at], at - centre[row]

    stops = among(roles, ".?")
    sentence = np.cumsum(stops)
    near = (sentence == sentence[np.arange(len(at)) - offset]) & (np.abs(offset) <= _NEAR)
    opens = np.roll(stops, 1) | (at == first[row])
    named = topical & near & ((marks & HASHTAG > 0) | (marks & CAPITALISED > 0) & ~opens)

    inside = among(roles, "j@")
    placed = named & (np.roll(inside, 1) | np.roll(inside, 2) & np.roll(among(roles, "aA"), 1))
    # A place comes before any other name, and what follows the value before what precedes it.
    closeness = _LONGEST * placed - np.abs(offset - 2.25)
    nearest = best_in_group(np.where(named, row, -1), closeness, len(texts))[:, 0]
    name = np.zeros(len(at), bool)
    name[nearest[nearest >= 0]] = True
    for _ in range(2):  # the rest of the name
        name |= named & (np.roll(name, 1) | np.roll(name, -1)) & (nearest[row] >= 0)
    chosen = np.where(nearest[row] >= 0, name, topical)
    return _distinct(passages, at, row, chosen)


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
    """For each report, how often the event's posts so far use the commonest word of its context,
    against their commonest word of all; NaN if it has no context.
    """
    codes, _ = factorize(np.concatenate([event.stem, context.stem]))
    span = max(interval.max(initial=0), event_interval.max(initial=0)) + 1
    used, asked = np.split(codes.astype(np.int64) * span, [len(event.stem)])
    when = event_interval[event.row]
    uses = _Running(used + when, event_weight[event.row])
    top, best = np.ones(span, np.int64), np.full(len(interval), np.nan)
    np.maximum.at(top, when, uses.between(used, used + when))
    np.fmax.at(best, context.row, uses.between(asked, asked + interval[context.row]).astype(float))
    return best / np.maximum.accumulate(top)[interval]


def coherence(familiar: Floats, variable: Ints, interval: Ints) -> Floats:
    """1 for a report as familiar as its variable's usual one so far, and less for a stranger."""
    judged = ~np.isnan(familiar)
    points = np.rint(np.where(judged, familiar, 0) * _POINTS).astype(np.int64)
    base = variable.astype(np.int64) * (interval.max(initial=0) + 1)
    total, reports = (
        _Running(base + interval, amounts).between(base, base + interval)
        for amounts in (points, judged)
    )
    usual = (total + _USUAL * _USUAL_WEIGHT * _POINTS) / (reports + _USUAL_WEIGHT)
    return np.where(judged, (points / usual).clip(_LEAST, 1), _NO_CONTEXT)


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

    def between(self, low: Ints, high: Ints) -> Ints:
        """The sum of the amounts whose keys lie from each low to its high, inclusive."""
        end, start = np.searchsorted(self._keys, high, "right"), np.searchsorted(self._keys, low)
        return self._sums[end] - self._sums[start]
