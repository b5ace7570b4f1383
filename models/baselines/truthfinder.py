"""TruthFinder: Yin, Han and Yu, TKDE 20(6), 2008."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from ...data.arrays import Floats
from ..facts import ratio
from ..method import Beliefs, IterativeMethod
from ..observations import Observations
from ..rounds import iterate

# Many supporters round a belief, and then a trust, to exactly 1, whose score is infinite.
_MOST_TRUST = 1 - 1e-15


@dataclass(kw_only=True)
class TruthFinder(IterativeMethod):
    """A fact is wrong only if all its sources are; rivals count against it by `exclusion`."""

    initial_trust: float = 0.9  # of every source
    damping: float = 0.3  # the paper's gamma, which allows for sources that are not independent
    exclusion: float = 0.5
    grid: ClassVar = {"damping": (0.1, 0.3), "exclusion": (0.0, 0.5, 1.0)}

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        trust: Floats = np.full(facts.n_sources, self.initial_trust)
        logits: Floats = np.zeros(len(facts))

        def step(_: Floats) -> Floats:
            nonlocal trust, logits
            score = facts.support(-np.log(1 - np.minimum(trust, _MOST_TRUST)))
            logits = self.damping * (score - self.exclusion * (facts.cell_total(score) - score))
            belief = expit(logits)
            trust = ratio(facts.credit(belief), facts.activity, self.initial_trust)
            return belief

        belief, rounds = iterate(step, expit(logits), max_iter=self.max_iter, tol=self.tol)
        # Two rivals can both round to 1, so they are compared by their logits.
        contested = facts.choices[facts.cell] > 1
        return Beliefs(logits, trust, rounds, np.where(contested, facts.softmax(logits), belief))
