"""A hidden Markov model that observes weights of evidence, at a cost linear in the values.

At each step a variable keeps its value or jumps to another. Each unit of evidence names the true
value with some accuracy, unless a false story has taken in the whole interval. Baum-Welch fits the
rate of jumps and the accuracy: in hindsight from all steps, otherwise from those before each one.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints
from .block import VariableBlock
from .chain import Chains

# The priors, and how many steps or units of evidence they are worth.
_RATE, _ACCURACY, _PRIOR_WEIGHT = 0.02, 0.8, 10.0
_ACCURACY_RANGE = 0.6, 0.99  # above a half, so that a state always means its own value
_MISLED = 0.05  # the share of intervals that a false story takes in
_UNDOUBTED = 0.2  # the share of the evidence that escapes that doubt, so that volume still counts
_RIVALS = 32  # the wrong values that are in play at once, however many are possible
_UNREPORTED = 0.1  # a jump is this much rarer to a value that nobody is reporting
_UNSOUGHT = 1e-6  # breaks ties against values that nobody has put forward


class Fit(NamedTuple):
    """By variable and, without hindsight, by step."""

    rate: Floats  # the odds of a jump in one interval
    accuracy: Floats


def first_fit(block: VariableBlock) -> Fit:
    return Fit(*(np.full((block.shape[0], 1), prior) for prior in (_RATE, _ACCURACY)))


def chains(block: VariableBlock, evidence: Floats, fit: Fit, *, hindsight: bool) -> Chains:
    """The block's chains under one fit. The paper takes no interval for misled."""
    emission, entry = np.zeros(block.shape), np.empty(block.shape)
    undoubted = _UNDOUBTED if block.weighted else 1.0
    emission.ravel()[block.places] = evidence
    _weigh(block.known, block.open, block.gaps, fit, undoubted, hindsight, emission, entry)
    start, known = np.zeros(block.values.shape), block.known
    if hindsight:
        if block.ordered:  # a value that is first reported later has to be reached
            start = np.where(known[:, 0], 0.0, np.log(fit.rate / (_RIVALS + 1)))
        known = np.ones_like(known)
    moves = np.empty((block.shape[0], 0, 0))
    return Chains(block.lengths, start, emission, entry, moves, known, 0.0, False)


def refit(
    block: VariableBlock,
    evidence: Floats,
    fit: Fit,
    belief: Floats,
    jumps: Floats,
    *,
    hindsight: bool,
) -> Fit:
    """Baum-Welch's update (equation 6), from the belief in each cell and in a jump at each step."""

    def by_step(of_cells: Floats) -> Floats:
        sums = np.bincount(block.cell_step, of_cells, jumps.size)
        return sums.astype(float, copy=False).reshape(jumps.shape)

    def total(amounts: Floats) -> Floats:
        if hindsight:
            return np.asarray(amounts.sum(1, keepdims=True))
        return np.pad(np.cumsum(amounts[:, :-1], axis=1), ((0, 0), (1, 0)))

    def share(part: Floats, whole: Floats, prior: float) -> Floats:
        return (total(part) + prior * _PRIOR_WEIGHT) / (total(whole) + _PRIOR_WEIGHT)

    # Evidence for a value that is not yet a candidate is left out, as it would have been then.
    support = np.maximum(evidence, 0) * block.known.ravel()[block.places]
    gaps = block.gaps * block.steps
    return Fit(
        share(jumps, gaps / (1 + fit.rate * gaps), _RATE),
        share(by_step(support * belief), by_step(support), _ACCURACY).clip(*_ACCURACY_RANGE),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh(
    known: Bools,
    is_open: Bools,
    gaps: Ints,
    fit: Fit,
    undoubted: float,
    hindsight: bool,
    emission: Floats,
    entry: Floats,
) -> None:
    """Turns `emission` from evidence into log-likelihoods, and fills in `entry`."""
    (variables, steps, states), (rate, accuracy) = emission.shape, fit
    for c in range(variables):
        was, gain, most, to_reported, to_other = (0, 0, 0), 0.0, 0.0, 0.0, 0.0
        for t in range(steps):
            candidates, best, step = 0, 0.0, min(t, rate.shape[1] - 1)
            for j in range(states):
                candidates += known[c, t, j]
                best = max(best, emission[c, t, j] * known[c, t, j])
            if was != (candidates, step, gaps[c, t]):  # the logarithms cost the most
                rivals = _RIVALS if is_open[c] else min(max(candidates - 1, 1), _RIVALS)
                if was[0] != candidates:
                    to_other = np.log(_UNREPORTED * (rivals + 1) / max(candidates, rivals + 1))
                was = candidates, step, gaps[c, t]
                gain = np.log(rivals * accuracy[c, step] / (1 - accuracy[c, step]))
                # However loud an interval is, it may be misled.
                most = np.log(rivals * (1 - _MISLED) / _MISLED)
                to_reported = np.log(rate[c, step] * gaps[c, t] / (rivals + 1))
            excess = max(gain * best - most, 0.0)
            for j in range(states):
                sound = gain * emission[c, t, j]
                doubted = max(sound - excess, 0.0) if sound > 0 else max(sound, -most)
                emission[c, t, j] = undoubted * sound + (1 - undoubted) * doubted
                entry[c, t, j] = to_reported + (0.0 if sound > 0 and known[c, t, j] else to_other)
                if hindsight and not known[c, t, j]:
                    emission[c, t, j] -= _UNSOUGHT
