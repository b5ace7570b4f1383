"""Where a claim and a check part in their words: in a number, a name, a place or a negation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools
from ..classifiers.negation import negated
from ..text.content import content_sets, is_figure, term_hashes
from ..text.tokens import CAPITALISED, NUMBER, UPPER, tokenize
from .words import WordSets, spelled_out

_FIGURE, _DATE, _NAME, _OTHER = range(4)  # a date is a year, an hour or the like
_REACH = range(-2, 3)  # the content words around a number or name, which say what it is about
_SAME_NAME = 4  # first letters, that two forms of a name share
_RESPELLED = 0.88  # a likeness that Tsarnayev and Tsarnaev reach, but not Australia and Austria
_FORM_ENDINGS = ("ish", "es", "ien")  # as in British, Londres and Italien
_BE = ("is", "are", "was", "were", "been", "being")
# Words that the reader hears as alike, though each rules out the others of its group.
_CONTRASTS = (
    ("hundreds?", "thousands?", "millions?", "billions?", "trillions?"),
    (
        "r(ise[ns]?|ose|ising|aise[ds]?)|increas(e[ds]?|ing)|gr(ew|own)|soar(s|ed)|higher",
        "f(ell|all(s|en|ing)?)|(decreas|declin|reduc)(e[ds]?|ing)|drop(s|ped)?|cuts?|lower(s|ed)?",
    ),
)
# The share of their other words that two texts must share for a name to be what parts them.
_ALIKE, _NEARLY_EQUAL = 0.5, 0.75
_SEVERAL, _PLAIN_SENTENCE = 3, 12  # content words
_NEGATED = 0.15  # of a longer claim's words, since it may negate one in passing

_NOT = re.compile(
    r"\b(not?|never|nunca|não|non|pas|jamais|nicht|kein\w*|nie|niet|geen|ikke|inte|değil|tidak"
    r"|bukan|không|δεν|не|нет|ні|لا|لم|ليس|לא)\b|n['’]t\b|नहीं|[不没沒]|ない|ません|않",
    re.I,
)
_PORTUGUESE = re.compile(r"[ãõ]|\b(em|uma?|na|da|foi|é)\b", re.I)  # where "no" is "in the"


class Word(NamedTuple):
    term: int
    spelling: str
    kind: int
    phrase: int  # words of one kind that stand together share it, as those of a full name do
    is_passive: bool  # as in "was sued"


@dataclass(frozen=True)
class Wording:
    words: list[Word]  # those that carry content, in order

    def apart_from(self, other: "Wording", kind: int) -> list[int]:
        """The places of its words of this kind that the other text lacks."""
        terms = {word.term for word in other.words}
        return [
            place
            for place, word in enumerate(self.words)
            if word.kind == kind
            and word.term not in terms
            and not any(_are_forms(word.spelling, each.spelling) for each in other.words)
        ]

    def beside(self, places: Sequence[int], steps: Sequence[int]) -> set[int]:
        near = {place + step for place in places for step in steps} - set(places)
        return {self.words[place].term for place in near if 0 <= place < len(self.words)}

    def without(self, places: Sequence[int]) -> set[int]:
        return {word.term for place, word in enumerate(self.words) if place not in places}

    def phrases(self, places: Sequence[int]) -> list[list[int]]:
        return [list(run) for _, run in groupby(places, lambda place: self.words[place].phrase)]

    def is_whole(self, run: Sequence[int]) -> bool:
        return sum(word.phrase == self.words[run[0]].phrase for word in self.words) == len(run)


def differ_in_particulars(claims: Sequence[str], checks: Sequence[str]) -> Bools:
    wordings = _wordings([*claims, *checks])
    pairs = zip(wordings[: len(claims)], wordings[len(claims) :], strict=True)
    tests = _other_number, _other_name, _contrast, _other_roles
    return np.array([any(test(*pair) for test in tests) for pair in pairs], np.bool_)


class ComparedWords(NamedTuple):
    reworded: Bools  # each says something that the other does not, as rival versions must
    negated: Bools  # one negates the other's words, which the reader may miss among so many
    has_negation: Bools  # either negates or debunks something, whatever that is
    retold: Bools  # they differ in more than the one word that parts rival versions


def compare_words(claims: Sequence[str], checks: Sequence[str]) -> ComparedWords:
    tokens = tokenize(spelled_out([*claims, *checks]))
    words = WordSets(*content_sets(tokens, negated(tokens)))
    signed = words.matrix.copy()
    signed.data[words.sets.entries & 1 > 0] = -1
    ours, theirs = signed[: len(claims)], signed[len(claims) :]
    shared, flipped = abs(ours * theirs).sum(axis=1), (ours * theirs < 0).sum(axis=1)
    sizes = abs(signed).sum(axis=1).reshape(2, -1)
    negations = (signed < 0).sum(axis=1).reshape(2, -1)
    long = sizes[0] > _PLAIN_SENTENCE
    return ComparedWords(
        shared < sizes.min(axis=0),
        flipped > _NEGATED * sizes[0] * long,
        negations.any(axis=0),
        (sizes[0] - shared >= _SEVERAL) & (sizes[1] - shared > 1) & (shared >= _SEVERAL),
    )


def one_says_not(claims: Sequence[str], checks: Sequence[str]) -> Bools:
    """A rough sign for other languages, in which we cannot tell what a negation covers."""

    def says_not(text: str) -> bool:
        return bool(
            _NOT.search(re.sub(r"(?i)\bno\b", "", text) if _PORTUGUESE.search(text) else text)
        )

    return np.array([says_not(a) != says_not(b) for a, b in zip(claims, checks, strict=True)])


def _are_forms(one: str, other: str) -> bool:
    """Of one name, as Syria and Syrian are, and Slovakia and Slovenia are not."""
    if one[:_SAME_NAME] != other[:_SAME_NAME] or not one[:_SAME_NAME].isalpha():
        return False
    shared = sum(one[:end] == other[:end] for end in range(1, min(len(one), len(other)) + 1))
    endings = one[shared:], other[shared:]
    if min(map(len, endings)) <= 1 or any(ending.endswith(_FORM_ENDINGS) for ending in endings):
        return True
    return SequenceMatcher(None, one, other).ratio() >= _RESPELLED


def _contrast(claim: Wording, check: Wording) -> bool:
    for group in _CONTRASTS:
        ours, theirs = (
            {way for way in group for word in text.words if re.fullmatch(way, word.spelling)}
            for text in (claim, check)
        )
        if ours and theirs and not ours & theirs:
            return True
    return False


def _other_roles(claim: Wording, check: Wording) -> bool:
    """Whether two names have changed places around one word, and so who did what to whom."""

    def deeds(wording: Wording) -> set[tuple[int, ...]]:
        runs = [list(run) for _, run in groupby(wording.words, lambda word: word.phrase)]
        return {
            (first[-1].term, deed[-1].term, second[-1].term)[:: -1 if deed[0].is_passive else 1]
            for first, deed, second in zip(runs, runs[1:], runs[2:], strict=False)
            if (first[0].kind, deed[0].kind, second[0].kind) == (_NAME, _OTHER, _NAME)
        }

    ours, theirs = deeds(claim), deeds(check)
    return any(deed[::-1] in theirs and deed not in theirs for deed in ours)


def _other_number(claim: Wording, check: Wording) -> bool:
    return any(
        claim.beside(claim.apart_from(check, kind), _REACH)
        & check.beside(check.apart_from(claim, kind), _REACH)
        for kind in (_FIGURE, _DATE)
    )


def _other_name(claim: Wording, check: Wording) -> bool:
    """Whether one name stands for another. A fuller name, or one more, is no difference."""
    kinds = {word.kind for word in claim.words}
    new = claim.phrases(claim.apart_from(check, _NAME if _NAME in kinds else _OTHER))
    lost = check.phrases(check.apart_from(claim, _NAME))
    for ours, theirs in product(new, lost):
        sides = sum(bool(claim.beside(ours, [s]) & check.beside(theirs, [s])) for s in (-1, 1))
        rest, their_rest = claim.without(ours), check.without(theirs)
        alike = len(rest & their_rest) / max(1, len(rest | their_rest))
        # Half of a name, or a word where capitals mark nothing, is a weaker sign than a whole name.
        whole = _NAME in kinds and claim.is_whole(ours) and check.is_whole(theirs)
        near = claim.beside(ours, _REACH) & check.beside(theirs, _REACH)
        if whole and (sides == 2 or (near and alike >= _ALIKE)):
            return True
        if sides and alike >= _NEARLY_EQUAL:
            return True
    return False


def _wordings(texts: Sequence[str]) -> list[Wording]:
    tokens = tokenize(spelled_out(texts))
    terms, spellings = term_hashes(tokens), tokens.vocabulary.to_pylist()
    capital = tokens.marks & (CAPITALISED | UPPER) > 0
    signs = [is_figure(terms)[tokens.words], (tokens.kinds == NUMBER)[tokens.words], capital]
    content = np.isin(terms, WordSets.of_tokens(tokens).terms)[tokens.words]
    kind = np.where(content, np.select(signs, [_FIGURE, _DATE, _NAME], _OTHER), -1)
    phrase = np.cumsum(np.diff(kind, prepend=-1) != 0)
    said = [spellings[entry] for entry in tokens.words]
    passive = [be in _BE and not word.endswith("ing") for be, word in pairwise(["", *said])]
    traits = zip(tokens.words, kind.tolist(), phrase.tolist(), passive, strict=True)
    words = [Word(int(terms[entry]), spellings[entry], *rest) for entry, *rest in traits]
    bounds = zip(tokens.offsets[:-1], tokens.offsets[1:], strict=True)
    return [Wording([word for word in words[start:end] if word.kind >= 0]) for start, end in bounds]
