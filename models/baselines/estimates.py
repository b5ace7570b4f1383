"""2-Estimates: Galland, Abiteboul, Marian and Senellart, WSDM 2010."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data.arrays import Floats
from ..facts import ratio
from ..method import Beliefs, IterativeMethod
from ..observations import Observations
from ..rounds import iterate


@dataclass(kw_only=True)
class TwoEstimates(IterativeMethod):
    """A vote for one value is a vote against its rivals, and each source has one error rate.

    Each round's scores are a blend: `blend` of them stretched over 0 to 1, the rest rounded.
    """

    blend: float = 0.5
    grid: ClassVar = {"blend": (0.25, 0.5, 0.75)}

    def _rescale(self, scores: Floats) -> Floats:
        stretched = ratio(scores - scores.min(), float(np.ptp(scores)), scores)
        return self.blend * stretched + (1 - self.blend) * (scores >= 0.5)

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        voters = facts.cell_total(facts.votes)
        ballots = facts.credit(facts.choices[facts.cell])
        error: Floats = np.zeros(facts.n_sources)

        def step(_: Floats) -> Floats:
            nonlocal error
            errors_for = facts.support(error)
            errors_against = facts.cell_total(errors_for) - errors_for
            belief = self._rescale((facts.votes - errors_for + errors_against) / voters)
            missed = facts.credit(1 - 2 * belief + facts.cell_total(belief))
            error = self._rescale(ratio(missed, ballots, error))
            return belief

        belief, rounds = iterate(step, facts.vote_shares, max_iter=self.max_iter, tol=self.tol)
        contested = facts.choices[facts.cell] > 1
        return Beliefs(belief, 1 - error, rounds, np.where(contested, facts.shares(belief), belief))
