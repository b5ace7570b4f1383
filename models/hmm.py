"""Baum-Welch for a categorical hidden Markov model (equation 6 of the CA-DTD paper).

>>> even = np.array([[0.8, 0.2], [0.2, 0.8]])
>>> trained, _ = baum_welch(HMM(np.full(2, 0.5), even, even), np.array([0, 0, MISSING, 1, 1]))
>>> trained.start.round(2).tolist()
[1.0, 0.0]
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..data.arrays import Floats, Ints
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
    counts = prior or HMM(*map(np.zeros_like, trained))
    history = np.empty(max_iter)
    updates = _train(np.require(symbols, np.int64, "CW"), *trained, *counts, tol, history)
    return trained, history[:updates]


@njit(cache=True, nogil=True)
def _train(
    symbols: Ints,
    start: Floats,
    transition: Floats,
    emission: Floats,
    start_prior: Floats,
    transition_prior: Floats,
    emission_prior: Floats,
    tol: float,
    history: Floats,
) -> int:
    steps, states = len(symbols), len(start)
    # `seen[t]` is the step's emission, divided by the factor that scales `alpha[t]` to sum to 1.
    alpha, seen = np.empty((steps, states)), np.empty((steps, states))
    beta, ahead = np.empty(states), np.empty(states)
    for update in range(len(history)):
        history[update] = 0.0
        for t in range(steps):
            for j in range(states):
                alpha[t, j] = 0.0 if t else start[j]
            for i in range(states if t else 0):
                before = alpha[t - 1, i]
                for j in range(states):
                    alpha[t, j] += before * transition[i, j]
            total = 0.0
            for j in range(states):
                seen[t, j] = emission[j, symbols[t]] if symbols[t] >= 0 else 1.0
                total += alpha[t, j] * seen[t, j]
            history[update] += np.log(total)
            for j in range(states):
                seen[t, j] /= total
                alpha[t, j] *= seen[t, j]

        moved, emitted = transition_prior.copy(), emission_prior.copy()
        for i in range(states):
            beta[i] = 1.0
        for t in range(steps - 1, -1, -1):
            for j in range(states):
                ahead[j] = seen[t, j] * beta[j]
                if symbols[t] >= 0:
                    emitted[j, symbols[t]] += alpha[t, j] * beta[j]
            for i in range(states if t else 0):
                total, before = 0.0, alpha[t - 1, i]
                for j in range(states):
                    onward = transition[i, j] * ahead[j]
                    moved[i, j] += before * onward
                    total += onward
                beta[i] = total

        for i in range(states):
            ahead[i] = alpha[0, i] * beta[i] + start_prior[i]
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
