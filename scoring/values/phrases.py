"""Finding a variable's phrases: by their stems, in any order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
import pyarrow as pa

from ...data.arrays import Hashes, Ints
from ...data.grouping import group_order, positions
from ..classifiers.lexicon import Group, word_groups
from ..text.tokens import NUMBER, WORD, tokenize
from .roles import DEAD, Passages, among, family

# A post need not repeat these: "in custody" is found in "taken into custody".
_OPTIONAL = "a an the in on at of to into for by with is are was were be been has have had"


@dataclass(frozen=True)
class Phrase:
    stems: frozenset[int]  # all must be present
    heads: frozenset[int]  # those that state the fact, such as "arrested"; else all
    persons: frozenset[int] = frozenset()  # those such as "suspect", which "no arrest" implies
    optional: frozenset[int] = frozenset()
    negative: bool = False  # whether the phrase is itself a negation, such as "no power"

    def as_toll(self) -> "Phrase | None":
        """The same with "toll" for its word for the dead, if it has one."""
        dead, toll = self.heads & set(family(DEAD).tolist()), frozenset(family("toll").tolist())
        return Phrase(self.stems - dead | toll, toll) if dead else None


@cache
def phrase(text: str) -> Phrase:
    tokens = tokenize(pa.array([text]))
    passages = Passages.of(tokens)
    stems, words = passages.stems(), np.isin(tokens.kinds[tokens.words], (WORD, NUMBER))
    needed = words & ~np.isin(stems, family(_OPTIONAL))
    needed = needed if needed.any() else words if words.any() else ~words
    facts = needed & among(passages.roles, "PK")
    persons = needed & among(passages.roles, "Xn") & facts.any()
    parts = needed, facts if facts.any() else needed, persons, words & ~needed
    negative = bool((word_groups(tokens)[tokens.words] == Group.NEGATION).any())
    whole, heads, implied, optional = (frozenset(stems[part].tolist()) for part in parts)
    return Phrase(whole, heads, implied, optional, negative)


def hashes(stems: Iterable[int]) -> Hashes:
    return np.fromiter(stems, np.uint64)


class Index:
    """Which texts hold each stem of some phrases, from one pass over the tokens."""

    def __init__(self, passages: Passages, phrases: Sequence[Phrase]) -> None:
        wanted = sorted(set().union(*(phrase.stems for phrase in phrases)))
        number = positions(passages.tokens.stem_hash, hashes(wanted))
        at = np.flatnonzero((number >= 0)[passages.tokens.words])
        found = number[passages.tokens.words[at]]
        texts = passages.text_of(at)[group_order(found, len(wanted))]
        ends = np.cumsum(np.bincount(found, minlength=len(wanted)))
        self._texts = dict(zip(wanted, map(np.unique, np.split(texts, ends)), strict=False))

    def holding(self, stems: Iterable[int]) -> Ints:
        """The texts with all of these stems, in ascending order."""
        rarest_first = sorted((self._texts[stem] for stem in stems), key=len)
        return reduce(lambda few, many: few[np.isin(few, many)], rarest_first)

    def matching(self, phrases: Iterable[Phrase]) -> Ints:
        """The texts with any of these phrases, in ascending order."""
        found = [self.holding(phrase.stems) for phrase in phrases]
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))
