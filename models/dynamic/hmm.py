"""Baum-Welch for a categorical hidden Markov model (equation 6 of the CA-DTD paper).

>>> even = np.array([[0.8, 0.2], [0.2, 0.8]])
>>> trained, _ = baum_welch(HMM(np.full(2, 0.5), even, even), np.array([0, 0, MISSING, 1, 1]))
>>> trained.start.round(2).tolist()
[1.0, 0.0]
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Floats, Ints
from ...data.errors import InputError
from .chain import Chains

MISSING = -1  # an interval with no observation; every state explains it equally well


class HMM(NamedTuple):
    start: Floats
    transition: Floats  # from, to
    emission: Floats  # state, symbol

    def chains(self, symbols: Ints) -> Chains:
        """The model and its observations, ready to decode."""
        padded = np.vstack([self.emission.T, np.ones(len(self.start))])  # MISSING is the last row
        with np.errstate(divide="ignore"):
            start, moves, seen = (np.log(part) for part in (self.start, self.transition, padded))
        emission = seen[symbols][None]
        entry, known = np.zeros(emission.shape), np.ones(emission.shape, bool)
        lengths = np.array([len(symbols)])
        return Chains(lengths, start[None], emission, entry, moves[None], known, -np.inf, False)


def baum_welch(
    model: HMM, symbols: Ints, *, prior: HMM | None = None, max_iter: int = 10, tol: float = 1e-2
) -> tuple[HMM, Floats]:
    """The trained model, and the log-likelihood before each update.

    `prior` holds pseudo-counts. Training stops once the log-likelihood moves by less than `tol`.
    """
    trained = HMM(*(np.array(part, np.float64, order="C") for part in model))
    lowest, highest = np.min(symbols, initial=0), np.max(symbols, initial=0)
    if lowest < MISSING or highest >= trained.emission.shape[1]:
        raise InputError("a symbol has no column in the emission matrix")
    counts = prior or HMM(*map(np.zeros_like, trained))
    history = np.empty(max_iter * (len(symbols) > 0))
    updates = _train(np.array(symbols, np.int64), trained, counts, tol, history)
    return trained, history[:updates]


@njit(cache=True, nogil=True, error_model="numpy")
def _train(symbols: Ints, model: HMM, prior: HMM, tol: float, history: Floats) -> int:
    """Updates `model` in place, and returns how many updates it made."""
    start, transition, emission = model
    steps, states = len(symbols), len(start)
    # `seen[t]` is the step's emission, divided by the factor that scales `alpha[t]` to sum to 1.
    alpha, seen = np.empty((steps, states)), np.empty((steps, states))
    beta, ahead = np.empty(states), np.empty(states)
    for update in range(len(history)):
        history[update], product = 0.0, 1.0
        for t in range(steps):
            total, before, symbol = 0.0, np.uint64(max(t - 1, 0)), np.uint64(symbols[t])
            for j in range(states):
                reached = 0.0 if t else start[j]
                for i in range(states if t else 0):
                    reached += alpha[before, i] * transition[i, j]
                seen[t, j] = emission[j, symbol] if symbols[t] >= 0 else 1.0
                alpha[t, j] = reached
                total += reached * seen[t, j]
            scale, product = 1 / total, product * total
            for j in range(states):
                seen[t, j] *= scale
                alpha[t, j] *= seen[t, j]
            if product < 1e-50 or t == steps - 1:  # a logarithm at each step would cost the most
                history[update], product = history[update] + np.log(product), 1.0

        moved, emitted = prior.transition.copy(), prior.emission.copy()
        for i in range(states):
            beta[i] = 1.0
        for back in range(steps):
            now = np.uint64(steps - 1 - back)  # unsigned indices need no test for wrapping round
            before, symbol = np.uint64(max(steps - 2 - back, 0)), np.uint64(symbols[now])
            for j in range(states):
                ahead[j] = seen[now, j] * beta[j]
                if symbols[now] >= 0:
                    emitted[j, symbol] += alpha[now, j] * beta[j]
            for i in range(states if now else 0):
                total, share = 0.0, alpha[before, i]
                for j in range(states):
                    onward = transition[i, j] * ahead[j]
                    moved[i, j] += share * onward
                    total += onward
                beta[i] = total

        for i in range(states):
            ahead[i] = alpha[0, i] * beta[i] + prior.start[i]
            _normalise(moved[i], transition[i])
            _normalise(emitted[i], emission[i])
        _normalise(ahead, start)
        if update and abs(history[update] - history[update - 1]) < tol:
            return update + 1
    return len(history)


@njit(cache=True, nogil=True)
def _normalise(counts: Floats, shares: Floats) -> None:
    total = 0.0
    for count in counts:
        total += count
    for index in range(len(counts) if total > 0 else 0):  # an unvisited state keeps its row
        shares[index] = counts[index] / total
