"""A hidden Markov model that observes weights of evidence, at a cost linear in the values.

At each step a variable keeps its value or jumps to another. Each unit of evidence names the true
value with some accuracy, unless a false story has taken in the whole interval. Baum-Welch fits the
rate of jumps, the accuracy and the share of misled intervals: in hindsight from all steps,
otherwise from the steps before each one.
"""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Array, Floats, Ints
from .chain import Chains, beliefs
from .lattice import Block

# The priors, and how many steps or units of evidence each is worth.
_RATE, _RATE_WEIGHT = 0.02, 10.0
_ACCURACY, _ACCURACY_WEIGHT = 0.8, 10.0
_MISLED, _MISLED_WEIGHT = 0.03, 30.0
_ACCURACY_RANGE = 0.6, 0.99  # above a half, so that a state always means its own value
_MISLED_RANGE = 1e-4, 0.3
_ESTABLISHED, _BORNE_OUT = 8.0, 3.0  # units of evidence for a value
_STRAY = 0.5  # the most that an interval is doubted for not being borne out
_RIVALS = 32  # the wrong values that are in play at once, however many are possible
_UNREPORTED = 0.1  # a jump is this much rarer to a value that nobody is reporting
_LONGEST_GAP = 12  # a longer silence makes a change no likelier
_UNSOUGHT = 1e-6  # breaks ties against values that nobody has put forward
# The share of the evidence that escapes the doubt of a false story. Without hindsight there is no
# waiting to see whether a story lasts, so its weight must count for more.
_UNDOUBTED, _UNDOUBTED_THEN = 0.03, 0.2


class Fit(NamedTuple):
    """By variable and, without hindsight, by step."""

    rate: Floats  # the odds of a jump in one interval
    accuracy: Floats
    misled: Floats


class Reading(NamedTuple):
    """A block's estimates, by variable and step, and the belief in each of its cells."""

    value: Ints
    probability: Floats
    cell_belief: Floats


def first_fit(block: Block) -> Fit:
    return Fit(*(np.full((block.shape[0], 1), prior) for prior in (_RATE, _ACCURACY, _MISLED)))


def update(
    block: Block, evidence: Floats, fit: Fit, *, hindsight: bool, weighted: bool
) -> tuple[Fit, Floats]:
    """One round of Baum-Welch: the next fit, and the belief in each cell under this one."""
    model = _Model(block, evidence, fit, hindsight, weighted)
    belief, jumps = beliefs(model.chains(), hindsight=hindsight)
    cell_belief = belief.ravel()[block.places]

    def by_step(of_cells: Floats) -> Array:
        return np.bincount(model.step, of_cells, jumps.size).reshape(jumps.shape)

    def share(part: Floats, whole: Array, prior: float, weight: float) -> Floats:
        sums = np.cumsum(np.array([part, whole]) * block.steps, axis=2)
        sums = sums[:, :, -1:] if hindsight else np.pad(sums[:, :, :-1], ((0, 0), (0, 0), (1, 0)))
        return (sums[0] + prior * weight) / (sums[1] + weight)

    # Evidence for a value that is not yet a candidate is left out, as it would have been then.
    support = np.maximum(evidence, 0) * model.known.ravel()[block.places]
    given, right = by_step(support), by_step(support * cell_belief)
    sound = np.exp(-model.floor) + by_step(model.gain_in_soundness() * cell_belief)
    return Fit(
        share(jumps, model.gaps / (1 + fit.rate * model.gaps), _RATE, _RATE_WEIGHT),
        share(right, given, _ACCURACY, _ACCURACY_WEIGHT).clip(*_ACCURACY_RANGE),
        share((1 - sound) * (given > 0), given > 0, _MISLED, _MISLED_WEIGHT).clip(*_MISLED_RANGE),
    ), cell_belief


def read(block: Block, evidence: Floats, fit: Fit, *, hindsight: bool, weighted: bool) -> Reading:
    return reading_of(block, _Model(block, evidence, fit, hindsight, weighted).chains(), hindsight)


