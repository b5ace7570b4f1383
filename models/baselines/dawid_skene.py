"""Dawid and Skene, Applied Statistics 28(1), 1979: a confusion matrix for each source."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ...data.arrays import Floats
from ..facts import Facts, pair_codes, ratio
from ..method import Beliefs, IterativeMethod
from ..observations import Observations
from ..rounds import iterate

# With more values than this, matrices would be mostly empty and no longer linear in the rows.
MOST_CLASSES = 32
_FLOOR = 1e-10  # keeps the logarithms finite


@dataclass(kw_only=True)
class DawidSkene(IterativeMethod):
    """EM from the vote. Above 32 distinct values, a source's errors share one rate."""

    max_iter: int = 100
    tol: float = 1e-5

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        values, label = np.unique(facts.value, return_inverse=True)
        if len(values) > MOST_CLASSES:
            return one_rate_em(facts, self)
        answer, speaker, _ = pair_codes(facts.source, label[facts.fact])
        heard = csr_array((np.ones(len(answer)), (facts.claim_cell, answer)))

        def step(posterior: Floats) -> Floats:
            logs = np.empty_like(posterior)
            for truth, chance in enumerate(posterior):
                counts = np.maximum(chance @ heard, _FLOOR)
                confusion = counts / np.bincount(speaker, counts)[speaker]
                logs[truth] = heard @ np.log(confusion) + np.log(max(chance.mean(), _FLOOR))
            odds = np.exp(logs - logs.max(axis=0))
            return odds / odds.sum(axis=0)

        start = np.zeros((len(values), facts.n_cells))
        start[label, facts.cell] = facts.vote_shares
        posterior, rounds = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        belief = posterior[label, facts.cell]
        return Beliefs(belief, ratio(facts.credit(belief), facts.activity, 0.5), rounds, belief)


def one_rate_em(facts: Facts, method: IterativeMethod) -> Beliefs:
    """EM in which a source is right at one rate, and otherwise gives any of the cell's rivals."""
    rivals = np.maximum(facts.choices - 1, 1)[facts.cell]

    def accuracy(belief: Floats) -> Floats:
        return ratio(facts.credit(belief), facts.activity, 0.5).clip(_FLOOR, 1 - _FLOOR)

    def step(belief: Floats) -> Floats:
        right = accuracy(belief)
        odds = facts.support(np.log(right / (1 - right)))
        return facts.softmax(odds + facts.votes * np.log(rivals))

    belief, rounds = iterate(step, facts.vote_shares, max_iter=method.max_iter, tol=method.tol)
    return Beliefs(belief, accuracy(belief), rounds)
