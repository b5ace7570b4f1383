"""The few checks that each claim may match, found by words and by meaning, with their signals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.grouping import positions
from ...data.hashing import hash_strings
from ..close_reading.budget import highest
from .index import Embed, IndexedTexts, Space, likeness, nearest_by_meaning, rotated
from .words import WordSets, nearest_by_words, rarity

MatchSignals = dict[str, Floats]
_NEAREST = 15  # by words, and as many by meaning
_SAMPLE = 5_000  # texts that show how common a run of letters is
_ONE_WORD = 5.0  # a usual word's rarity, added to a text's so that one word cannot cover it
_CLAIMS_AT_ONCE = 1_500
_ANCHORS = 1_500  # English checks that both models embed, which shows how their spaces lie
_SECOND_LOOKS, _MOST_SECOND_LOOKS = 5, 200  # for each claim, and for all that are searched at once


@dataclass(frozen=True)
class CheckPairs:
    claim: Ints
    check: Ints
    english: Bools  # whether both are
    signals: MatchSignals


@dataclass(frozen=True)
class Search:
    claims: IndexedTexts  # the largest first
    checks: IndexedTexts
    embed_claims: Embed
    embed_checks: Embed

    def shortlists(self, most_claims: int) -> list[CheckPairs]:
        """For so many claims: half are the largest, and half those with the best match in words."""
        by_words, promise = nearest_by_words(self.claims.words, self.checks.words, _NEAREST)
        promise[: most_claims // 2] = np.inf
        chosen = np.sort(np.argsort(-promise, kind="stable")[:most_claims])
        english, found = self.claims.english[chosen], []
        for claims, checks, space in (
            (chosen[english], np.flatnonzero(self.checks.english), Space.ENGLISH),
            (chosen[~english], np.flatnonzero(self.checks.english), Space.ANY_LANGUAGE),
            (chosen, np.flatnonzero(~self.checks.english), Space.ANY_LANGUAGE),
        ):
            for start in range(0, len(claims) if len(checks) else 0, _CLAIMS_AT_ONCE):
                some = claims[start : start + _CLAIMS_AT_ONCE]
                found.append(self._pairs(some, checks, space, by_words[some]))
        return [pairs for pairs in found if pairs]

    def _pairs(self, claims: Ints, checks: Ints, space: Space, by_words: Ints) -> CheckPairs | None:
        ours = self.claims.embedded(claims, space, self.embed_claims)
        # A large English collection is embedded only once, and other languages are brought to it.
        across = space is Space.ANY_LANGUAGE and self.checks.english[checks].sum() > _ANCHORS
        theirs = self.checks.embedded(checks, Space.ENGLISH if across else space, self.embed_checks)
        asked = self._in_english_space(ours, checks, theirs) if across else ours
        among = positions(by_words.ravel(), checks)
        worded = np.flatnonzero(among >= 0) // _NEAREST, among[among >= 0]
        claim, check = np.unique(
            np.hstack([worded, nearest_by_meaning(asked, theirs, _NEAREST)]), axis=1
        )
        if not len(claim):
            return None
        meaning = likeness(asked[claim], theirs[check])
        if across:  # That understates a likeness, so the nearest pairs are measured again.
            best = highest(meaning, min(_SECOND_LOOKS * len(claims), _MOST_SECOND_LOOKS))
            nearest = self.checks.embedded(checks[check[best]], space, self.embed_checks)
            meaning[best] = likeness(ours[claim[best]], nearest)
        claim, check = claims[claim], checks[check]
        signals = {"meaning": meaning, "letters": self._letters(claim, check)}
        english = np.full(len(claim), space is Space.ENGLISH)
        return CheckPairs(claim, check, english, signals | self._words(claim, check))

    def _in_english_space(self, claims: Array, checks: Ints, english: Array) -> Array:
        """Anchors are chosen by their hash, so that a collection which grows keeps most of them."""
        anchors = np.argsort(hash_strings(self.checks.claims)[checks], kind="stable")[:_ANCHORS]
        read = self.checks.embedded(checks[anchors], Space.ANY_LANGUAGE, self.embed_checks)
        return rotated(claims, read, english[anchors])

    def _words(self, claim: Ints, check: Ints) -> MatchSignals:
        texts, rows = _each_once(
            (self.claims.claims, claim), (self.checks.claims, check), (self.checks.titled, check)
        )
        words = WordSets.of(texts)
        weight = rarity(words.terms, self.claims.words, self.checks.words)
        ours, checked, titled = (words.matrix[each] for each in rows)
        shared = (ours * titled) @ weight
        return {
            "shared words": np.sqrt(shared),
            "share of the claim": shared / (ours @ weight + _ONE_WORD),
            "share of the check": (ours * checked) @ weight / (checked @ weight + _ONE_WORD),
            "length of the claim": np.log1p(ours @ weight),
        }

    def _letters(self, claim: Ints, check: Ints) -> Floats:
        texts, (ours, theirs) = _each_once((self.claims.claims, claim), (self.checks.titled, check))
        runs = WordSets.of_letters(texts)
        weight = rarity(runs.terms, *self._sampled_letters) ** 2
        length = np.sqrt(runs.matrix @ weight + 1)
        return (runs.matrix[ours] * runs.matrix[theirs]) @ weight / (length[ours] * length[theirs])

    @cached_property
    def _sampled_letters(self) -> list[WordSets]:
        sides = self.claims, self.checks
        return [WordSets.of_letters(side.titled[:: len(side) // _SAMPLE + 1]) for side in sides]


def _each_once(*sides: tuple[pa.Array, Ints]) -> tuple[pa.Array, list[Ints]]:
    """The texts that the sides' rows name, and those rows among them."""
    texts: list[pa.Array] = []
    rows: list[Ints] = []
    for column, wanted in sides:
        distinct, place = np.unique(wanted, return_inverse=True)
        rows.append(place + sum(map(len, texts)))
        texts.append(column.take(distinct))
    return pa.concat_arrays(texts), rows
