"""What texts say of a variable: a value, asserted or denied (equation 9), and how firmly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.variables import Variable
from .counts import PARTIAL, find_counts
from .passages import Passages
from .phrases import Phrase, PhraseIndex, hashes, phrase
from .roles import Role, among
from .word_tables import fact_stem

_NEAR = 6  # tokens between the words of one phrase
_FAINT = 0.1  # what a report is worth if its words may belong to different statements

# A wish, a condition or a forecast before the words; "is imminent" or a question mark after them.
_UNREAL_BEFORE = "(UNREAL [^STOP QUESTION COMMA COLON]* | [^FILLER] TO [BE FACT]) $"
_UNREAL_AFTER = """^ ([BE FILLER]* UNREAL [STOP COMMA COLON IN TO OTHER]
    | [^STOP COLON]* QUESTION)"""
# "They demand the arrest of", "to close the bridge", "arrest warrant"
_SOUGHT_BEFORE = "(SOUGHT [^STOP COMMA COLON BE]{0,6} BE? | TO) $"
_SOUGHT_AFTER = "^ [BE FILLER]* SOUGHT"
_NO_SUCH = "NONE [WORD PEOPLE CULPRIT]{1,3} [BE FILLER IN PREPOSITION]* $"
_NONE_AT_ALL = "(NONE [BE FILLER]* | A) $"  # "nobody has been arrested", "not been an arrest"
_NOUN_PHRASE = "WORD PEOPLE CULPRIT FACT OF THE A DASH NUMBER FILLER"


class Mentions(NamedTuple):
    """One row for each value that a text states. The last three columns are as in `Counts`."""

    text: Ints
    at: Ints  # the token that states it, counted from the text's start
    value: Ints  # a count itself, 1 for a flag, or a category value's place in the list
    attitude: Floats  # negative for a denial; its size is how firmly the value is stated
    may_be_more: Bools
    may_be_less: Bools
    revision: Ints

    def take(self, rows: Ints | Bools) -> "Mentions":
        return Mentions._make(column[rows] for column in self)


def exact_mentions(text: Ints, at: Ints, value: Ints, attitude: Floats) -> Mentions:
    never = np.zeros(len(text), bool)
    return Mentions(text, at, value, attitude, never, never, np.zeros(len(text), np.int64))


def phrases_of(variable: Variable) -> list[Phrase]:
    """Every phrase that reading the variable looks for."""
    named = (text for value in variable.choices for text in value.about)
    return [*_about(variable), *map(phrase, (*variable.exclude, *named))]


def accumulates(variable: Variable) -> bool:
    """Whether it is a count for which a lower figure is usually old or partial. That holds for the
    dead and for a plain noun, but not for a state that people leave, such as being missing.
    """
    tolls = {fact_stem(name) for name in ("dead", "injured", "arrested", "aboard")}
    lasting = (about.heads & tolls or not about.states_fact for about in _about(variable))
    return variable.kind == "count" and any(lasting)


def is_general(variable: Variable) -> bool:
    """Whether posts about any other event would match it, as they match "dead"."""
    return any(not each.particular for each in _about(variable))


def read_values(passages: Passages, index: PhraseIndex, variable: Variable) -> Mentions:
    """`index` must cover `phrases_of(variable)`."""
    reader = {"count": _counts, "flag": _flags, "category": _categories}[variable.kind]
    found = _joined(list(reader(passages, index, variable)))
    found = found.take(~np.isin(found.text, index.matching(map(phrase, variable.exclude))))
    # A text that states a value twice is one report: the firmer, and a denial before an assertion.
    firmer = -np.abs(found.attitude), found.attitude > 0
    found = found.take(
        np.lexsort((found.at, found.revision == 0, *firmer, found.value, found.text))
    )
    new_text, new_value = (np.diff(key, prepend=-1) != 0 for key in (found.text, found.value))
    found = found.take(new_text | new_value)
    # A list of places or of figures states no one of them firmly.
    asserted = np.bincount(found.text, found.attitude.clip(0))[found.text]
    return found._replace(
        attitude=found.attitude / np.where(found.attitude > 0, asserted, 1).clip(1)
    )


def _about(variable: Variable) -> list[Phrase]:
    return list({(p.stems, p.heads): p for p in map(phrase, variable.about)}.values())


def _joined(parts: Sequence[Mentions]) -> Mentions:
    none = np.empty(0, np.int64)
    empty = exact_mentions(none, none, none, np.empty(0))
    return Mentions._make(map(np.concatenate, zip(empty, *parts, strict=True)))


def _stated(own: Passages, texts: Ints, found: Mentions) -> Mentions:
    """Those of the mentions at tokens of `own` that are put as fact, numbered as in `texts`."""
    unreal = own.before(found.at, 10).has(_UNREAL_BEFORE) | own.after(found.at, 14).has(
        _UNREAL_AFTER
    )
    found = found._replace(text=texts[found.text], at=found.at - own.offsets[found.text])
    return found.take(~unreal & (found.attitude != 0))


def _counts(passages: Passages, index: PhraseIndex, variable: Variable) -> Iterator[Mentions]:
    for wanted in _about(variable):
        texts = index.holding(wanted.stems)
        if not len(texts):
            continue
        # The phrase's head plays the part of the fact, and its other words that of the people.
        own = passages.take(texts)
        roles, heads = own.roles.copy(), np.isin(own.stems, hashes(wanted.heads))
        noun = heads & ~among(roles, "FACT TOLL")
        roles[np.isin(own.stems, hashes(wanted.optional)) & (roles != Role.TOTAL)] = Role.FILLER
        others = np.isin(own.stems, hashes(wanted.stems - wanted.heads))
        roles[others & (roles != Role.NUMBER)] = Role.PEOPLE
        roles[noun] = Role.FACT
        counts = find_counts(replace(own, roles=roles))
        kept = (counts.fact >= 0) & heads[counts.fact] & ~counts.culprits
        counts = type(counts)._make(column[kept] for column in counts)

        # "Five hostages escape" are no longer hostages, and "five hostages wave" are not all.
        then = own.after(counts.fact, 5)
        narrowed = noun[counts.fact] & (len(wanted.heads) == 1)
        left = then.has("^ ([BE FILLER WORD]{0,3} LEAVING | CULPRIT)")
        left |= own.before(counts.at, 3).has("LEAVING")
        share = np.where(left, 0, np.where(then.has("^ [BE FILLER]* [FACT WORD]"), PARTIAL, 1))
        denied = own.negated[counts.at] & ~counts.none
        attitude = counts.firmness * np.where(narrowed, share, 1) * np.where(denied, -1, 1)
        wording = counts.may_be_more, counts.may_be_less, counts.revision
        found = Mentions(own.text_of(counts.at), counts.at, counts.value, attitude, *wording)
        yield _stated(own, texts, found)


def _flags(passages: Passages, index: PhraseIndex, variable: Variable) -> Iterator[Mentions]:
    for wanted in _about(variable):
        found = _occurrences(passages, index.holding(wanted.stems), wanted, 1)
        at = passages.offsets[found.text] + found.at
        before, after = passages.before(at, 8), passages.after(at, 3)
        sought = before.has(_SOUGHT_BEFORE) | after.has(_SOUGHT_AFTER)
        # One sought word of a phrase undoes the text's other words, which have no verb to judge by.
        yield found.take(~np.isin(found.text, found.text[sought]) | (found.attitude < 0))
        if wanted.persons:
            # "No arrest has been made" denies that a suspect was arrested.
            bare = replace(wanted, stems=wanted.stems - wanted.persons)
            texts = np.setdiff1d(index.holding(bare.stems), index.holding(wanted.stems))
            found = _occurrences(passages, texts, bare, 1)
            at = passages.offsets[found.text] + found.at
            anyone = passages.after(at, 1).has("ANYONE") | passages.before(at, 5).has(_NONE_AT_ALL)
            yield found.take((found.attitude < 0) & anyone)


def _categories(passages: Passages, index: PhraseIndex, variable: Variable) -> Iterator[Mentions]:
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
            texts = np.setdiff1d(texts, index.matching(longer))
            found = _occurrences(passages, texts, wanted, code)
            at = passages.offsets[found.text] + found.at
            before, after = passages.before(at, 5), passages.after(at, 1)
            # "The York storm" need not be in York, and "north of York" is somewhere else.
            named_so = after.has("[WORD FACT CULPRIT]") & (len(wanted.stems) == 1)
            named_so &= ~before.has("[AT TO] $")
            named_so |= before.has("WORD OF $")
            found = found._replace(attitude=found.attitude * np.where(named_so, _FAINT, 1))
            yield found.take(~before.has("FROM THE? WORD? $"))  # where it was before


def _occurrences(passages: Passages, texts: Ints, wanted: Phrase, value: int) -> Mentions:
    """Each use of the phrase's head in `texts`, all of which hold the phrase."""
    own = passages.take(texts)
    # In "all over the city" and "down the road", the small word leads a noun and states nothing.
    small = own.where("PREPOSITION MORE_THAN LESS_THAN LEAVING")
    small = small[own.after(small, 1).has("[THE A NUMBER WORD PEOPLE OF]")]
    small = small[(own.roles[small] != Role.LEAVING) | (own.length[small] <= 3)]
    own.stems[small] = 0
    at = np.flatnonzero(np.isin(own.stems, hashes(wanted.heads)))
    sentence, reach = own.sentences(), _NEAR + len(wanted.stems)

    def near(marked: Bools, group: Array, back: int, on: int, places: Ints = at) -> Bools:
        """Whether a marked token of the same group lies so near each place."""
        position = np.arange(len(marked)) + group * (back + on + 1)
        uses, here = position[marked], position[places]
        return np.searchsorted(uses, here + on, "right") > np.searchsorted(uses, here - back)

    parts = {stem: own.stems == np.uint64(stem) for stem in wanted.stems}
    present = np.all([near(part, sentence, 4 * reach, 4 * reach) for part in parts.values()], 0)
    together = np.all([near(part, sentence, reach, reach) for part in parts.values()], 0)
    # A subject of several words, such as "building owner", must be one noun phrase.
    subject = [parts[stem] for stem in wanted.stems - wanted.heads]
    if len(subject) > 1:
        noun_phrase = sentence + np.cumsum(~among(own.roles, _NOUN_PHRASE))
        places = np.flatnonzero(np.any(subject, 0))
        whole = np.zeros(len(sentence), bool)
        whole[places] = np.all([near(p, noun_phrase, _NEAR, _NEAR, places) for p in subject], 0)
        together = near(whole, sentence, 2 * _NEAR, _NEAR)
    # "The wife of the suspect was arrested" says nothing of the suspect.
    named = np.any([*parts.values()], 0)
    owners = np.flatnonzero(named & ~np.isin(own.stems, hashes(wanted.heads)))
    before = own.before(owners, 5)
    owned = before.has("WORD OF THE? [WORD FACT]{0,2} $") & ~named[owners - 2 - before.last("OF")]
    another = np.zeros(len(sentence), bool)
    another[owners[owned]] = True
    together &= ~near(another, sentence, 2 * _NEAR, _NEAR)
    before, after = own.before(at, 7), own.after(at, 3)
    if wanted.persons:  # "the suspect killed a guard" does not say that the suspect was killed
        together &= ~(before.has("[CULPRIT PEOPLE] $") & after.has("^ FILLER? [NUMBER A THE]"))
    # "The arrest of" names an event without saying that it happened.
    together &= ~(after.has("^ OF") & (own.roles[at] == Role.FACT))
    attitude = np.where(together, 1.0, _FAINT) * present
    # A negation marks only the word in its focus: "no *bombing* suspect is in custody".
    denied = near(own.negated & named, sentence, 4, 4)
    denied |= near(own.negated, sentence, 6, 0) & before.has(_NO_SUCH) | before.has("NONE $")
    attitude[denied & (not wanted.negative)] *= -1
    found = exact_mentions(own.text_of(at), at, np.full(len(at), value), attitude)
    return _stated(own, texts, found)