def reading_of(block: Block, chains: Chains, hindsight: bool) -> Reading:
    belief, _ = beliefs(chains, hindsight=hindsight)
    states = block.decode(chains, hindsight=hindsight)
    if hindsight and block.ordered:  # no report so far fits the order, so all of them were noise
        states[belief[:, :, 0] > 0.5] = 0
    probability = np.take_along_axis(belief, states[:, :, None], 2)[:, :, 0]
    return Reading(block.codes(states), probability, belief.ravel()[block.places])


def _stray_share(support: Floats) -> Floats:
    """By step, the doubt of a leading value that is hardly repeated, once one is established."""
    so_far = np.cumsum(support, axis=1)
    leader = support.argmax(2)[:, :, None]
    own, until, in_all = (
        np.take_along_axis(units, leader, 2)[:, :, 0] for units in (support, so_far, so_far[:, -1:])
    )
    doubted = (own > 0) & (so_far.max(2) >= _ESTABLISHED)
    return np.minimum(1 - (in_all - until + own) / _BORNE_OUT, _STRAY) * doubted


class _Model:
    """A block's chains under one fit. Unless `weighted`, the evidence is the paper's one symbol."""

    def __init__(
        self, block: Block, evidence: Floats, fit: Fit, hindsight: bool, weighted: bool
    ) -> None:
        self._block, self._fit, self._hindsight, self._weighted = block, fit, hindsight, weighted
        self.known, self.step = block.known(), block.places // block.shape[2]
        self.gaps = np.diff(block.times, prepend=block.times[:, :1]).clip(1, _LONGEST_GAP)
        self._candidates = self.known.sum(2)
        self._rivals = np.where(
            block.open[:, None], _RIVALS, (self._candidates - 1).clip(1, _RIVALS)
        )

        # Log-likelihoods, against a value with no evidence: if the interval is sound, if it is
        # misled into believing its best-supported value, and either way.
        odds = self._rivals * fit.accuracy / (1 - fit.accuracy)
        self._sound = evidence * np.log(odds).ravel()[self.step]
        best = block.spread(self._sound).max(2, where=self.known, initial=0.0)
        share = fit.misled
        if hindsight and weighted:
            share = np.maximum(share, _stray_share(block.spread(np.maximum(evidence, 0))))
        misled = best + np.log(share / (1 - share) / self._rivals)
        self.floor = np.logaddexp(0, misled)
        self._either = np.logaddexp(self._sound, misled.ravel()[self.step])

    def gain_in_soundness(self) -> Floats:
        """How much likelier the interval is sound if a cell's value is true than if another is."""
        return np.exp(self._sound - self._either) - np.exp(-self.floor).ravel()[self.step]

    def chains(self) -> Chains:
        block, known = self._block, self.known
        undoubted = (_UNDOUBTED if self._hindsight else _UNDOUBTED_THEN) if self._weighted else 1
        doubted = self._either - self.floor.ravel()[self.step]
        emission = block.spread(undoubted * self._sound + (1 - undoubted) * doubted)

        odds = self._fit.rate * self.gaps
        to_reported = np.log(odds / (self._rivals + 1))
        to_other = np.log(odds * _UNREPORTED / np.maximum(self._candidates, self._rivals + 1))
        entry = np.where((emission > 0) & known, to_reported[..., None], to_other[..., None])

        start, moves = np.zeros(block.values.shape), np.empty((block.shape[0], 0, 0))
        if self._hindsight:
            if block.ordered:  # a value that is first reported later has to be reached
                start = np.where(known[:, 0], 0.0, to_reported[:, :1])
            np.subtract(emission, _UNSOUGHT, out=emission, where=~known)
            known = np.ones_like(known)
        chains = Chains(block.lengths, start, emission, entry, moves, known, 0.0, False)
        return block.constrain(chains, discount=self._weighted)
