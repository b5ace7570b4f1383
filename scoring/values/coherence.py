"""Coherence (definition 9): the probability that a report is about this event and not another.

"70 dead in Texas" and "3 dead in Boston" state the same kind of fact. What tells them apart is
that the event's posts keep saying Boston. Only posts up to the report's own interval are used.
"""

from collections.abc import Sequence
from enum import IntFlag, auto
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.grouping import RunningTotals, best_in_group, factorize, spans
from ...data.hashing import mix
from ..text.tokens import CAPITALISED, HASHTAG
from .numbers import is_year
from .passages import Passages
from .roles import Role, among

_NEAR = 12  # tokens on either side of the value
_LONGEST = 60  # tokens of a text that say what it is about
_SHORT = 3  # sentences of a text that is all on one subject
_SAMPLE = 8_192  # the first posts are all read; after that, half as many in each doubling
_RAREST = 0.005  # words less familiar than this are all equally strange
_RECENT = np.timedelta64(20, "D")  # a month or year that ended so lately may still be the event's


class Words(NamedTuple):
    """Rows, in ascending order, with each of their distinct stems and where it stands."""

    row: Ints
    stem: Hashes
    standing: Ints

    @staticmethod
    def joined(parts: "Sequence[Words]", sizes: Sequence[int]) -> "Words":
        """As one, given how many rows each part describes."""
        starts = np.cumsum([0, *sizes])
        moved = [p._replace(row=p.row + start) for p, start in zip(parts, starts, strict=False)]
        none = np.empty(0, np.int64), np.empty(0, np.uint64), np.empty(0, np.uint8)
        return Words._make(map(np.concatenate, zip(none, *moved, strict=True)))

    def for_rows(self, rows: Ints) -> "Words":
        """The words of each of `rows`, which are numbered afresh."""
        at, row = spans(*(np.searchsorted(self.row, rows, side) for side in ("left", "right")))
        return Words(row, self.stem[at], self.standing[at])


class Standing(IntFlag):
    NEAR = auto()  # in the value's sentence, and close to it
    PLACE = auto()  # part of the nearest name that follows "in" or "at"


class Signs(NamedTuple):
    """What tells whether a report is of this event. A word's share is how many of the posts so far
    use it, against their commonest word.
    """

    commonest: Floats  # the share of the text's commonest word
    strangeness: Floats  # how rare the words near the value are, from 0 to 1
    strange_place: Floats  # the same for the place that it names; 0 if it names none
    dated: Floats  # 1 if it is of an earlier time; else the share of its value's reports that are
    overlap: Floats  # the sum of its words' shares, against that of the usual post


# A logistic regression on the first four signs. `python benchmarks/timelines.py fit` fits it anew;
# take its figures only if the checkpoints gain by them.
_INTERCEPT, _COEFFICIENTS = 2.6, (1.8, -6.2, -1.1, -4.6)


