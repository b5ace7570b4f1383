"""Counts in text, each tied to the word that it counts.

The patterns are over the letters of `roles`: those for what precedes a number end in `$`, and
those for what follows it begin with `^`.

>>> import pyarrow as pa
>>> from ..text.tokens import tokenize
>>> counted(tokenize(pa.array(["Boy, 8, among three dead at 2:50 pm; 1,200 evacuated"]))).value
array([   3, 1200])
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.hashing import hash_strings
from ..text.numerals import SCALES
from ..text.tokens import HASHTAG, JOINED, NUMBER, Tokens
from .roles import DEAD, INJURED, Passages, Window, among, family

_LARGEST = 1e12
_LONGEST = 12  # tokens in one number
_REACH = 14  # tokens between a number and its word

_QUALIFIER = "(@?l|ut?|0?[ge]h|v|A?x|yzy|L)"
# How firmly a qualified number is stated. "At least" is how tolls are announced, so it is firm.
_FIRMNESS = {"(gh|v|x)$": 0.6, "(([^KTRbL]|[^KTbP]L)ut?|yzy)$": 0.4, "[^0]eh?$": 0.2}
_RANGE_END = 0.35
_SUBGROUP = 0.4  # "two officers killed" may be only some of the dead
_BARE_ONE = 0.5  # "one" and "nobody" are often mere pronouns

_NOT_AFTER = "(I|M|N/|N-N-)$"  # flight 370, April 15, 9/11
_NOT_BEFORE = "^(-?m|o?M|/[Nm]|-N-N)"  # 8-year-old, 15 April
_AGE = "[wnX],$", "^[,.]"  # Jane Doe, 29,
_PART = f"[ik]{_QUALIFIER}*$", "^(g[^h]|i[^N]|o)"  # another 3, 3 more, one of those

# "3 people are dead", "3 people in Paris were shot and killed"
_FACT_FOLLOWS = r"^\+?(rg)?([wnX]-?){0,4}([jp@]a?[wn]{1,3}b)?([bL]|Ltb|L&){0,4}[PK]"
# "killing at least 3", "deaths: 3", "the toll from the blast has risen to 3"
_FACT_PRECEDES = (
    f"(P[:-]?|(K|PT|ToP)([:-]|[bLo@tu]{{0,3}})"
    f"|[PK][TwnaAjpof@bL-]{{0,8}}(R[Lu]?[t@]?|ut|L@|b@)|K[wnaAjpof@]{{1,6}}[bL:]+)"
    f"{_QUALIFIER}{{0,3}}f?$"
)


class Counts(NamedTuple):
    """One row for each count. A range gives a row for each end."""

    at: Ints  # its first token
    value: Ints
    firmness: Floats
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
    kept = (word >= 0) & (counts.firmness >= _SUBGROUP) & ~counts.none
    kept &= ~counts.culprits | (counts.fact < 0)
    stems = passages.stems(word[kept])
    for words in (DEAD, INJURED):
        stems[np.isin(stems, family(words))] = family(words)[0]
    return Counted(passages.text_of(counts.at[kept]), stems, counts.value[kept])


def find_counts(passages: Passages) -> Counts:
    passages = _with_other_tolls(passages)
    first, last, value = _numbers(passages)
    before, after = passages.window(first, -_REACH, -1), passages.window(last, 1, _REACH)
    none = passages.roles[first] == ord("0")
    is_count = _is_count(passages, first, last, value, before, after)

    # In "10 to 12", "10-12" and "from 10 to 12" the ends share the words around them.
    joined = after.has("^[-tr]N") | after.has("^&N") & before.has("f$")
    low = np.flatnonzero(joined[:-1] & (first[1:] == last[:-1] + 2))
    revised = before.has("[RPKTbL]u?f$")[low] & after.has("^t")[low]
    rising = value[low] < value[low + 1]
    is_count[low] &= is_count[low + 1] & rising & ~revised
    is_count[low + 1] &= rising | revised
    first_of, last_of = first.copy(), last.copy()
    first_of[low + 1], last_of[low] = first[low], last[low + 1]
    before, after = passages.window(first_of, -_REACH, -1), passages.window(last_of, 1, _REACH)

    fact, follows = _facts(first_of, last_of, before, after, is_count, none)
    firmness = np.where(after.has(r"^(\+|rg)"), 0.6, 1.0)
    for pattern, share in _FIRMNESS.items():
        firmness[before.has(pattern)] = share
    firmness[np.append(low[~revised], low[~revised] + 1)] = _RANGE_END
    plurals = np.asarray(pc.ends_with(passages.tokens.vocabulary, "s"))
    plural = plurals[passages.tokens.words.take(last_of + 1, mode="clip")] & after.has("^w")
    subgroup = np.where(follows, after.has("^[nw-]*w[bL]*P") & ~after.has("^w*n"), plural)
    # In "144 passengers and 6 crew aboard" the fact is shared, and counts them together.
    shares = (fact < 0) & is_count & after.has("^w{1,2}&N") & (np.roll(first, -1) <= last + 4)
    shares &= ~before.has(f"Nw{{1,2}},$|{_PART[0]}")  # a longer list is seldom of everyone
    value = value + np.where(np.roll(shares, 1) & follows & subgroup, np.roll(value, 1), 0)
    firmness[(fact >= 0) & subgroup] *= _SUBGROUP
    firmness[none | (value == 1) & ~_in_digits(passages, first)] *= _BARE_ONE
    firmness[before.has("Noa?$")] *= _SUBGROUP  # "one of two suspects is dead"

    words = np.argmin(among(after.roles, "wnX"), axis=1)
    noun = np.where((words > 0) & (words <= 3), last_of + words, -1)
    culprits = after.has("^[wn-]{0,4}X") & (follows | after.has("^w?X"))
    kept = is_count & ~before.has(_PART[0]) & ~after.has(_PART[1])
    columns = first, np.where(kept, value, 0).astype(np.int64), firmness, fact, noun, culprits, none
    return Counts._make(column[kept] for column in columns)


def _with_other_tolls(passages: Passages) -> Passages:
    """A toll is of the dead, unless it follows another fact, as in "injury toll"."""
    tolls = np.flatnonzero(passages.roles == ord("K"))
    tolls = tolls[passages.window(tolls, -1, -1).has("P")]
    roles = passages.roles.copy()
    roles[tolls[~np.isin(passages.stems(tolls - 1), family(DEAD))]] = ord("T")
    return replace(passages, roles=roles)


def _in_digits(passages: Passages, at: Ints) -> Bools:
    return passages.tokens.kinds[passages.tokens.words[at]] == NUMBER


def _numbers(passages: Passages) -> tuple[Ints, Ints, Floats]:
    """The first and last token and the value of each number, such as "two hundred and six"."""
    tokens = passages.tokens
    at = np.flatnonzero(among(passages.roles, "N0"))
    none = passages.roles[at] == ord("0")
    value = np.where(none, 0.0, passages.values[tokens.words[at]])
    scale = np.isin(tokens.word_hash[tokens.words[at]], hash_strings(list(SCALES)))
    spelled, before = ~_in_digits(passages, at) & ~none, passages.window(at, -2, -1)
    earlier, after_scale, after_word = (np.roll(column, 1) for column in (value, scale, spelled))
    tens = after_word & ~after_scale & np.isin(earlier, np.arange(20, 100, 10))
    continues = (
        scale & before.has("N$") & np.isfinite(earlier)
        | spelled & tens & (value < 10) & before.has("N-?$")
        | spelled & after_scale & (earlier >= 100) & (value < 100) & before.has("N&?$")
        | spelled & (value == 1) & before.has("0-?$")  # no one
        | ~np.isfinite(value) & before.has("N$")  # 500 000 and 200 thousands spoil their start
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

    first, last = at[starts], at[starts + sizes - 1]
    article = scale[starts] & before.has("A$")[starts]
    halved = article & (passages.stems(np.maximum(first - 2, 0)) == family("half")[0])
    halved &= before.has("wA")[starts]
    # Without "a" or "half a", a lone scale is vague: "a few hundred".
    total[scale[starts] & ~article] = np.inf
    return first - article - halved, last, np.round(total / (1 + halved), 3)


def _is_count(
    passages: Passages, first: Ints, last: Ints, value: Floats, before: Window, after: Window
) -> Bools:
    marks, digits = passages.tokens.marks[first], _in_digits(passages, first)
    year = digits & (first == last) & (value >= 1900) & (value <= 2100)
    lengths = np.asarray(pc.binary_length(passages.tokens.vocabulary))
    year &= lengths[passages.tokens.words[first]] == 4  # not 2,000
    return (
        (value < _LARGEST)
        & (value == np.floor(value))
        & (marks & HASHTAG == 0)
        & ~(before.has(_NOT_AFTER) & ~(before.has("M$") & (value > 31) & ~year))
        & ~(after.has(_NOT_BEFORE) & ~(after.has("^o?M") & (value > 31)))
        & ~(before.has(_AGE[0]) & after.has(_AGE[1]))
        & ~(year & (before.has("[jaAfp]$") | after.has("^[wM]")))
        & ~(digits & (marks & JOINED > 0) & before.has("w-$"))  # I-95
        & ~(after.has("^-[wn]") & (passages.tokens.marks.take(last + 1, mode="clip") & JOINED > 0))
        & ~(before.has("X$") & (value <= 2))  # suspect 1
        & ~(~digits & (value == 1) & before.has("[aA]w?$"))  # the one, every one
    )


def _facts(
    first: Ints, last: Ints, before: Window, after: Window, is_count: Bools, none: Bools
) -> tuple[Ints, Bools]:
    """The token of each number's fact, and whether it follows the number."""
    ahead = last + 1 + np.argmax(among(after.roles, "PK"), axis=1)
    behind = first - 1 - np.argmax(among(before.roles, "PK")[:, ::-1], axis=1)
    # Not "two gunmen killed a guard", nor "100 killed or injured".
    may_follow = after.has(_FACT_FOLLOWS) & ~after.has("^([wnX]*[wX]L?P[aA]|[^P]*P[r&]P[^N@lgvxu])")
    precedes = before.has(_FACT_PRECEDES) & ~none
    # In "two bombs killed 12" the second number takes the fact, unless it has one of its own, as
    # in "12 killed 50 injured". Whether it has depends in turn on the number after it.
    contested = (np.roll(behind, -1) == ahead) & np.roll(precedes & is_count, -1)
    follows = may_follow
    for _ in range(4):
        follows = may_follow & ~(contested & ~np.roll(follows, -1))
    return np.where(follows, ahead, np.where(precedes, behind, -1)), follows
