"""Where a claim and a check part in their words: in a number, a name, a place or a negation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools
from ..classifiers.negation import negated
from ..text.content import content_sets, is_figure, term_hashes
from ..text.tokens import CAPITALISED, NUMBER, UPPER, tokenize
from .words import WordSets, spelled_out

_FIGURE, _DATE, _NAME, _OTHER = range(4)  # a date is a year, an hour or the like
_REACH = range(-2, 3)  # the content words around a number or name, which say what it is about
_SAME_NAME = 4  # first letters, as in London and Londres, or Syria and Syrian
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
    opening: str
    kind: int
    phrase: int  # words of one kind that stand together share it, as those of a full name do


@dataclass(frozen=True)
class Wording:
    words: list[Word]  # those that carry content, in order

    def apart_from(self, other: "Wording", kind: int) -> list[int]:
        """The places of its words of this kind that the other text lacks."""
        terms = {word.term for word in other.words}
        openings = {word.opening for word in other.words if word.opening.isalpha()}
        return [
            place
            for place, word in enumerate(self.words)
            if word.kind == kind and word.term not in terms and word.opening not in openings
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
    return np.array([_other_number(*pair) or _other_name(*pair) for pair in pairs], np.bool_)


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
    words = [
        Word(int(terms[entry]), spellings[entry][:_SAME_NAME], *rest)
        for entry, *rest in zip(tokens.words, kind.tolist(), phrase.tolist(), strict=True)
    ]
    bounds = zip(tokens.offsets[:-1], tokens.offsets[1:], strict=True)
    return [Wording([word for word in words[start:end] if word.kind >= 0]) for start, end in bounds]
