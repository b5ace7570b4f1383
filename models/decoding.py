"""Exact Viterbi under constraints that depend on the path taken (Algorithm 1, made exact).

The paper keeps one path for each state and prunes it when its hardness adds up to 1, which can
lose the best feasible path. Here a state keeps every path that no other beats in both its score
and its burden: the hardness that it has built up (equation 3) and the times of its last changes.
"""

import numpy as np
from numba import njit

from ..data.arrays import Bools, Floats, Ints
from .chain import Chains, Decoded

MOST_PATHS = 2_000  # for one state at one step
MOST_STORED = 30_000_000


class TooManyPaths(Exception):
    """Exact decoding would need more paths than the limits above."""


def decode_burdened(
    chains: Chains, row: int, times: Ints, hardness: Floats, limits: Ints, first: int = 0
) -> Decoded:
    """Decode one chain. `hardness` is constraint, from, to; `limits` are (changes, intervals)."""
    steps, states = chains.lengths[row], chains.start.shape[1]
    moves = chains.moves[row]
    if not len(moves):
        moves = np.where(np.tri(states, k=-1, dtype=bool) & chains.ordered, -np.inf, 0.0)
    limits = limits[limits[:, 0] < np.minimum(limits[:, 1], steps - 1)]  # the rest cannot bind
    path, ends = np.full(len(times), -1), np.full(len(times), -1)
    score = _search(
        chains.start[row],
        chains.emission[row, :steps],
        chains.entry[row],
        moves,
        chains.known[row],
        chains.stay,
        times,
        hardness,
        limits,
        limits[:, 0].max(initial=0),
        limits[:, 1].max(initial=0),
        first,
        path,
        ends,
    )
    if np.isnan(score):
        raise TooManyPaths
    return Decoded(path, ends, np.array(score))


@njit(cache=True, nogil=True)
def _search(
    start: Floats,
    emission: Floats,
    entry: Floats,
    moves: Floats,
    known: Bools,
    stay: float,
    times: Ints,
    hardness: Floats,
    limits: Ints,
    remembered: int,
    horizon: int,
    first: int,
    path: Ints,
    ends: Ints,
) -> float:
    # A path is a row: its cost, its hardness under each constraint, the times of its last changes
    # (latest first), its parent and its state. In all but the last two, lower is better.
    changed = 1 + len(hardness)
    parent = changed + remembered
    state = parent + 1
    paths, front = np.empty((len(start), state + 1)), np.empty((MOST_PATHS + 1, state + 1))
    begin, end, cost, winner = 0, 0, np.inf, -1
    for t in range(len(emission)):
        stored, cost, winner = end, np.inf, -1
        for j in range(len(start)):
            size = 0
            for old in range(begin, end if t else 1):
                new = front[size]
                i = int(paths[old, state]) if t else j
                gain = start[j]
                if t:
                    gain = moves[i, j] + entry[t, j] if known[t - 1, i] else -np.inf
                    gain = (max(gain, stay) if i == j else gain) - paths[old, 0]
                new[0], new[parent], new[state] = -gain - emission[t, j], old, j
                feasible = new[0] < np.inf
                for z in range(len(hardness)):
                    new[1 + z] = 0.0
                    if i != j and hardness[z, i, j] > 0:
                        carried = paths[old, 1 + z] * (times[t] == times[t - 1] + 1)
                        new[1 + z] = carried + hardness[z, i, j]
                        feasible &= new[1 + z] < 1
                for z in range(len(limits) if i != j else 0):
                    feasible &= paths[old, changed + limits[z, 0] - 1] + limits[z, 1] <= times[t]
                if not feasible:
                    continue
                for slot in range(changed, parent):
                    when = paths[old, slot - (i != j)] if t else -np.inf
                    when = times[t] if i != j and slot == changed else when
                    new[slot] = max(when, times[t] + 1 - horizon)  # older changes are all alike
                size = _admit(front, size, parent)
                if size > MOST_PATHS or stored * (state + 1) > MOST_STORED:
                    return np.nan

            if stored + size > len(paths):
                larger = np.empty((2 * (stored + size), state + 1))
                for old in range(stored):
                    _copy(paths[old], larger[old])
                paths = larger
            for kept in range(size):
                _copy(front[kept], paths[stored])
                if j >= first and known[t, j] and front[kept, 0] < cost:
                    cost, winner, ends[t] = front[kept, 0], stored, j
                stored += 1
        begin, end = end, stored
    for t in range(len(emission) - 1 if winner >= 0 else -1, -1, -1):
        path[t], winner = int(paths[winner, state]), int(paths[winner, parent])
    return -cost


@njit(cache=True, nogil=True)
def _admit(front: Floats, size: int, columns: int) -> int:
    """Add row `size` to the rows before it, keeping those that no other is at least as good as."""
    kept = 0
    for row in range(size):
        better, worse, column = False, False, 0
        while column < columns and not (better and worse):
            better |= front[size, column] < front[row, column]
            worse |= front[size, column] > front[row, column]
            column += 1
        if not better:
            return size  # then it has beaten no earlier row either
        if worse:
            if kept < row:
                _copy(front[row], front[kept])
            kept += 1
    _copy(front[size], front[kept])
    return kept + 1


@njit(cache=True, nogil=True)
def _copy(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]
