"""Forward-backward and Viterbi (equations 4 and 5) for a stack of Markov chains.

Weights are given as logarithms. A step either keeps its state, at `stay`, or jumps from i to j, at
`moves[i, j] + entry[t, j]`. Where `moves` is empty every jump is free, or every jump upward if
`ordered`, and a step costs time linear in the number of states.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints

# Forward-backward multiplies probabilities, which is several times faster than adding logarithms.
# Whatever is possible keeps at least this weight, so that a product of three cannot underflow.
_LEAST = 1e-100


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


class _Weights(NamedTuple):
    """One chain's weights by step and state, no longer as logarithms."""

    seen: Floats  # of the emission
    entering: Floats
    jumped: Floats  # the share of `alpha` that has just arrived by a jump


def beliefs(chains: Chains, *, hindsight: bool) -> tuple[Floats, Floats]:
    """The probability of each state at each step, and of a jump into each step.

    Without hindsight, they rest on the steps so far.
    """
    belief, jumps = np.zeros(chains.emission.shape), np.zeros(chains.emission.shape[:2])
    _beliefs(chains._replace(moves=np.exp(chains.moves)), hindsight, belief, jumps)
    return belief, jumps


def viterbi(chains: Chains, first: int = 0) -> Decoded:
    """The best paths that end in a state numbered `first` or higher. A tie stays, or goes low."""
    shape = chains.emission.shape[:2]
    decoded = Decoded(np.full(shape, -1), np.full(shape, -1), np.full(shape[0], -np.inf))
    _viterbi(chains, first, decoded)
    return decoded


@njit(cache=True, nogil=True, inline="always")
def _floored(weight: float) -> float:
    return max(weight, _LEAST) if weight > 0 else 0.0


@njit(cache=True, nogil=True)
def _exponentials(logs: Floats, steps: int, relative: bool, weights: Floats) -> None:
    """By step and state; if `relative`, against each step's highest. Most states share a value."""
    last_log, last_weight = 0.0, 1.0
    for t in range(steps):
        peak = -np.inf if relative else 0.0
        for j in range(logs.shape[1] if relative else 0):
            peak = max(peak, logs[t, j])
        for j in range(logs.shape[1]):
            log = logs[t, j] - peak
            if logs[t, j] == -np.inf or log == 0:
                weights[t, j] = log == 0
                continue
            if log != last_log:
                last_log, last_weight = log, max(np.exp(log), _LEAST)
            weights[t, j] = last_weight


@njit(cache=True, nogil=True, error_model="numpy")
def _beliefs(chains: Chains, hindsight: bool, belief: Floats, jumps: Floats) -> None:
    """`chains.moves` are already probabilities."""
    shape = chains.emission.shape[1:]
    weights = _Weights(np.empty(shape), np.empty(shape), np.zeros(shape))
    for c in range(len(chains.lengths)):
        _exponentials(chains.emission[c], chains.lengths[c], True, weights.seen)
        _exponentials(chains.entry[c], chains.lengths[c], False, weights.entering)
        _exponentials(chains.start[c : c + 1], 1, True, belief[c])
        _forward(chains, c, weights, belief[c])
        _backward(chains, c, weights, hindsight, belief[c], jumps[c])


@njit(cache=True, nogil=True, error_model="numpy")
def _forward(chains: Chains, c: int, weights: _Weights, alpha: Floats) -> None:
    """Fills in `alpha` and `weights.jumped` for chain `c`. `alpha[0]` comes holding the start."""
    moves, known, ordered = chains.moves[c], chains.known[c], chains.ordered
    seen, entering, jumped = weights
    states, dense, staying = alpha.shape[1], len(moves) > 0, np.exp(chains.stay)
    mass = np.empty(states)
    for t in range(chains.lengths[c]):
        before, reached, total = max(t - 1, 0), 0.0, 0.0
        for i in range(states):
            mass[i] = alpha[before, i] * known[before, i] * (t > 0)
            reached += 0.0 if ordered else mass[i]
        for j in range(states):
            if dense:
                reached = 0.0
                for i in range(states if entering[t, j] else 0):
                    reached += mass[i] * moves[i, j]
            elif ordered:
                reached += mass[j]
            jump = reached * entering[t, j]
            arrived = alpha[before, j] * (staying if t else 1.0) + jump
            jumped[t, j] = jump / arrived if jump else 0.0
            alpha[t, j] = arrived * seen[t, j]
            total += alpha[t, j]
        for j in range(states):
            alpha[t, j] = _floored(alpha[t, j] * (1 / total))


@njit(cache=True, nogil=True, error_model="numpy")
def _backward(
    chains: Chains, c: int, weights: _Weights, hindsight: bool, alpha: Floats, jumps: Floats
) -> None:
    """Turns `alpha` into the belief, from the last step back. Without hindsight, beta stays 1."""
    moves, known, ordered = chains.moves[c], chains.known[c], chains.ordered
    seen, entering, jumped = weights
    states, dense, staying = alpha.shape[1], len(moves) > 0, np.exp(chains.stay)
    mass, beta = np.empty(states), np.ones(states)
    for t in range(chains.lengths[c] - 1, -1, -1):
        total, jump = 0.0, 0.0
        for j in range(states):
            alpha[t, j] *= beta[j] * known[t, j]
            total += alpha[t, j]
            jump += alpha[t, j] * jumped[t, j]
        scale = 1 / total if total else 0.0
        jumps[t] = jump * scale
        for j in range(states):
            alpha[t, j] *= scale
        if not hindsight:
            continue
        reached, total = 0.0, 0.0
        for j in range(states):
            beta[j] *= seen[t, j]
            mass[j] = beta[j] * entering[t, j]
            beta[j] *= staying
            reached += 0.0 if ordered or dense else mass[j]
        for j in range(states - 1, -1, -1):
            for i in range(states if dense and mass[j] else 0):
                beta[i] += moves[i, j] * mass[j]
            reached += mass[j] if ordered and not dense else 0.0
            beta[j] += reached
        for j in range(states):
            total += beta[j]
        for j in range(states):
            beta[j] = _floored(beta[j] * (1 / total))


@njit(cache=True, nogil=True)
def _viterbi(chains: Chains, first: int, decoded: Decoded) -> None:
    lengths, start, emission, entry, moves, known, stay, ordered = chains
    path, ends, score = decoded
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
                        for i in range(states if entry[c, t, j] > -np.inf else 0):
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