def sample_weights(rank: Ints) -> Ints:
    """How many posts each stands for in the event's vocabulary; 0 if it is not read.

    It depends on the post's rank in time alone, so later posts and other batchings change nothing.
    """
    stride = 1 << np.frexp(rank // _SAMPLE)[1].astype(np.int64)
    return np.where(rank % stride == 0, stride, 0)


def topic_words(passages: Passages) -> Words:
    """The words of each text that could name an event."""
    starts, ends = passages.offsets[:-1], passages.offsets[1:]
    at, row = spans(starts, np.minimum(ends, starts + _LONGEST))
    words = Words(row, passages.stems[at], np.zeros(len(at), np.uint8))
    return _distinct(words, passages.topical[at])


class Context:
    """The tokens around each of some mentions."""

    def __init__(self, passages: Passages, texts: Ints, places: Ints) -> None:
        self._passages, self._mentions = passages, len(texts)
        starts, ends = passages.offsets[texts], passages.offsets[texts + 1]
        centre, reach = starts + places, _LONGEST // 2
        first = np.maximum(starts, centre - reach)
        self._at, self._row = at, row = spans(first, np.minimum(ends, centre + reach))
        self._offset = at - centre[row]
        opens = np.roll(among(passages.roles[at], "STOP QUESTION"), 1) | (at == first[row])
        sentence = np.cumsum(opens)
        self._opens, self._same = opens, sentence == sentence[np.arange(len(at)) - self._offset]

    def words(self, own: Hashes) -> Words:
        """`own` are the stems of the variable's phrases, which are never strange."""
        passages, at, row = self._passages, self._at, self._row
        roles, marks = passages.roles[at], passages.marks[at]
        # A long text may be a list of headlines, so only the value's own sentence speaks for it.
        short = np.bincount(row, self._opens & (roles != Role.STOP), self._mentions)[row] <= _SHORT
        topical = passages.topical[at] & (self._same | short | (marks & HASHTAG > 0))
        near = topical & self._same & (np.abs(self._offset) <= _NEAR)
        near &= ~np.isin(passages.stems[at], own)
        name = near & ((marks & HASHTAG > 0) | (marks & CAPITALISED > 0) & ~self._opens)

        inside = among(roles, "IN AT")
        placed = np.roll(inside, 1) | np.roll(inside, 2) & np.roll(among(roles, "THE A WORD"), 1)
        # What follows the value is more often its place than what precedes it.
        closeness = -np.abs(self._offset - _NEAR / 4)
        nearest = best_in_group(np.where(name & placed, row, -1), closeness, self._mentions)[:, 0]
        place = np.zeros(len(at), bool)
        place[nearest[nearest >= 0]] = True
        for _ in range(2):  # the rest of the name
            place |= name & np.roll(place, 1) & ~self._opens
        standing = near * Standing.NEAR + place * Standing.PLACE
        return _distinct(Words(row, passages.stems[at], standing.astype(np.uint8)), topical)

    def dates(self) -> tuple[Ints, Ints]:
        """For each mention, the latest year and the latest month that its sentence names, or 0.
        A phrase such as "last year" gives the year 1.
        """
        passages, kept = self._passages, self._same & (self._offset != 0)
        timely = among(passages.roles[self._at], "NUMBER MONTH PAST")
        at, row = self._at[kept & timely], self._row[kept & timely]
        before, after = passages.before(at, 4), passages.after(at, 1)
        # "The worst since 1976" is about now, unless it goes on to tell of then: "since a 1976
        # quake killed", "since 1976, when".
        told = before.has("[A THE] $") | passages.after(at, 2).has("^ COMMA? OTHER")
        told &= self._offset[kept & timely] < 0
        meant = told | ~before.has("SINCE [^STOP COMMA]* $")
        year = is_year(passages, at) & ~after.has("PEOPLE")
        # "A protest march" names no month.
        month = (passages.roles[at] == Role.MONTH) & (
            after.has("NUMBER") | ~before.has("[A WORD]$")
        )
        years, months = np.zeros((2, self._mentions), np.int64)
        years[row[meant & (passages.roles[at] == Role.PAST)]] = 1
        for latest, named in ((years, year & meant), (months, month & meant)):
            np.maximum.at(latest, row[named], passages.values[at[named]].astype(np.int64))
        return years, months


def is_dated(year: Ints, month: Ints, time: Ints) -> Bools:
    """Whether a report that names this year and month is old. `time` is in microseconds."""
    recent, now = (
        (time.astype("datetime64[us]") - back).astype("datetime64[M]").astype(np.int64)
        for back in (_RECENT, -_RECENT)
    )
    past_month = (month > 0) & ((month - 1 - recent) % 12 > now - recent)
    return (year > 0) & (year < 1970 + recent // 12) | past_month


def _distinct(words: Words, kept: Bools) -> Words:
    row, stem, standing = words.row[kept], words.stem[kept], words.standing[kept]
    code, first = factorize(mix(stem, row.astype(np.int64)))
    merged = np.zeros(len(first), np.uint8)
    np.bitwise_or.at(merged, code, standing)
    return Words(row[first], stem[first], merged)


class EventWords(NamedTuple):
    """The words of a sample of the event's posts, with each post's interval and weight."""

    words: Words
    interval: Ints
    weight: Ints

    def shares(self, stems: Hashes, interval: Ints, intervals: int) -> tuple[Floats, Floats]:
        """How many other posts have used each stem by its interval, against the commonest word;
        and for each interval, the sum of those shares in the usual post so far.
        """
        codes, _ = factorize(np.concatenate([self.words.stem, stems]))
        used, asked = np.split(codes, [len(self.words.stem)])
        when, weight = self.interval[self.words.row], self.weight[self.words.row]
        uses = RunningTotals(used, when, weight)
        so_far, before = uses.until(used, when), uses.until(used, when - 1)
        top = np.ones(intervals)
        np.maximum.at(top, when, so_far - 1)
        top = np.maximum.accumulate(top)
        # A word with n uses gives each of them n - 1 others. This is the growth of n (n - 1).
        shared = np.cumsum(np.bincount(when, weight * (so_far + before - 1), intervals))
        posts = np.cumsum(np.bincount(self.interval, self.weight, intervals))
        usual = shared / posts.clip(1) / top
        return (uses.until(asked, interval) - 1).clip(0) / top[interval], usual


def signs_of(context: Words, interval: Ints, dated: Floats, event: EventWords) -> Signs:
    intervals = max(interval.max(initial=0), event.interval.max(initial=0)) + 1
    share, usual = event.shares(context.stem, interval[context.row], intervals)
    strange = np.log(share.clip(_RAREST, 1)) / np.log(_RAREST)
    near, place = (context.standing & flag > 0 for flag in Standing)

    def total(amounts: Floats | Bools) -> Floats:
        return np.bincount(context.row, amounts, len(interval)).astype(float)

    def highest(amounts: Floats) -> Floats:
        best = np.zeros(len(interval))
        np.maximum.at(best, context.row, amounts)
        return best

    return Signs(
        commonest=highest(share),
        strangeness=(total(strange * near) + 0.5) / (total(near) + 1),  # a half with no words
        strange_place=(total(place) > 0) - highest((1 - strange) * place),
        dated=dated,
        overlap=(total(share) + _RAREST) / (usual[interval] + _RAREST),
    )


def coherence(signs: Signs) -> Floats:
    logit = _INTERCEPT + sum(c * sign for c, sign in zip(_COEFFICIENTS, signs, strict=False))
    return expit(logit)


def jaccard_coherence(passages: Passages, texts: Ints, own: Hashes) -> Floats:
    """The paper's: the Jaccard similarity between a text's words and the variable's."""
    at, row = spans(passages.offsets[texts], passages.offsets[texts + 1])
    worded = passages.roles[at] < Role.STOP
    words = _distinct(Words(row, passages.stems[at], np.zeros(len(at), np.uint8)), worded)
    shared = np.bincount(words.row, np.isin(words.stem, own), len(texts))
    return shared / (np.bincount(words.row, minlength=len(texts)) + len(own) - shared)
