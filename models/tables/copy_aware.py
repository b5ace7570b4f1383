"""The default for tables: EM over truths and source accuracies, counting copiers once.

>>> from truthsift.models.observations import Observations
>>> table = Observations(source=[0, 1, 2], object=[0, 0, 0], value=[1, 1, 0])
>>> CopyAware().fit_predict(table).tolist()
[1]
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from ...data.arrays import Bools, Floats
from ..baselines.dawid_skene import MOST_CLASSES
from ..baselines.losses import medians
from ..facts import Facts, pair_codes, ratio
from ..method import Beliefs, IterativeMethod, scaled
from ..observations import Observations
from ..rounds import Convergence, iterate
from .copying import independence

Update = Callable[[Floats], Floats]

# A source starts as if it had been right this often in this many claims, or so many for each label.
_PRIOR_ACCURACY, _PRIOR_CLAIMS = 0.7, 2.0
# Values are labels, such as "spam", once each could be the answer for this many cells.
_CELLS_PER_LABEL = 10
# A wrong value is given in proportion to its support to this power: 0 is at random.
_LURE_OF_SUPPORT = 1 / 3
_DEGREES_OF_FREEDOM = 4  # heavy tails, so that one wild measurement cannot drag the mean


@dataclass(kw_only=True)
class CopyAware(IterativeMethod):
    """Each claim counts by its independence, times its weight if it has one.

    How a source errs depends on the kind of value. Among a few labels it has a confusion matrix.
    Among open values it has one accuracy. On measurements it has a variance.
    """

    max_iter: int = 100
    tol: float = 1e-3

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        weight = independence(facts)
        # Where no independent source also speaks, being believed says nothing of a source.
        checked = np.bincount(facts.claim_cell, weight) > 1.5
        if observations.weight is not None:
            weight = weight * observations.weight[facts.row]
        self.claim_weights_ = weight
        if observations.numbers is not None:
            return self._measure(facts, weight, observations.numbers[facts.value])
        labels = np.count_nonzero(np.bincount(facts.value))
        recur = 1 < labels <= min(MOST_CLASSES, facts.n_cells / _CELLS_PER_LABEL)
        start = facts.shares(facts.by_fact(weight))
        accuracy = _record(facts, checked)
        if recur:
            belief, rounds = self._iterate(_label_step(facts, weight, checked), start)
            return Beliefs(belief, accuracy(belief), rounds, belief)
        log_odds = _open_log_odds(facts, weight, accuracy)
        belief, rounds = self._iterate(lambda belief: facts.softmax(log_odds(belief)), start)
        # That every source is wrong lowers a probability. In the rounds it would feed on itself.
        someone_right = expit(np.logaddexp.reduceat(log_odds(belief), facts.starts))
        return Beliefs(belief, accuracy(belief), rounds, belief * someone_right[facts.cell])

    def _iterate(self, step: Update, start: Floats) -> tuple[Floats, Convergence]:
        return iterate(step, start, max_iter=self.max_iter, tol=self.tol)

    def _measure(self, facts: Facts, weight: Floats, number: Floats) -> Beliefs:
        """Student-t errors, in units of each cell's median distance from its median."""
        start = medians(facts, number)
        offset: Floats = number - facts.cell_total(start * number)
        gap = np.abs(offset)
        usual = facts.cell_total(medians(facts, gap) * gap)
        offset = ratio(
            offset, np.where(usual > 0, usual, facts.cell_total(facts.vote_shares * gap))
        )
        contested = (facts.choices > 1)[facts.claim_cell]
        claims = facts.by_source(contested)
        variance: Floats = np.ones(facts.n_sources)

        def step(shares: Floats) -> Floats:
            nonlocal variance
            # Without the estimate's own variance, the source nearest to it would take it over.
            precision = weight / variance[facts.source]
            doubt = contested / np.bincount(facts.claim_cell, precision)[facts.claim_cell]
            error = ((offset - facts.cell_total(shares * offset)) ** 2)[facts.fact] + doubt
            typical = (_DEGREES_OF_FREEDOM + 1) / (
                _DEGREES_OF_FREEDOM + error / variance[facts.source]
            )
            variance = (facts.by_source(typical * error) + _PRIOR_CLAIMS) / (claims + _PRIOR_CLAIMS)
            return facts.shares(facts.by_fact(typical * precision))

        shares, rounds = self._iterate(step, start)
        distance = np.abs(offset - facts.cell_total(shares * offset))
        means = facts.by_cell(shares * number)
        return Beliefs(-distance, scaled(1 / variance), rounds, shares, means)


def _record(facts: Facts, checked: Bools) -> Update:
    """From beliefs to each source's accuracy, over the cells that are `checked`."""
    counted = checked[facts.cell].astype(float)
    claims = facts.credit(counted) + _PRIOR_CLAIMS
    return lambda belief: (
        (facts.credit(belief * counted) + _PRIOR_ACCURACY * _PRIOR_CLAIMS) / claims
    )


def _open_log_odds(facts: Facts, weight: Floats, accuracy: Update) -> Update:
    """Each fact's log odds against every source of its cell being wrong."""
    support = facts.by_fact(weight)
    lure = support**_LURE_OF_SUPPORT
    lures, others = facts.cell_total(lure), facts.cell_total(support) - support
    rivals = np.where(facts.choices[facts.cell] > 1, lures - lure, 1.0)
    base = others * np.log(lures / rivals) - support * np.log(lure / lures)
    agreeing, wrong = (count * np.maximum(count - 1, 0) for count in (support, others))
    offered = wrong * (facts.choices[facts.cell] - 1)

    def log_odds(belief: Floats) -> Floats:
        # If pairs of wrong claims seldom agree, there are more ways to err than a cell shows.
        pairs = (belief * wrong).sum() + 1
        ways = pairs / (((1 - belief) * agreeing).sum() + 1)
        shown = ((belief * offered).sum() + 1) / pairs
        odds = logit(accuracy(belief)) + np.log(max(ways / shown, 1.0))
        return base + facts.by_fact(weight * odds[facts.source])

    return log_odds


def _label_step(facts: Facts, weight: Floats, checked: Bools) -> Update:
    """Dawid and Skene's step, with each matrix drawn towards its source's overall accuracy."""
    labels, label = np.unique(facts.value, return_inverse=True)
    answer, speaker, said = pair_codes(facts.source, label[facts.fact])
    heard = csr_array((checked[facts.claim_cell].astype(float), (facts.claim_cell, answer)))
    weighed = csr_array((weight, (facts.claim_cell, answer)))
    prior, record = _PRIOR_CLAIMS * len(labels), _record(facts, checked)
    posterior = np.zeros((len(labels), facts.n_cells))

    def step(belief: Floats) -> Floats:
        posterior[label, facts.cell] = belief
        accuracy = record(belief)[speaker]
        for truth, chance in enumerate(posterior):
            counts = chance @ heard
            expected = np.where(said == truth, accuracy, (1 - accuracy) / (len(labels) - 1))
            confusion = (counts + prior * expected) / (
                np.bincount(speaker, counts)[speaker] + prior
            )
            posterior[truth] = weighed @ np.log(confusion) + np.log(chance.sum(where=checked) + 1)
        np.exp(posterior - posterior.max(axis=0), out=posterior)
        np.divide(posterior, posterior.sum(axis=0), out=posterior)
        return posterior[label, facts.cell]

    return step
