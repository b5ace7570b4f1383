"""The default for tables with time: CA-DTD where values last, and each interval alone elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from .baselines.markov import TableWeightedCADTD
from .copy_aware import CopyAware
from .method import Truths
from .observations import Observations


@dataclass(kw_only=True)
class CopyAwareCADTD(TableWeightedCADTD):
    """Each interval is first resolved alone. An object is then decoded over time, with copiers
    counted once, if its value lasted through at least half of its steps or if more is known of it.

    Where values seldom last, the neighbouring intervals only lend weight to the stale sources.
    """

    def estimate(self, observations: Observations) -> Truths:
        alone = CopyAware()
        truths = alone.estimate(observations)
        self.claim_weights_ = alone.claim_weights_
        facts, owner = observations.facts, observations.cell_object
        steps = np.flatnonzero(owner[1:] == owner[:-1])
        lasted = truths.values[steps] == truths.values[steps + 1]
        size = int(owner[-1]) + 1
        followed = np.bincount(owner[steps], 2.0 * lasted - 1, size) >= 0
        followed &= (np.bincount(owner) > 1) & (observations.numbers is None)
        followed[[code for code in self.known.domains if code < size]] = True
        followed[observations.object[np.isin(observations.source, self.known.complementary)]] = True
        cells = followed[owner]
        if not cells.any():
            return truths

        last_words = replace(observations.take(facts.row), weight=alone.claim_weights_)
        decoded = super().estimate(last_words.take(cells[facts.claim_cell]))
        truths.values[cells], truths.probabilities[cells] = decoded.values, decoded.probabilities
        if truths.numbers is not None and observations.numbers is not None:
            truths.numbers[cells] = observations.numbers[decoded.values]
        if not decoded.convergence.converged:
            truths.convergence = decoded.convergence
        return truths
