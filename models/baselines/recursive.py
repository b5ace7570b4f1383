"""Recursive forms of the social-sensing EM, which carry each source's rates between intervals.

Only the sources that speak in an interval are read or updated in it: the silence of an account
that is away says nothing, and so the cost stays linear in the reports.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from ...data.arrays import Floats, Ints
from ..method import Method, Truths
from ..observations import Observations
from ..rounds import Convergence, iterate
from .social_em import Echoes, chance, exclusive, parents
from .streaming import IntervalObservations, windows


def _own_rates(window: IntervalObservations) -> Floats:
    """Where EM starts: a source gives true facts at its own rate, and false ones at half of it."""
    return np.outer([1.0, 0.5], window.facts.activity / (len(window.facts) + 1))


def _truths(observations: Observations, found: list[tuple[IntervalObservations, Floats]]) -> Truths:
    cells = len(observations.cell_object)
    truths = Truths(values=np.zeros(cells, np.int64), probabilities=np.zeros(cells))
    for window, logits in found:
        best = window.facts.best(logits)
        truths.values[window.cells] = window.facts.value[best]
        truths.probabilities[window.cells] = exclusive(window.facts, logits)[best]
    return truths


@dataclass(kw_only=True)
class RecursiveEM(Method):
    """After Wang, Abdelzaher, Kaplan and Aggarwal, ICDCS 2013: one scoring step per interval.

    A source's k-th interval moves its rates by 1/k, but never by less than `least_step`.
    """

    least_step: float = 0.1
    grid: ClassVar = {"least_step": (0.0, 0.1, 0.5)}
    causal = True

    def estimate(self, observations: Observations) -> Truths:
        # Rates are kept as multiples of the source's own, which changes between intervals.
        lift, turns = np.ones((2, observations.n_sources)), np.ones(observations.n_sources)
        found = []
        for window in windows(observations):
            who, own = window.sources, _own_rates(window)
            echoes = Echoes(window.facts, np.full(len(who), -1))
            rates = np.clip(lift[:, who] * own, 1e-12, 0.99)
            logits = echoes.evidence(*rates)
            turns[who] += 1
            step = np.maximum(1 / turns[who], self.least_step)
            for side, belief in enumerate((chance(expit(logits)), chance(expit(-logits)))):
                given, chances = echoes.counts(belief)
                lift[side, who] = (rates[side] + step * (given / chances - rates[side])) / own[side]
            found.append((window, logits))
        return _truths(observations, found)


@dataclass(kw_only=True)
class RecursiveMAP(Method):
    """After Yao et al., IPSN 2016: EM in each interval, whose counts are the next one's prior.

    A source has four rates: for true and false facts, that its parent has or has not given.
    Counts fade by `decay` with each interval in which the source speaks.
    """

    decay: float = 0.9
    max_iter: int = 20
    tol: float = 1e-4
    grid: ClassVar = {"decay": (0.5, 0.9, 1.0)}
    causal = True

    def estimate(self, observations: Observations) -> Truths:
        parent = parents(observations)
        # Facts given and chances to give one, by echoed or not, true or false, and source.
        record = np.zeros((2, 2, 2, observations.n_sources))
        found, endings = [], []
        for window in windows(observations):
            past = self.decay * record[..., window.sources]
            logits, counts, rounds = self._fit_window(window, parent, past)
            record[..., window.sources] = past + counts
            found.append((window, logits))
            endings.append(rounds)
        truths = _truths(observations, found)
        truths.convergence = max(endings, key=lambda rounds: (not rounds.converged, rounds.rounds))
        return truths

    def _fit_window(
        self, window: IntervalObservations, parent: Ints, past: Floats
    ) -> tuple[Floats, Floats, Convergence]:
        who, size = window.sources, len(window.facts)
        place = np.searchsorted(who, parent[who]).clip(max=len(who) - 1)
        echoes = Echoes(window.facts, np.where(who[place] == parent[who], place, -1))
        own = _own_rates(window)
        # An echo starts out as likely for a false fact as for a true one.
        start = np.stack([own, own[[0, 0]]])
        counts, logits = np.zeros_like(past), np.zeros(size)

        def step(belief: Floats) -> Floats:
            nonlocal counts, logits
            given, chances = past + counts
            alone, echoed = chance((given + size * start) / (chances + size))
            logits = echoes.evidence(*alone) + echoes.evidence(*echoed, echoed=True)
            belief = expit(logits := logits + logit((belief.sum() + 1) / (size + 2)))
            expected = [
                [echoes.counts(side, echoed=kind) for side in (belief, 1 - belief)]
                for kind in (False, True)
            ]
            counts = np.moveaxis(np.array(expected), 2, 0)
            return belief

        _, rounds = iterate(step, np.full(size, 0.5), max_iter=self.max_iter, tol=self.tol)
        return logits, counts, rounds
