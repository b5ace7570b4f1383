"""How much each term says about which claim a text is on."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints
from ..text.terms import Terms
from .kmeans import FIGURE, NAME, WEIGHT

_FEW_USES = 4  # a term with fewer is mostly one writer's wording
_BURST_PRIOR = 3  # evenly spread uses that every term starts with
_MOST_BURST = 10
_FIGURE = 3.0
_HASHTAG = 0.4
_NAME_RARITY = 2.5, 4  # a name tells claims apart from not at all to fully, by its rarity
_UNSEEN_TEXTS = 150  # so that a handful of texts cannot show a name to be common


class Kinds(NamedTuple):
    """What each term is."""

    name: Bools
    hashtag: Bools
    figure: Bools


def plain_weights(sets: Terms) -> Floats:
    """Every term counts alike."""
    weights = np.zeros((int(sets.entries.max(initial=0)) // 2 + 1, 3), np.float32)
    weights[:, WEIGHT] = 1
    return weights


def term_weights(sets: Terms, kinds: Kinds) -> Floats:
    """A row of WEIGHT, NAME and FIGURE for each term. `sets` are in time order."""
    name, hashtag, figure = kinds
    uses = sets.uses(len(name))
    rarity = np.log((len(sets) + 10) / (uses + 0.5))
    weights = np.zeros((len(name), 3), np.float32)
    weights[:, WEIGHT] = np.sqrt(rarity) * (uses + 0.01) / (uses + _FEW_USES)
    weights[:, WEIGHT] *= burstiness(sets, len(name)) * np.where(figure, _FIGURE, 1)
    weights[hashtag, WEIGHT] *= _HASHTAG
    name_rarity = np.log((len(sets) + _UNSEEN_TEXTS) / (uses + 0.5))
    weights[:, NAME] = name * np.interp(name_rarity, _NAME_RARITY, (0, 1))
    weights[:, FIGURE] = figure
    return weights


def burstiness(sets: Terms, terms: int) -> Floats:
    """How many times closer together each term's uses stand than chance would put them.

    The words of one piece of news come in a burst. Everyday words and the event's hashtag do not.
    """
    uses, log_gaps = sets.uses(terms), np.zeros(terms)
    _add_log_gaps(sets.offsets, sets.entries, np.full(terms, -1), log_gaps)
    by_chance = np.log((len(sets) + 1) / (uses + 1)) - np.euler_gamma
    closer = (np.maximum(uses - 1, 0) * by_chance - log_gaps) / (uses + _BURST_PRIOR)
    return np.clip(np.exp(closer), 1, _MOST_BURST)


@njit(cache=True, nogil=True)
def _add_log_gaps(offsets: Ints, entries: Ints, last: Ints, log_gaps: Floats) -> None:
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            term = entries[at] >> 1
            if last[term] >= 0:
                log_gaps[term] += np.log(text - last[term] - 0.5)
            last[term] = text
