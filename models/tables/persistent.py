"""The default for tables with time: CA-DTD where values last, and each interval alone elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.arrays import Bools, Ints
from ..dynamic.weighted_cadtd import WeightedCADTD
from ..method import Truths
from ..observations import Observations
from .copy_aware import CopyAware

_SURE = 0.99  # an interval as sure as this gains nothing from its neighbours


@dataclass(kw_only=True)
class CopyAwareCADTD(WeightedCADTD):
    """Each interval is first resolved alone. CA-DTD, with copiers counted once, then decides the
    objects that have constraints or a complementary source, and the unsure intervals of those whose
    value lasted through at least half of their steps.

    Where values seldom last, the neighbouring intervals would only lend weight to stale sources.
    """

    def estimate(self, observations: Observations) -> Truths:
        alone = CopyAware()
        truths = alone.estimate(observations)
        self.claim_weights_ = alone.claim_weights_
        facts, owner = observations.facts, observations.cell_object
        chosen = informed = self._informed(observations)[owner]
        if observations.numbers is None:
            unsure = truths.probabilities < _SURE
            chosen = informed | (unsure & _lasting(owner, truths.values)[owner])
        if not chosen.any():
            return truths

        followed = (np.bincount(owner, chosen) > 0)[owner]
        last_words = replace(observations.take(facts.row), weight=self.claim_weights_)
        decoded = super().estimate(last_words.take(followed[facts.claim_cell]))
        chosen[followed] &= informed[followed] | (decoded.values >= 0)
        truths.values[chosen] = decoded.values[chosen[followed]]
        truths.probabilities[chosen] = decoded.probabilities[chosen[followed]]
        if truths.tied is not None and decoded.tied is not None:
            truths.tied[chosen] = decoded.tied[chosen[followed]]
        if truths.numbers is not None and observations.numbers is not None:
            truths.numbers[chosen] = observations.numbers[truths.values[chosen]]
        if not decoded.convergence.converged:
            truths.convergence = decoded.convergence
        return truths

    def _informed(self, observations: Observations) -> Bools:
        from_outlets = np.isin(observations.source, self.known.complementary)
        covered = np.bincount(observations.object, from_outlets) > 0
        return covered | np.isin(np.arange(len(covered)), list(self.known.domains))


def _lasting(owner: Ints, values: Ints) -> Bools:
    steps = np.flatnonzero(owner[1:] == owner[:-1])
    lasted = values[steps] == values[steps + 1]
    intervals = np.bincount(owner)
    return (intervals > 1) & (
        2 * np.bincount(owner[steps], lasted, len(intervals)) >= intervals - 1
    )
