"""Methods that weigh a source by its loss against the current truths, then vote or average.

CRH: Li et al., SIGMOD 2014. CATD: Li et al., PVLDB 8(4), 2014. ETCIBoot: Xiao et al., KDD 2016.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import gammaincinv

from ...data.arrays import Floats
from ..facts import Facts, ratio
from ..method import Beliefs, IterativeMethod, scaled
from ..observations import Observations
from ..rounds import iterate


@dataclass(kw_only=True)
class CRH(IterativeMethod):
    """A source's weight is minus the logarithm of its share of all loss.

    `smoothing` is added to each loss. On sparse data most losses are 0, so it sets the result.
    """

    smoothing: float = 1e-5

    def _weights(self, facts: Facts, loss: Floats) -> Floats:
        return -np.log(loss / loss.sum())

    def _shares(self, facts: Facts, weights: Floats) -> Floats:
        return facts.shares(facts.support(weights))

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        number = None if observations.numbers is None else observations.numbers[facts.value]
        weights: Floats = np.ones(facts.n_sources)
        if number is not None:
            mean = facts.cell_total(facts.vote_shares * number)
            spread = np.sqrt(facts.cell_total(facts.vote_shares * (number - mean) ** 2))

        def losses(shares: Floats) -> Floats:
            if number is None:
                return 1.0 - np.bincount(facts.best(shares), minlength=len(facts))
            return ratio((number - facts.cell_total(shares * number)) ** 2, spread)

        def step(shares: Floats) -> Floats:
            nonlocal weights
            weights = self._weights(facts, facts.credit(losses(shares)) + self.smoothing)
            return self._shares(facts, weights)

        start = facts.vote_shares if number is None else medians(facts, number)
        shares, rounds = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        if number is None:
            return Beliefs(shares, scaled(weights), rounds)
        return Beliefs(
            -losses(shares), scaled(weights), rounds, shares, facts.by_cell(shares * number)
        )


def medians(facts: Facts, number: Floats) -> Floats:
    """Shares that put each cell wholly on its median."""
    order = np.lexsort((number, facts.cell))
    voters = facts.by_cell(facts.votes)
    middle = np.searchsorted(np.cumsum(facts.votes[order]), np.cumsum(voters) - voters / 2)
    return np.bincount(order[middle], minlength=len(facts)).astype(float)


@dataclass(kw_only=True)
class CATD(CRH):
    """A source's weight is the lower end of a confidence interval for its precision."""

    smoothing: float = 1e-9
    significance: float = 0.05  # of that interval, the paper's alpha
    grid: ClassVar = {"smoothing": (1e-9, 0.1, 0.5)}

    def _weights(self, facts: Facts, loss: Floats) -> Floats:
        counts, which = np.unique(facts.activity, return_inverse=True)
        chi_squared = 2 * gammaincinv(counts / 2, self.significance / 2)
        return np.where(counts > 0, chi_squared, 0.0)[which] / loss


@dataclass(kw_only=True)
class ETCIBoot(CATD):
    """CATD's weights, with each cell's estimate averaged over resamples of its claims.

    Every round draws the same resamples, so the rounds can settle.
    """

    smoothing: float = 1e-4
    resamples: int = 20  # in each round
    seed: int = 0
    max_iter: int = 10

    def _shares(self, facts: Facts, weights: Floats) -> Floats:
        random = np.random.default_rng(self.seed)
        voters = np.bincount(facts.claim_cell)
        size, first = voters[facts.claim_cell], (np.cumsum(voters) - voters)[facts.claim_cell]
        weight = weights[facts.source]
        total = np.zeros(len(facts))
        for _ in range(self.resamples):
            drawn = first + (random.random(len(size)) * size).astype(np.int64)
            total += facts.shares(np.bincount(facts.fact[drawn], weight[drawn], len(facts)))
        return total / self.resamples


@dataclass(kw_only=True)
class SoftCRH(IterativeMethod):
    """CRH with squared loss against beliefs, as the `truthdiscovery` package has it."""

    smoothing: float = 1e-5

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        weights: Floats = np.ones(facts.n_sources)

        def step(belief: Floats) -> Floats:
            nonlocal weights
            loss = self.smoothing + facts.credit(1 - 2 * belief + facts.cell_total(belief**2))
            weights = self.smoothing - np.log(loss / loss.sum())
            return facts.support(weights) / weights.sum()

        start = facts.votes / facts.n_sources
        belief, rounds = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        return Beliefs(belief, weights, rounds)
