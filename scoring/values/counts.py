"""Counts in text, each tied to the word that it counts.

Patterns for what precedes a number end in `$`, and those for what follows it begin with `^`.

>>> import pyarrow as pa
>>> from ..text.tokens import tokenize
>>> counted(tokenize(pa.array(["Boy, 8, among three dead at 2:50 pm; 1,200 evacuated"]))).value
array([   3, 1200])
"""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools, Floats, Hashes, Ints
from ..text.tokens import Tokens
from .numbers import find_numbers
from .passages import Passages
from .roles import Role, Window, among
from .word_tables import fact_stem

_REACH = 14  # tokens between a number and its word
# What a report is worth if its number is a limit ("up to 90", "10 to 12"), or may be only some of
# the whole ("two officers killed").
PARTIAL = 0.4

_QUALIFIERS = "MORE_THAN LESS_THAN UP_TO NEARLY ABOUT FILLER"
_QUALIFIER = f"[{_QUALIFIERS}]"
_MOVES = "[RISE FALL STAND PASSES NEARS]"
_NOUN = "[WORD PEOPLE CULPRIT]"
_WHERE = "[WORD PEOPLE THE A IN AT OF FROM PREPOSITION BE FILLER DASH]"
_MEASURE = "NUMBER DASH? UNIT"

# "3 people are dead", "3 people in Paris were shot and killed", "3, including a child, died"
_FACT_FOLLOWS = f"""^ PLUS? (OR? MORE)? OF? ({_NOUN} DASH?){{0,4}}
    ( [IN AT PREPOSITION] THE? [WORD PEOPLE]{{1,3}} BE
    | BE [IN AT PREPOSITION] [THE A ONE]? WORD{{1,2}}
    | [COMMA DASH]? [WORD NUMBER]? INCLUDING [^STOP FACT TOLL]{{1,7}}
    )? ([BE FILLER] | FILLER (TO BE | AND)){{0,4}} FACT"""
# "Sube a 52 la cifra de muertos", "sale a 15 il bilancio"
_TOTAL_FOLLOWS = "^ PEOPLE? THE? (TOTAL [OF THE PEOPLE]{1,3})? [FACT TOLL]"
# "killing at least 3", "deaths: 3", "the toll from the blast has risen to 3"
_FACT_PRECEDES = f"""(
      FACT [COLON DASH OF]?
    | (TOLL | FACT TOTAL | TOTAL [OF THE PEOPLE]{{1,3}} FACT) ([COLON DASH] | [BE FILLER OF AT TO]*)
    | [FACT TOLL] TOTAL? ({_WHERE} | {_MEASURE}){{0,9}}
        ({_MOVES} FILLER? [TO AT OF]? | UP_TO | [BE FILLER] AT)
    | TOLL ({_WHERE} | {_MEASURE}){{1,9}} [BE FILLER COLON TO AT FROM]
    ) {_QUALIFIER}{{0,3}} FROM? $"""
# "two gunmen killed a guard", "100 killed or injured"
_NOT_THEIRS = f"""^ ({_NOUN}* [WORD CULPRIT] FILLER? FACT [THE A]
    | [^FACT]* FACT [OR AND] FACT [^ NUMBER {_QUALIFIERS}])"""

_PART_BEFORE = f"([ANOTHER INCLUDING] {_QUALIFIER}* | MORE) $"  # another 3
_PART_AFTER = f"^ ({_NOUN}? FACT? MORE | ANOTHER [^NUMBER] | OF)"  # 3 more
_TO = f"[TO AT FROM OF]? {_QUALIFIER}* $"


class Counts(NamedTuple):
    """One row for each count. A range gives a row for each end."""

    at: Ints  # its first token
    value: Ints
    firmness: Floats
    may_be_more: Bools  # "more than 50", "about 50"
    may_be_less: Bools  # "nearly 50", "about 50"
    revision: Ints  # 1 for "rises to", -1 for "is lowered to"
    fact: Ints  # the token of the fact that it counts, such as "dead", or -1
    noun: Ints  # the last token of the words that follow it, such as "scenes", or -1
    culprits: Bools  # whether it counts attackers, whom a toll leaves out
    none: Bools  # whether it is a "no" or a "nobody"


class Counted(NamedTuple):
    text: Ints
    word: Hashes
    value: Ints


def counted(tokens: Tokens) -> Counted:
    """Each firm count, with the stem of what it counts. Dead, killed and the like share one."""
    passages = Passages.of(tokens)
    counts = find_counts(passages)
    word = np.where(counts.fact >= 0, counts.fact, counts.noun)
    kept = (word >= 0) & (counts.firmness >= PARTIAL) & ~counts.none
    kept &= ~counts.culprits | (counts.fact < 0)
    return Counted(
        passages.text_of(counts.at[kept]), passages.stems[word[kept]], counts.value[kept]
    )


