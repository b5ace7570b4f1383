"""A hidden Markov model whose emissions are weights of evidence, and whose size is linear.

At each step a variable keeps its value or jumps, mostly to a value that is reported just then.
Each unit of evidence names the true value with some accuracy. Baum-Welch fits both the rate of
jumps and the accuracy: in hindsight from all steps, otherwise from the steps before each one.
"""

from typing import NamedTuple

import numpy as np

from ..data.arrays import Floats, Ints
from .chain import Chains, beliefs
from .lattice import Block

# The priors, and how many steps or units of evidence each is worth.
_RATE, _RATE_WEIGHT = 0.04, 10.0
_ACCURACY, _ACCURACY_WEIGHT = 0.8, 10.0
_ACCURACY_RANGE = 0.6, 0.99  # above a half, so that a state always means its own value
_RIVALS = 4  # wrong reports cluster on about this many values, however many are possible
_UNREPORTED = 0.1  # the share of jumps that may land on any value
_LONGEST_GAP = 12  # a longer silence makes a change no likelier
_UNSOUGHT = 1e-6  # breaks ties against values that nobody has put forward


class Fit(NamedTuple):
    """By variable and step."""

    rate: Floats  # the odds of a jump in one interval
    accuracy: Floats


class Reading(NamedTuple):
    """A block's estimates, by variable and step, and the belief in each of its cells."""

    value: Ints
    probability: Floats
    cell_belief: Floats


def first_fit(block: Block) -> Fit:
    return Fit(np.full((block.shape[0], 1), _RATE), np.full((block.shape[0], 1), _ACCURACY))


def update(
    block: Block, evidence: Floats, fit: Fit, *, hindsight: bool, discount: bool
) -> tuple[Fit, Floats]:
    """One round of Baum-Welch: the next fit, and the belief in each cell under this one."""
    chains = _chains(block, evidence, fit, hindsight, discount)
    belief, jumps = beliefs(chains, hindsight=hindsight)
    cell_belief = belief.ravel()[block.places]
    step, gaps, support = block.places // block.shape[2], _gaps(block), np.maximum(evidence, 0)

    def total(by_step: Floats) -> Floats:
        running = np.cumsum(by_step.reshape(gaps.shape) * block.steps, axis=1)
        return running[:, -1:] if hindsight else np.pad(running[:, :-1], ((0, 0), (1, 0)))

    rate = (total(jumps) + _RATE * _RATE_WEIGHT) / (
        total(gaps / (1 + fit.rate * gaps)) + _RATE_WEIGHT
    )
    # Evidence for a value that is not yet a candidate is left out, as it would have been then.
    support = support * chains.known.ravel()[block.places]
    right, given = (
        total(np.bincount(step, w, gaps.size)) for w in (support * cell_belief, support)
    )
    accuracy = (right + _ACCURACY * _ACCURACY_WEIGHT) / (given + _ACCURACY_WEIGHT)
    return Fit(rate, accuracy.clip(*_ACCURACY_RANGE)), cell_belief


def read(block: Block, evidence: Floats, fit: Fit, *, hindsight: bool, discount: bool) -> Reading:
    return reading_of(block, _chains(block, evidence, fit, hindsight, discount), hindsight)


def reading_of(block: Block, chains: Chains, hindsight: bool) -> Reading:
    belief, _ = beliefs(chains, hindsight=hindsight)
    states = block.decode(chains, hindsight=hindsight)
    probability = np.take_along_axis(belief, states[:, :, None], 2)[:, :, 0]
    return Reading(block.codes(states), probability, belief.ravel()[block.places])


def _gaps(block: Block) -> Floats:
    return np.diff(block.times, prepend=block.times[:, :1]).clip(1, _LONGEST_GAP).astype(float)


def _chains(block: Block, evidence: Floats, fit: Fit, hindsight: bool, discount: bool) -> Chains:
    emission, known = block.spread(evidence), block.known()
    candidates = np.maximum(known.sum(2), 1)
    reported = (emission > 0) & known
    odds = fit.rate * _gaps(block)
    anywhere = _UNREPORTED / candidates
    there = anywhere + (1 - _UNREPORTED) / np.maximum(reported.sum(2), 1)
    entry = np.where(reported, np.log(odds * there)[..., None], np.log(odds * anywhere)[..., None])

    rivals = np.where(block.born[:, :1] == 0, _RIVALS, np.clip(candidates - 1, 1, _RIVALS))
    emission *= np.log(rivals * fit.accuracy / (1 - fit.accuracy))[..., None]
    if hindsight:
        np.subtract(emission, _UNSOUGHT, out=emission, where=~known)
        known[:] = True
    start, moves = np.zeros(block.values.shape), np.empty((block.shape[0], 0, 0))
    chains = Chains(block.lengths, start, emission, entry, moves, known, 0.0, False)
    return block.constrain(chains, discount=discount)
