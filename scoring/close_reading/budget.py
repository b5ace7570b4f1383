"""Which texts are worth reading, when there are more than the budget allows."""

from collections.abc import Sequence

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import factorize

# How many texts of a tweet's usual length a run reads. Each is in some twenty pairs.
BUDGETS = {"quick": 0, "normal": 5_500, "thorough": 100_000}
_USUAL_PIECES = 30


def costs(pieces: Sequence[Sequence[int]]) -> Floats:
    """A longer text counts for more, so that the time is bounded in any language."""
    return np.array([max(len(text) / _USUAL_PIECES, 0.5) for text in pieces], np.float32)


def turn_in_group(group: Ints, merit: Floats) -> Ints:
    """1 for each group's best, 2 for its next, and so on."""
    code = factorize(group.astype(np.int64))[0]
    order = np.lexsort((-merit, code))
    size = np.bincount(code)
    turn = np.empty(len(code), np.int64)
    turn[order] = np.arange(len(code)) - np.repeat(np.cumsum(size) - size, size) + 1
    return turn


def highest(priority: Floats, count: int) -> Ints:
    """The positions of the `count` highest, in order of position. The earlier wins a tie."""
    return np.sort(np.argsort(-priority, kind="stable")[:count])


def affordable(priority: Floats, cost: Floats, budget: float) -> Ints:
    """The positions of the highest that fit in the budget, and of all that cost nothing."""
    order = np.argsort(-priority, kind="stable")
    return np.sort(order[(np.cumsum(cost[order], dtype=float) <= budget) | (cost[order] == 0)])
