"""Rival claims: those that give different figures for the same thing, and which one stood."""

from dataclasses import dataclass

import numpy as np

from ..data.arrays import Bools, Floats, Ints
from ..data.grouping import best_in_group, factorize
from .numbers import counted
from .profiles import Profiles
from .roles import DEAD, INJURED, family
from .tokens import Tokens

_CONTENDERS = 12  # the best attested claims that count a thing; every other is compared with them
_SAME_SUBJECT = 0.2  # the least cosine between rivals
_LAST_WORD = 1.0  # the support that a figure needs to replace another


@dataclass(frozen=True)
class Rivals:
    """Each pair once."""

    earlier: Ints
    later: Ints
    replaced: Bools  # the later claim had the last word
    outgrown: Bools  # and it is a toll that rose, so the earlier may have been right at the time


def rival_figures(
    statements: Tokens, profiles: Profiles, support: Floats, start: Ints, end: Ints, undated: int
) -> Rivals:
    """Each claim has a statement and a weight of support, most of it from `start` to `end`."""
    claim, word, value = counted(statements)
    thing = factorize(word)[0]
    # "2 dead here and 3 dead there" gives no one figure.
    mention = factorize(claim.astype(np.int64) << 32 | thing)[0]
    kept = (np.bincount(mention)[mention] == 1) & (support[claim] > 0)
    best = best_in_group(np.where(kept, thing, -1), support[claim], len(thing), _CONTENDERS)
    one, place = np.nonzero(kept[:, None] & (best[thing] >= 0))
    other = best[thing[one], place]
    swap = start[claim[one]] > start[claim[other]]
    one, other = np.where(swap, other, one), np.where(swap, one, other)

    rows = np.flatnonzero(value[one] != value[other])
    rows = rows[factorize(claim[one[rows]].astype(np.int64) << 32 | claim[other[rows]])[1]]
    rows = rows[profiles.similarity(claim[one[rows]], claim[other[rows]]) >= _SAME_SUBJECT]
    one, other = one[rows], other[rows]
    earlier, later = claim[one], claim[other]
    replaced = (
        (end[later] > end[earlier]) & (end[later] != undated) & (support[later] >= _LAST_WORD)
    )
    toll = np.isin(word[one], [family(DEAD)[0], family(INJURED)[0]])
    return Rivals(earlier, later, replaced, replaced & toll & (value[other] > value[one]))
