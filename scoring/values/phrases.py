"""Finding a variable's phrases: by their stems, in any order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
import pyarrow as pa

from ...data.arrays import Hashes, Ints
from ...data.grouping import factorize, group_order, positions
from ..classifiers.lexicon import Group, word_groups
from ..text.tokens import NUMBER, WORD, Tokens, tokenize
from .passages import Passages
from .roles import among
from .word_tables import word_tables

# A post need not repeat these: "in custody" is found in "taken into custody".
_OPTIONAL = "A THE IN AT OF TO BE TOTAL"


@dataclass(frozen=True)
class Phrase:
    stems: frozenset[int]  # all must be present
    heads: frozenset[int]  # those that state the fact, such as "arrested"; else all
    persons: frozenset[int]  # those such as "suspect", which "no arrest" implies
    optional: frozenset[int]
    negative: bool  # whether the phrase is itself a negation, such as "no power"
    states_fact: bool  # whether it has a word such as "closed", and is not only a noun
    particular: bool  # whether it names something, as "bridge closed" does and "dead" does not


@cache
def phrase(text: str) -> Phrase:
    tokens = tokenize(pa.array([text]))
    passages = Passages.of(tokens)
    words = np.isin(tokens.kinds[passages.words], (WORD, NUMBER))
    needed = words & ~among(passages.roles, _OPTIONAL)
    needed = needed if needed.any() else words if words.any() else ~words
    facts = needed & among(passages.roles, "FACT TOLL")
    persons = needed & among(passages.roles, "CULPRIT PEOPLE") & facts.any()
    parts = needed, facts if facts.any() else needed, persons, words & ~needed
    negative = (word_groups(tokens) == Group.NEGATION).any() or len(passages.where("NONE NOT"))
    stems, heads, implied, optional = (frozenset(passages.stems[part].tolist()) for part in parts)
    traits = negative, facts.any(), passages.topical.any()
    return Phrase(stems, heads, implied, optional, *map(bool, traits))


def hashes(stems: Iterable[int]) -> Hashes:
    return np.fromiter(stems, np.uint64)


def fact_words(phrases: Iterable[Phrase]) -> Hashes | None:
    """Words of which a text must hold one to have any of the phrases. None if there is no such
    list, as a phrase states no fact of the languages' tables and can take any ending.
    """
    table, facts = word_tables(), set(word_tables().fact.ravel().tolist())
    needed = [phrase.heads & facts for phrase in phrases]
    words = (word for heads in needed for stem in heads for word in table.keywords[stem])
    return hashes(words) if all(needed) else None


def candidates(tokens: Tokens, phrases: Iterable[Phrase]) -> Ints:
    """The texts that may hold one of the phrases. Few do, and only they need be read."""
    heads = {stem for phrase in phrases for stem in phrase.heads}
    wanted = hashes(word for stem in heads for word in word_tables().keywords.get(stem, [stem]))
    listed = (positions(tokens.stem_hash, wanted) >= 0) | (positions(tokens.word_hash, wanted) >= 0)
    at = np.flatnonzero(listed[tokens.words])
    texts = np.searchsorted(tokens.offsets, at, side="right") - 1
    return texts[factorize(texts)[1]]


class PhraseIndex:
    """Which texts hold each stem of some phrases, from one pass over the tokens."""

    def __init__(self, passages: Passages, phrases: Sequence[Phrase]) -> None:
        wanted = sorted(set().union(*(phrase.stems for phrase in phrases)))
        number = positions(passages.stems, hashes(wanted))
        at = np.flatnonzero(number >= 0)
        texts = passages.text_of(at)[group_order(number[at], len(wanted))]
        ends = np.cumsum(np.bincount(number[at], minlength=len(wanted)))
        self._texts = dict(zip(wanted, map(np.unique, np.split(texts, ends)), strict=False))

    def holding(self, stems: Iterable[int]) -> Ints:
        """The texts with all of these stems, in ascending order."""
        rarest_first = sorted((self._texts[stem] for stem in stems), key=len)
        return reduce(lambda few, many: few[np.isin(few, many)], rarest_first)

    def matching(self, phrases: Iterable[Phrase]) -> Ints:
        """The texts with any of these phrases, in ascending order."""
        found = [self.holding(phrase.stems) for phrase in phrases]
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))
