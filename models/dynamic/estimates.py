"""The two steps that a round takes on each block: fitting its chains, and decoding them."""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from . import jumps, news
from .block import VariableBlock
from .chain import Chains, beliefs

_SAME = 1e-6  # beliefs as near as this are tied


class BlockEstimates(NamedTuple):
    """A block's estimates, by variable and step, and the belief in each of its cells."""

    value: Ints
    probability: Floats
    tied: Bools
    cell_belief: Floats


def update(
    block: VariableBlock, evidence: Floats, fit: jumps.Fit, hindsight: bool
) -> tuple[jumps.Fit, Floats]:
    """One round of Baum-Welch: the next fit, and the belief in each cell under this one."""
    belief, jumped = beliefs(_chains(block, evidence, fit, hindsight), hindsight=hindsight)
    cell_belief = belief.ravel()[block.places]
    if not block.follows_news:  # posts are too few and too alike to fit a rate on
        fit = jumps.refit(block, evidence, fit, cell_belief, jumped, hindsight=hindsight)
    return fit, cell_belief


def estimate(
    block: VariableBlock, evidence: Floats, fit: jumps.Fit, hindsight: bool
) -> BlockEstimates:
    return decoded(block, _chains(block, evidence, fit, hindsight), hindsight=hindsight)


def decoded(block: VariableBlock, chains: Chains, *, hindsight: bool) -> BlockEstimates:
    """Algorithm 1, and the probability of each value on its path."""
    belief, _ = beliefs(chains, hindsight=hindsight)
    states = block.decode(chains, hindsight=hindsight)
    if hindsight and block.ordered:  # no report so far fits the order, so all of them were noise
        states[belief[:, :, 0] > 0.5] = 0
    probability = np.take_along_axis(belief, states[:, :, None], 2)[:, :, 0]
    tied = np.zeros(states.shape, bool)
    if hindsight:
        open_ = probability < 0.5 + _SAME
        tied[open_] = (np.abs(belief[open_][:, 1:] - probability[open_, None]) < _SAME).sum(1) > 1
    if block.follows_news:
        probability = probability * news.reading_accuracy(block, states, hindsight=hindsight)
    return BlockEstimates(block.codes(states), probability, tied, belief.ravel()[block.places])


def _chains(block: VariableBlock, evidence: Floats, fit: jumps.Fit, hindsight: bool) -> Chains:
    if block.follows_news:
        chains = news.chains(block, evidence, hindsight=hindsight)
    else:
        chains = jumps.chains(block, evidence, fit, hindsight=hindsight)
    return block.constrain(chains, discount=block.weighted)
