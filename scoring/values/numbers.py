"""Numbers in text, such as "two hundred and six", and which of them could be counts."""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ..text.tokens import HASHTAG, JOINED
from .passages import Passages
from .roles import Role

_LARGEST = 1e12  # a larger number is an id or a code
_LONGEST = 12  # tokens in one number


class Numbers(NamedTuple):
    first: Ints  # token
    last: Ints
    value: Floats  # infinite for a vague one, such as "hundreds"
    is_count: Bools


def find_numbers(passages: Passages) -> Numbers:
    first, last, value = _assemble(passages)
    return Numbers(first, last, value, _is_count(passages, first, last, value))


def is_year(passages: Passages, at: Ints) -> Bools:
    """Whether each token could be one: 2004 could, and 2,004 could not."""
    value = passages.values[at]
    return passages.digits[at] & (passages.length[at] == 4) & (value >= 1800) & (value <= 2100)


def _assemble(passages: Passages) -> tuple[Ints, Ints, Floats]:
    at = passages.where("NUMBER NONE")
    none, digits, scale = passages.roles[at] == Role.NONE, passages.digits[at], passages.scale[at]
    value, spelled = np.where(none, 0.0, passages.values[at]), ~digits & ~none
    before, earlier = passages.before(at, 2), np.roll(value, 1)
    adjoins = before.has("NUMBER $")
    after_tens = np.roll(spelled & np.isin(value, np.arange(20, 100, 10)), 1)
    after_hundreds = np.roll(spelled & (value >= 100), 1)
    continues = (
        scale & before.has("NUMBER DASH? $") & np.isfinite(earlier)
        | spelled & after_tens & (value < 10) & before.has("NUMBER [DASH AND]? $")
        | spelled & after_hundreds & (value < 100) & before.has("NUMBER AND? $")
        | ~np.isfinite(value) & adjoins  # "500 000" and "200 thousands" spoil their start
    )
    starts = np.flatnonzero(~continues)
    sizes = np.diff(starts, append=len(at))

    total, group = np.zeros(len(starts)), value[starts]
    for place in range(1, min(sizes.max(initial=0), _LONGEST)):
        rows = np.flatnonzero((sizes > place) & ~none[starts])
        part, multiplies = value[starts[rows] + place], scale[starts[rows] + place]
        group[rows] = np.where(
            multiplies, np.where(group[rows], group[rows], 1) * part, group[rows] + part
        )
        closed = rows[multiplies & (part >= 1000)]
        total[closed], group[closed] = total[closed] + group[closed], 0
    total = np.where(sizes > _LONGEST, np.nan, total + group)

    article = scale[starts] & before.has("A $")[starts]
    total[scale[starts] & before.has("WORD $")[starts]] = np.inf  # "a few hundred"
    return at[starts] - article, at[starts + sizes - 1], np.round(total, 3)


def _is_count(passages: Passages, first: Ints, last: Ints, value: Floats) -> Bools:
    before, after = passages.before(first, 4), passages.after(last, 4)
    marks, digits = passages.marks[first], passages.digits[first]
    hyphened = passages.marks.take(last + 1, mode="clip") & JOINED > 0
    year = is_year(passages, first) & (first == last)
    not_a_count = (
        before.has("(LABEL | NUMBER SLASH | NUMBER DASH NUMBER DASH) $"),  # flight 370, 9/11
        after.has("^ (DASH? [UNIT PAST] | SLASH [NUMBER UNIT] | DASH NUMBER DASH NUMBER)"),
        (value <= 31) & (before.has("MONTH $") | after.has("^ OF? MONTH")),
        year & (before.has("[IN OF SINCE THE A FROM PREPOSITION MONTH] $") | after.has("^ WORD")),
        before.has("[WORD PEOPLE CULPRIT] COMMA $") & after.has("^ [COMMA STOP]"),  # Jane Doe, 29,
        digits & (marks & JOINED > 0) & before.has("WORD DASH $"),  # I-95
        hyphened & after.has("^ DASH [WORD PEOPLE]"),  # 8-storey
        before.has("CULPRIT $") & (value <= 2),  # suspect 1
        ~digits & (value == 1) & before.has("[THE A] WORD? $"),  # the one, every one
        marks & HASHTAG > 0,
    )
    return (value < _LARGEST) & (value == np.floor(value)) & ~np.any(not_a_count, axis=0)
