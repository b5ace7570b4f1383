"""The vote, and the link-analysis methods of Pasternack and Roth (COLING 2010).

>>> from truthsift.models.observations import Observations
>>> Sums().fit_predict(Observations(source=[0, 1, 2], object=[0, 0, 0], value=[1, 1, 0])).tolist()
[1]
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data.arrays import Floats
from ..facts import Facts, ratio
from ..method import Beliefs, IterativeMethod, StaticMethod, scaled
from ..observations import Observations
from ..rounds import iterate


@dataclass(kw_only=True)
class Vote(StaticMethod):
    """Each source counts once."""

    def weigh(self, observations: Observations) -> Beliefs:
        return Beliefs(observations.facts.vote_shares)


@dataclass(kw_only=True)
class Sums(IterativeMethod):
    """Hubs and authorities: trust is the sum of a source's beliefs, and belief that of trusts."""

    def _start(self, facts: Facts) -> Floats:
        return np.full(len(facts), 0.5)

    def _trust(self, facts: Facts, belief: Floats, trust: Floats) -> Floats:
        return facts.credit(belief)

    def _belief(self, facts: Facts, trust: Floats) -> Floats:
        return facts.support(trust)

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        trust: Floats = np.ones(facts.n_sources)

        def step(belief: Floats) -> Floats:
            nonlocal trust
            trust = scaled(self._trust(facts, belief, trust))
            return scaled(self._belief(facts, trust))

        belief, rounds = iterate(step, self._start(facts), max_iter=self.max_iter, tol=self.tol)
        return Beliefs(belief, trust, rounds)


@dataclass(kw_only=True)
class AverageLog(Sums):
    """Trust is a source's mean belief times the logarithm of its number of claims."""

    def _trust(self, facts: Facts, belief: Floats, trust: Floats) -> Floats:
        claims = np.maximum(facts.activity, 1)
        return np.log(claims) / claims * facts.credit(belief)


@dataclass(kw_only=True)
class Investment(Sums):
    """Sources spread their trust over their facts, and are repaid in proportion."""

    growth: float = 1.2  # the power to which a fact's investment is raised
    grid: ClassVar = {"growth": (1.0, 1.2, 1.4)}

    def _start(self, facts: Facts) -> Floats:
        return facts.vote_shares

    def _trust(self, facts: Facts, belief: Floats, trust: Floats) -> Floats:
        stake = ratio(trust, facts.activity)
        owned = ratio(stake[facts.source], facts.support(stake)[facts.fact])
        return facts.by_source(owned * belief[facts.fact])

    def _belief(self, facts: Facts, trust: Floats) -> Floats:
        return facts.support(ratio(trust, facts.activity)) ** self.growth


@dataclass(kw_only=True)
class PooledInvestment(Investment):
    """Investment in which rival facts share what was invested in their cell."""

    growth: float = 1.4

    def _start(self, facts: Facts) -> Floats:
        return 1 / facts.choices[facts.cell]

    def _belief(self, facts: Facts, trust: Floats) -> Floats:
        invested = facts.support(ratio(trust, facts.activity))
        return invested * facts.shares(invested**self.growth)
