"""Rival claims: those that give different figures for the same thing, and which one stood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.grouping import best_in_group, factorize, factorize_pairs, positions
from ...data.hashing import mix
from ..text.tokens import Tokens
from ..values.counts import counted
from ..values.word_tables import fact_stem
from .profiles import Profiles

_CONTENDERS = 12  # the best attested claims that count a thing; every other is compared with them
_SAME_SUBJECT = 0.2  # the least cosine between rivals
_DEEDS = 0.1  # the least share of deeds among a figure's words that makes it a tally
_NEAR = 0.95
_MOST_APART = 2.5  # times; figures further apart count different things
_LAST_WORD = 1.5  # the support that a figure needs to replace another
_BACKING = 0.1  # and as a share of the other's


class Rivals(NamedTuple):
    """Each pair once."""

    earlier: Ints
    later: Ints
    replaced: Bools  # the later claim had the last word
    outgrown: Bools  # and it is a toll that rose, so the earlier may have been right at the time


@dataclass(frozen=True)
class Figures:
    """Each figure that a claim gives: `value` of the thing that `word` names."""

    claim: Ints
    word: Hashes
    value: Ints
    tally: Bools  # of those to whom something has happened, such as the dead or the freed

    @staticmethod
    def of(tokens: Tokens, owner: Ints, statements: int) -> "Figures":
        """Each text asserts the claim that is its `owner`; the first so many are `statements`.

        A statement gives the numbers, and the other posts more names for what they count.
        """
        text, word, value = counted(tokens)
        claim = owner[text].astype(np.int64)
        number, first = factorize(mix(claim, value))
        deed = _is_deed(tokens, text, word)
        tally = np.bincount(number, deed) >= _DEEDS * np.bincount(number)

        # "Five hostages freed" counts the freed, and is no rival to "thirteen hostages".
        stated = np.bincount(number, text < statements, len(first)) > 0
        rows = np.flatnonzero(stated[number] & (deed == tally[number]))
        rows = rows[factorize(mix(word[rows], number[rows].astype(np.int64)))[1]]
        # "2 dead here and 3 dead there" gives no one figure.
        thing = factorize(mix(word[rows], claim[rows]))[0]
        rows = rows[np.bincount(thing)[thing] == 1]
        return Figures(claim[rows], word[rows], value[rows], tally[number[rows]])

    def rivals(self, profiles: Profiles, support: Floats, middle: Ints, story: Ints) -> Rivals:
        """Each claim has a weight of support, half of which was in by the time `middle`.

        Claims of different stories are no rivals. A story of -1 is not known.
        """
        claim, value, thing = self.claim, self.value, factorize(self.word)[0]
        best = best_in_group(thing, support[claim], int(thing.max(initial=0)) + 1, _CONTENDERS)
        one, place = np.nonzero(best[thing] >= 0)
        other = best[thing[one], place]
        swap = middle[claim[one]] > middle[claim[other]]
        one, other = np.where(swap, other, one), np.where(swap, one, other)

        # A claim that gives the other's number too, for whatever thing, does not contradict it.
        differ = positions(mix(claim[other], value[one]), mix(claim, value)) < 0
        low, high = np.minimum(value[one], value[other]), np.maximum(value[one], value[other])
        ours, theirs = story[claim[one]], story[claim[other]]
        differ &= (ours == theirs) | (ours < 0) | (theirs < 0)
        rows = np.flatnonzero(differ & (self.tally[one] | (high <= _MOST_APART * low)))
        rows = rows[factorize_pairs(claim[one[rows]], claim[other[rows]])[1]]
        # Figures as near as 96 and 98 are seldom so by chance.
        alike = np.where(low >= _NEAR * high, _SAME_SUBJECT / 4, _SAME_SUBJECT)[rows]
        rows = rows[profiles.similarity(claim[one[rows]], claim[other[rows]]) >= alike]
        one, other = one[rows], other[rows]
        earlier, later = claim[one], claim[other]
        toll = self.tally[one] | self.tally[other]
        rose = toll & (value[other] > value[one])
        # A toll seldom falls: a lower one is more often late news, or of another incident.
        needed = np.maximum(_LAST_WORD, support[earlier] * np.where(toll & ~rose, 1, _BACKING))
        replaced = (middle[later] > middle[earlier]) & (support[later] >= needed)
        return Rivals(earlier, later, replaced, replaced & rose)


def _is_deed(tokens: Tokens, text: Ints, word: Hashes) -> Bools:
    """Whether each counted word tells what happened, as "freed" does and "scenes" does not."""
    at = np.flatnonzero(np.asarray(pc.ends_with(tokens.vocabulary, "ed"))[tokens.words])
    past = mix(tokens.stem_hash[tokens.words[at]], np.searchsorted(tokens.offsets, at, "right") - 1)
    toll = np.isin(word, np.array([*map(fact_stem, ("dead", "injured", "arrested"))], np.uint64))
    return toll | (positions(mix(word, text.astype(np.int64)), past) >= 0)
