"""Exact Viterbi under constraints that depend on the path taken (Algorithm 1, made exact).

The paper keeps one path for each state and prunes it when its hardness adds up to 1, which can
lose the best feasible path. Here a state keeps every path that no other beats in both its score
and its burden: the hardness that it has built up (equation 3) and the times of its last changes.

Those paths can be many. A first search keeps only a few for each state. If it had to drop any,
further searches keep all that could still end within a rising bound, and so find the best.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints
from .chain import Chains

_FEW_PATHS, _MOST_PATHS = 32, 4_000  # for one state at one step
_MOST_STORED = 30_000_000  # numbers in memory at once
# How far above the least possible cost each further search may go.
_SLACKS = 0.5 * 1.5 ** np.arange(20)


class TooManyPaths(Exception):
    """Exact decoding would need more paths than the limits above."""


class _Chain(NamedTuple):
    """One of `Chains`, without its padding."""

    start: Floats
    emission: Floats
    entry: Floats
    moves: Floats
    known: Bools
    stay: float


class _Burdens(NamedTuple):
    times: Ints  # each step's interval
    hardness: Floats  # constraint, from, to
    limits: Ints  # rows of (changes, within so many intervals)
    remembered: int  # the most changes in any limit
    horizon: int  # the most intervals in any limit
    changes: int  # that the tightest limit allows, or 0 if there is none
    within: int  # that limit's intervals


def decode_burdened(
    chains: Chains, row: int, times: Ints, hardness: Floats, limits: Ints, *, hindsight: bool
) -> tuple[Ints, Ints]:
    """One chain's best path, and the last state of the best path up to each step, as `viterbi`
    gives them with `first=1`. Without hindsight, the first search's answer stands.

    `hardness` is by constraint, from and to. `limits` are rows of (changes, within intervals).
    """
    steps, states = chains.lengths[row], chains.start.shape[1]
    emission, moves = chains.emission[row, :steps], chains.moves[row]
    if not len(moves):
        moves = np.where(np.tri(states, k=-1, dtype=bool) & chains.ordered, -np.inf, 0.0)
    chain = _Chain(
        chains.start[row], emission, chains.entry[row], moves, chains.known[row], chains.stay
    )
    limits = limits[limits[:, 0] < np.minimum(limits[:, 1], steps - 1)]  # the rest cannot bind
    remembered, horizon = limits.max(0, initial=0).tolist()
    changes, within = min(limits.tolist(), key=lambda n: n[0] / n[1], default=(0, 1))
    burdens = _Burdens(times, hardness, limits, remembered, horizon, changes, within)

    def search(ceiling: Floats, width: int) -> tuple[Ints, Ints, float, bool]:
        path, ends = np.full((2, len(times)), -1)
        return path, ends, *_search(chain, burdens, ceiling, width, path, ends)

    unbounded = np.empty((0, 0, 0))
    path, ends, cost, dropped = search(unbounded, _FEW_PATHS)
    if not (hindsight and dropped):
        return path, ends
    if steps * states * (changes + 1) > _MOST_STORED:
        raise TooManyPaths
    hope = _hope(chain, burdens)
    least = -(chain.start + emission[0] + hope[0, :, 0]).max()
    # The lower the cost that is allowed, the fewer the paths; any path within it holds the best.
    for bound in [*(least + slack for slack in _SLACKS if least + slack < cost), cost + 1e-6]:
        path, ends, found, dropped = search(
            hope + bound if bound < np.inf else unbounded, _MOST_PATHS
        )
        if dropped:
            raise TooManyPaths
        if found < np.inf:
            break
    return path, ends


def _hope(chain: _Chain, burdens: _Burdens) -> Floats:
    """A bound on what a path can still gain, by step, state and changes made in the step's period.

    It ignores hardness, and limits the changes only in fixed periods.
    """
    _, emission, entry, moves, _, stay = chain
    times, most, within = burdens.times, burdens.changes, burdens.within
    hope = np.zeros((*emission.shape, most + 1))
    away = np.where(np.eye(len(moves), dtype=bool), -np.inf, moves)
    for t in range(len(emission) - 1, 0, -1):
        ahead = hope[t] + emission[t][:, None]
        best = ahead + np.maximum(stay, moves.diagonal() + entry[t])[:, None]
        moved = ((away + entry[t])[:, :, None] + ahead).max(1)
        spent = int(most > 0)
        best[:, : most + 1 - spent] = np.maximum(best[:, : most + 1 - spent], moved[:, spent:])
        hope[t - 1] = best if times[t] // within == times[t - 1] // within else best[:, :1]
    return hope


@njit(cache=True, nogil=True)
def _search(
    chain: _Chain, burdens: _Burdens, ceiling: Floats, width: int, path: Ints, ends: Ints
) -> tuple[float, bool]:
    """Fills in `path` and `ends`. Returns the best path's cost, and whether any path was dropped
    to keep within `width`. A path whose cost passes the `ceiling` is not followed.
    """
    start, emission, entry, moves, known, stay = chain
    times, hardness, limits, remembered, horizon, _, within = burdens
    # A path is a row: its cost, its hardness under each constraint, the times of its last changes
    # (latest first), its parent and its state. In all but the last two, lower is better.
    changed = 1 + len(hardness)
    parent = changed + remembered
    state = parent + 1
    paths, front = np.empty((len(start), state + 1)), np.empty((width + 1, state + 1))
    begin, end, cost, winner, dropped = 0, 0, np.inf, -1, False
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
                made = 0
                for slot in range(changed, parent):
                    when = paths[old, slot - (i != j)] if t else -np.inf
                    when = times[t] if i != j and slot == changed else when
                    new[slot] = max(when, times[t] + 1 - horizon)  # older changes are all alike
                    made += new[slot] >= times[t] - times[t] % within
                if len(ceiling) and new[0] > ceiling[t, j, min(made, ceiling.shape[2] - 1)]:
                    continue
                size = _admit(front, size, parent)
                if width == _MOST_PATHS and (size > width or stored * state > _MOST_STORED):
                    return np.inf, True
                if size > width:
                    size, dropped, worst = width, True, width
                    for kept in range(width):
                        worst = kept if front[kept, 0] > front[worst, 0] else worst
                    _copy(front[width], front[worst])

            if stored + size > len(paths):
                larger = np.empty((2 * (stored + size), state + 1))
                for old in range(stored):
                    _copy(paths[old], larger[old])
                paths = larger
            for kept in range(size):
                _copy(front[kept], paths[stored])
                if j and known[t, j] and front[kept, 0] < cost:
                    cost, winner, ends[t] = front[kept, 0], stored, j
                stored += 1
        begin, end = end, stored
    for t in range(len(emission) - 1 if winner >= 0 else -1, -1, -1):
        path[t], winner = int(paths[winner, state]), int(paths[winner, parent])
    return cost, dropped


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