def find_counts(passages: Passages) -> Counts:
    first, last, value, is_count = find_numbers(passages)
    before, after = passages.before(first, _REACH), passages.after(last, _REACH)

    # "From 51 to 24" states the second number; "10 to 12" and "between 10 and 12" are ranges.
    joined = after.has("^ [DASH TO OR] NUMBER") | after.has("^ AND NUMBER") & before.has("FROM $")
    low = np.flatnonzero(joined[:-1] & (first[1:] == last[:-1] + 2))
    moved = before.has(f"([TOLL TOTAL] .{{0,3}} FROM | {_MOVES} PREPOSITION? [FROM OF]) $")[low]
    moved &= after.has("^ TO")[low]
    rising = value[low] < value[low + 1]
    is_count[low] &= is_count[low + 1] & rising & ~moved
    is_count[low + 1] &= rising | moved
    # The two numbers share the words around them.
    left, right = first.copy(), last.copy()
    left[low + 1], right[low] = first[low], last[low + 1]
    before, after = passages.before(left, _REACH), passages.after(right, _REACH)

    none = passages.roles[first] == Role.NONE
    fact, follows = _facts(left, right, before, after, is_count & ~none)
    plural = passages.plural.take(right + 1, mode="clip") & after.has("^ WORD")
    some = after.has("^ [PEOPLE WORD DASH]* WORD [BE FILLER]* FACT") & ~after.has("^ WORD* PEOPLE")
    subgroup = (fact >= 0) & np.where(follows, some, plural)
    # In "144 passengers and 6 crew aboard" the fact is shared, and counts them together.
    shares = (fact < 0) & is_count & after.has("^ WORD{1,2} AND NUMBER")
    shares &= np.roll(first, -1) <= last + 4
    shares &= ~before.has(f"NUMBER WORD{{1,2}} COMMA $ | {_PART_BEFORE}")  # seldom everyone
    value = value + np.where(np.roll(shares, 1) & follows & subgroup, np.roll(value, 1), 0)

    rose = before.has(f"([RISE PASSES NEARS] FILLER? | [TOLL TOTAL] [BE FILLER]* UP_TO) {_TO}")
    revision = rose.astype(np.int64) - before.has(f"FALL FILLER? {_TO}")
    revision[low[moved] + 1] = np.where(rising[moved], 1, -1)
    limit = before.has("[UP_TO LESS_THAN] $") & ~rose
    limit[np.append(low[~moved], low[~moved] + 1)] = True
    one_of_several = before.has("NUMBER OF THE? $") & ~after.has("^ PEOPLE? FACT")
    alone = ~follows & ~after.has("^ PEOPLE")
    pronoun = none | (value == 1) & ~passages.digits[first] & alone  # "to kill one"
    size = np.argmin(among(after.roles, "WORD PEOPLE CULPRIT"), axis=1)
    found = Counts(
        at=first,
        value=np.where(is_count, value, 0).astype(np.int64),
        firmness=np.where(limit | subgroup | one_of_several | pronoun, PARTIAL, 1.0),
        may_be_more=before.has("[MORE_THAN PASSES ABOUT] $") | after.has("^ (PLUS | OR MORE)"),
        may_be_less=before.has("[NEARLY NEARS ABOUT] $") | limit,
        revision=revision,
        fact=fact,
        noun=np.where((size > 0) & (size <= 3), right + size, -1),
        culprits=after.has("^ [WORD PEOPLE DASH]{0,4} CULPRIT")
        & (follows | after.has("^ WORD? CULPRIT")),
        none=none,
    )
    of_millions = passages.scale[last] & after.has("^ OF")  # "1,2 millones de afectados"
    is_part = before.has(_PART_BEFORE) | after.has(_PART_AFTER) & ~of_millions
    # In "12 killed and 30 more injured", the 30 are more than the dead, not than the injured.
    dead = (fact >= 0) & (passages.stems[fact] == fact_stem("dead"))
    besides = np.roll(dead, 1) & ~dead & before.has("NUMBER [^STOP NUMBER INCLUDING]{1,7} $")
    is_part &= ~besides | after.has("^ OF")
    return Counts._make(column[is_count & ~is_part] for column in found)


def _facts(
    first: Ints, last: Ints, before: Window, after: Window, may_follow_fact: Bools
) -> tuple[Ints, Bools]:
    """The token of each number's fact, or -1, and whether the fact follows the number."""
    ahead, behind = last + 1 + after.first("FACT TOLL"), first - 1 - before.last("FACT TOLL")
    may_precede_fact = after.has(_FACT_FOLLOWS) & ~after.has(_NOT_THEIRS)
    may_precede_fact |= after.has(_TOTAL_FOLLOWS) & before.has(f"({_MOVES} | BE) {_TO}")
    fact_precedes = before.has(_FACT_PRECEDES) & may_follow_fact
    # In "two bombs killed 12" the second number takes the fact, unless it has one of its own, as
    # in "12 killed 50 injured". Whether it has depends in turn on the number after it.
    contested = (np.roll(behind, -1) == ahead) & np.roll(fact_precedes, -1)
    follows = may_precede_fact
    for _ in range(4):
        follows = may_precede_fact & ~(contested & ~np.roll(follows, -1))
    return np.where(follows, ahead, np.where(fact_precedes, behind, -1)), follows
