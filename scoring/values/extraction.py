"""What texts say of a variable: a value, asserted or denied (equation 9), and how firmly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.variables import Variable
from ..classifiers.negation import negated
from .numbers import find_counts
from .phrases import Index, Phrase, hashes, phrase
from .roles import Passages, among

_SCATTERED = 0.5  # a phrase whose words lie far apart may be two statements
_NEAR = 6  # tokens
_IMPLIED = 0.7  # "no arrest" denies that a suspect was arrested, but may be about something else
_ACTIVE = 0.2  # "the suspect killed a guard" does not say that the suspect was killed
_NARROWED = 0.4  # "five hostages freed" are not all of the hostages

# A wish, a condition or a forecast before the words; "is imminent" or a question mark after them.
_UNREAL_BEFORE = "(S[^.?,:]*|[^L]t[bP])$"
_UNREAL_AFTER = r"^([bL]*S[.,:jt_]|[^.:]*\?)"
_NO_SUCH = "0[wnX]{1,3}[bLjp]*$"
_NONE_AT_ALL = "(0N?[bL]*|A)$"  # "no arrest", "nobody has been arrested", "not been an arrest"


class Mentions(NamedTuple):
    """One row for each value that a text states."""

    text: Ints
    at: Ints  # the token that states it, counted from the text's start
    value: Ints  # a count itself, 1 for a flag, or a category value's place in the list
    attitude: Floats  # negative for a denial; its size is how firmly the value is stated

    def take(self, rows: Ints | Bools) -> "Mentions":
        return Mentions._make(column[rows] for column in self)


def phrases_of(variable: Variable) -> list[Phrase]:
    """Every phrase that reading the variable looks for."""
    named = (text for value in variable.choices for text in value.about)
    return [*_about(variable), *map(phrase, (*variable.exclude, *named))]


def read_values(passages: Passages, index: Index, variable: Variable) -> Mentions:
    """`index` must cover `phrases_of(variable)`."""
    reader = {"count": _counts, "flag": _flags, "category": _categories}[variable.kind]
    found = _joined(list(reader(passages, index, variable)))
    found = found.take(~np.isin(found.text, index.matching(map(phrase, variable.exclude))))
    # A text that states a value twice is one report: the firmer, and a denial before an assertion.
    order = np.lexsort(
        (found.at, -np.abs(found.attitude), found.attitude > 0, found.value, found.text)
    )
    found = found.take(order)
    found = found.take(
        (np.diff(found.text, prepend=-1) != 0) | (np.diff(found.value, prepend=-1) != 0)
    )
    if variable.kind == "category":  # a list of places names no one of them firmly
        asserted = np.bincount(found.text, found.attitude > 0)[found.text]
        return found._replace(attitude=found.attitude / np.where(found.attitude > 0, asserted, 1))
    return found


def _about(variable: Variable) -> list[Phrase]:
    about = [phrase(text) for text in variable.about]
    tolls = [given.as_toll() for given in about] if variable.kind == "count" else []
    return list(dict.fromkeys([*about, *filter(None, tolls)]))


def _joined(parts: Sequence[Mentions]) -> Mentions:
    none = np.empty(0, np.int64)
    return Mentions(*map(np.concatenate, zip((none, none, none, np.empty(0)), *parts, strict=True)))


def _stated(own: Passages, texts: Ints, at: Ints, value: Ints, attitude: Floats) -> Mentions:
    """Those of the mentions at tokens of `own` that are put as fact, numbered as in `texts`."""
    unreal = own.window(at, -10, -1).has(_UNREAL_BEFORE) | own.window(at, 1, 14).has(_UNREAL_AFTER)
    text = own.text_of(at)
    found = Mentions(texts[text], at - own.tokens.offsets[text], value, attitude)
    return found.take(~unreal & (attitude != 0))


def _counts(passages: Passages, index: Index, variable: Variable) -> Iterator[Mentions]:
    for wanted in _about(variable):
        texts = index.holding(wanted.stems)
        if not len(texts):
            continue
        own = passages.take(texts)
        stems, roles = own.stems(), own.roles.copy()
        heads = np.isin(stems, hashes(wanted.heads))
        noun = heads & ~among(roles, "PK")
        roles[np.isin(stems, hashes(wanted.optional))] = ord("L")
        roles[np.isin(stems, hashes(wanted.stems - wanted.heads)) & (roles != ord("N"))] = ord("n")
        roles[heads] = np.where(among(own.roles[heads], "KT"), ord("K"), ord("P"))
        counts = find_counts(replace(own, roles=roles))
        kept = (counts.fact >= 0) & heads[counts.fact] & ~counts.culprits
        at, fact = counts.at[kept], counts.fact[kept]
        narrowed = noun[fact] & own.window(fact, 1, 4).has("^[bL]*P") & (len(wanted.heads) == 1)
        denied = negated(own.tokens)[at] & ~counts.none[kept]
        attitude = counts.firmness[kept] * np.where(narrowed, _NARROWED, 1) * (1 - 2 * denied)
        yield _stated(own, texts, at, counts.value[kept], attitude)


def _flags(passages: Passages, index: Index, variable: Variable) -> Iterator[Mentions]:
    for wanted in _about(variable):
        yield _occurrences(passages, index.holding(wanted.stems), wanted, 1)
        if wanted.persons:
            bare = replace(wanted, stems=wanted.stems - wanted.persons)
            texts = np.setdiff1d(index.holding(bare.stems), index.holding(wanted.stems))
            found = _occurrences(passages, texts, bare, 1)
            at = passages.tokens.offsets[found.text] + found.at
            anyone = passages.window(at, 1, 1).has("q")
            none_at_all = (found.attitude < 0) & (
                anyone | passages.window(at, -5, -1).has(_NONE_AT_ALL)
            )
            yield found._replace(attitude=found.attitude * _IMPLIED).take(none_at_all)


def _categories(passages: Passages, index: Index, variable: Variable) -> Iterator[Mentions]:
    on_topic = index.matching(_about(variable))
    named = [(code, phrase(text)) for code, v in enumerate(variable.choices) for text in v.about]
    for code, wanted in named:
        texts = index.holding(wanted.stems)
        texts = texts[np.isin(texts, on_topic)] if variable.about else texts
        if len(texts):
            # "New York" is no mention of York.
            longer = [
                other for rival, other in named if rival != code and other.stems > wanted.stems
            ]
            found = _occurrences(
                passages, np.setdiff1d(texts, index.matching(longer)), wanted, code
            )
            at = passages.tokens.offsets[found.text] + found.at
            yield found.take(~passages.window(at, -3, -1).has("fa?w?$"))  # where it was before


def _occurrences(passages: Passages, texts: Ints, wanted: Phrase, value: int) -> Mentions:
    """Each use of the phrase's head in `texts`, all of which hold the phrase."""
    own = passages.take(texts)
    stems = own.stems()
    at = np.flatnonzero(np.isin(stems, hashes(wanted.heads)))
    starts, ends = (own.tokens.offsets[own.text_of(at) + side] for side in (0, 1))
    covered, reach = negated(own.tokens), _NEAR + len(wanted.stems)

    def near(marked: Bools, back: int, on: int) -> Bools:
        uses = np.flatnonzero(marked)
        first, end = np.maximum(at - back, starts), np.minimum(at + on + 1, ends)
        return np.searchsorted(uses, end) > np.searchsorted(uses, first)

    parts = [stems == np.uint64(stem) for stem in wanted.stems]
    before, after = own.window(at, -7, -1), own.window(at, 1, 3)
    attitude = np.where(np.all([near(part, reach, reach) for part in parts], 0), 1.0, _SCATTERED)
    if wanted.persons:
        attitude[before.has("[Xn]$") & after.has("^(@l)?[NAa]")] *= _ACTIVE
    # A negation marks only the word in its focus: "no *bombing* suspect is in custody".
    denied = near(covered & np.any(parts, 0), 4, 4) | near(covered, 6, 0) & before.has(_NO_SUCH)
    attitude[denied & (not wanted.negative)] *= -1
    return _stated(own, texts, at, np.full(len(at), value), attitude)
