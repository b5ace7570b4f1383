"""Forward-backward and Viterbi (equations 4 and 5) for a stack of Markov chains, in logarithms.

A step either keeps its state, at `stay`, or jumps from i to j, at `moves[i, j] + entry[t, j]`.
Where `moves` is empty every jump is free, or every jump upward if `ordered`, and a step costs time
linear in the number of states. That is what lets a count have thousands of values.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints


class Chains(NamedTuple):
    lengths: Ints  # chain
    start: Floats  # chain, state
    emission: Floats  # chain, step, state
    entry: Floats  # chain, step, state
    moves: Floats  # chain, from, to
    known: Bools  # chain, step, state; until it is known, a state cannot be left or be the answer
    stay: float
    ordered: bool


class Decoded(NamedTuple):
    """By chain and step. -1 stands where no path exists."""

    path: Ints  # the best path over all steps
    ends: Ints  # the last state of the best path up to each step
    score: Floats  # by chain: the best path's log-probability


def beliefs(chains: Chains, *, hindsight: bool) -> tuple[Floats, Floats]:
    """The probability of each state at each step, and of a jump into each step.

    Without hindsight, they rest on the steps so far.
    """
    belief, jumps = np.zeros(chains.emission.shape), np.zeros(chains.emission.shape[:2])
    _beliefs(*chains, hindsight, belief, jumps)
    return belief, jumps


def viterbi(chains: Chains, first: int = 0) -> Decoded:
    """The best paths that end in a state numbered `first` or higher. A tie stays, or goes low."""
    shape = chains.emission.shape[:2]
    decoded = Decoded(np.full(shape, -1), np.full(shape, -1), np.full(shape[0], -np.inf))
    _viterbi(*chains, first, *decoded)
    return decoded


@njit(cache=True, nogil=True)
def _add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + np.log1p(np.exp(low - high)) if low > high - 36 else high


@njit(cache=True, nogil=True)
def _spread(mass: Floats, moves: Floats, ordered: bool, backward: bool, reached: Floats) -> None:
    """What reaches each state by one jump from `mass`, or against the jumps if `backward`."""
    states, total = len(mass), -np.inf
    for rank in range(states):
        j = states - 1 - rank if backward else rank
        if len(moves):
            total = -np.inf
            for i in range(states):
                total = _add(total, mass[i] + (moves[j, i] if backward else moves[i, j]))
        else:
            total = _add(total, mass[j])
        reached[j] = total
    for j in range(0 if ordered or len(moves) else states):
        reached[j] = total


@njit(cache=True, nogil=True)
def _beliefs(
    lengths: Ints,
    start: Floats,
    emission: Floats,
    entry: Floats,
    moves: Floats,
    known: Bools,
    stay: float,
    ordered: bool,
    hindsight: bool,
    belief: Floats,
    jumps: Floats,
) -> None:
    states = start.shape[1]
    mass, reached, beta = np.empty(states), np.empty(states), np.empty(states)
    for c in range(len(lengths)):
        alpha = belief[c]  # overwritten from the last step back
        for j in range(states):
            alpha[0, j], beta[j] = start[c, j] + emission[c, 0, j], 0.0
        for t in range(1, lengths[c]):
            for i in range(states):
                mass[i] = alpha[t - 1, i] if known[c, t - 1, i] else -np.inf
            _spread(mass, moves[c], ordered, np.bool_(False), reached)  # type: ignore[arg-type]
            for j in range(states):
                arrived = _add(alpha[t - 1, j] + stay, reached[j] + entry[c, t, j])
                alpha[t, j] = arrived + emission[c, t, j]

        for t in range(lengths[c] - 1, -1, -1):
            peak, total, kept = -np.inf, 0.0, 0.0
            for j in range(states):
                mass[j] = alpha[t, j] + beta[j] if known[c, t, j] else -np.inf
                peak = max(peak, mass[j])
            for j in range(states):
                alpha[t, j] = 0.0
                if mass[j] > peak - 36:
                    alpha[t, j] = np.exp(mass[j] - peak)
                    total += alpha[t, j]
                    if t:
                        kept += np.exp(alpha[t - 1, j] + stay + emission[c, t, j] + beta[j] - peak)
            for j in range(states if total else 0):
                alpha[t, j] /= total
            jumps[c, t] = max(0.0, 1 - kept / total) if t and total else 0.0
            if hindsight:
                for j in range(states):
                    beta[j] += emission[c, t, j]
                    mass[j] = beta[j] + entry[c, t, j]
                _spread(mass, moves[c], ordered, hindsight, reached)
                for i in range(states):
                    beta[i] = _add(beta[i] + stay, reached[i])


@njit(cache=True, nogil=True)
def _viterbi(
    lengths: Ints,
    start: Floats,
    emission: Floats,
    entry: Floats,
    moves: Floats,
    known: Bools,
    stay: float,
    ordered: bool,
    first: int,
    path: Ints,
    ends: Ints,
    score: Floats,
) -> None:
    states, dense = start.shape[1], moves.shape[1] > 0
    delta, movable = np.empty(states), np.empty(states)
    back = np.empty((emission.shape[1], states), np.int32)
    for c in range(len(lengths)):
        for t in range(lengths[c]):
            best, origin = -np.inf, 0
            for i in range(states if t else 0):
                movable[i] = delta[i] if known[c, t - 1, i] else -np.inf
                if movable[i] > best and not ordered:
                    best, origin = movable[i], i
            score[c] = -np.inf
            for j in range(states):
                if not t:
                    delta[j] = start[c, j]
                else:
                    if dense:
                        best, origin = movable[j] + moves[c, j, j], j
                        for i in range(states):
                            if movable[i] + moves[c, i, j] > best:
                                best, origin = movable[i] + moves[c, i, j], i
                    elif movable[j] > best:
                        best, origin = movable[j], j
                    back[t, j] = origin if best + entry[c, t, j] > delta[j] + stay else j
                    delta[j] = max(best + entry[c, t, j], delta[j] + stay)
                delta[j] += emission[c, t, j]
                if j >= first and known[c, t, j] and delta[j] > score[c]:
                    score[c], ends[c, t] = delta[j], j
        state = ends[c, lengths[c] - 1]
        for t in range(lengths[c] - 1 if state >= 0 else -1, -1, -1):
            path[c, t], state = state, back[t, state]
