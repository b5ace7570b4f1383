"""Expectation maximisation in which silence is evidence, after Wang, Abdelzaher and colleagues.

The plain model is from IPSN 2012, EM-SD from IPSN 2014 and EM-Conflict from TOSN 10(2), 2014.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from ...data.arrays import Array, Bools, Floats, Ints
from ..facts import Facts, pair_codes, ratio
from ..method import Beliefs, IterativeMethod
from ..observations import Observations
from ..rounds import iterate
from .dawid_skene import one_rate_em


def chance(rates: Array | float) -> Floats:
    """Kept off 0 and 1, whose logarithms the next step would need."""
    return np.clip(rates, 1e-12, 1 - 1e-12)


def exclusive(facts: Facts, logits: Floats) -> Floats:
    """Facts judged one by one, as probabilities of which rivals share at most 1."""
    return np.where(facts.choices[facts.cell] > 1, facts.softmax(logits), expit(logits))


def parents(observations: Observations) -> Ints:
    """The source that each source copies most, or -1. A cycle loses its lowest source's link."""
    size = observations.n_sources
    parent = np.full(size, -1)
    if observations.parent is None:
        return parent
    copied = observations.parent >= 0
    link, child, target = pair_codes(observations.source[copied], observations.parent[copied])
    order = np.lexsort((target, -np.bincount(link), child))
    child, first = np.unique(child[order], return_index=True)
    parent[child] = target[order][first]
    graph = coo_array((np.ones(len(child)), (child, parent[child])), shape=(size, size))
    _, cycle = connected_components(graph, connection="strong")
    _, lowest, members = np.unique(cycle, return_index=True, return_counts=True)
    parent[lowest[members > 1]] = -1
    return np.where(parent == np.arange(size), -1, parent)


class Echoes:
    """Sums over the pairs of a source and a fact that its parent gave, without listing them."""

    def __init__(self, facts: Facts, parent: Ints) -> None:
        self._facts, self._parent, self._child = facts, parent, parent >= 0
        given = facts.source * len(facts) + facts.fact
        # Per claim: whether the source's parent made it too.
        self.repeats: Bools = np.isin(parent[facts.source] * len(facts) + facts.fact, given)

    def by_source(self, per_fact: Floats) -> Floats:
        return np.where(self._child, self._facts.credit(per_fact)[self._parent], 0.0)

    def by_fact(self, per_source: Floats) -> Floats:
        child = self._child
        return self._facts.support(np.bincount(self._parent[child], per_source[child], len(child)))

    def evidence(self, if_true: Floats, if_false: Floats, *, echoed: bool = False) -> Floats:
        """Each fact's log likelihood ratio, from the pairs that are echoes, or from the others.

        `if_true` and `if_false` are each source's chances of giving a true and a false fact.
        """
        facts = self._facts
        silence = np.log1p(-if_true) - np.log1p(-if_false)
        speech = (np.log(if_true / if_false) - silence)[facts.source] * (self.repeats == echoed)
        silent = self.by_fact(silence)
        return facts.by_fact(speech) + (silent if echoed else silence.sum() - silent)

    def counts(self, belief: Floats, *, echoed: bool = False) -> tuple[Floats, Floats]:
        """Each source's expected number of facts given, and of chances to give one."""
        facts, heard = self._facts, self.by_source(belief)
        given = facts.by_source(belief[facts.fact] * (self.repeats == echoed))
        return given, heard if echoed else belief.sum() - heard


@dataclass(kw_only=True)
class EMSD(IterativeMethod):
    """Each source gives true and false facts at its own rates; what its parent said is left out.

    Without parents it is the plain model. `shrinkage` pulls the rates towards their starting
    values, with the weight of that many times the number of facts; 0 is the method as published.
    """

    shrinkage: float = 1.0
    max_iter: int = 100
    grid: ClassVar = {"shrinkage": (0.0, 0.1, 1.0)}

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        echoes = Echoes(facts, parents(observations))
        own_rate = ratio(*echoes.counts(np.ones(len(facts))))
        prior = self.shrinkage * len(facts)

        def rate(belief: Floats, start: Floats) -> Floats:
            given, chances = echoes.counts(belief)
            return chance(ratio(given + prior * start, chances + prior))

        logits = echoes.evidence(chance(own_rate), chance(own_rate / 2))

        def step(belief: Floats) -> Floats:
            nonlocal logits
            logits = echoes.evidence(rate(belief, own_rate), rate(1 - belief, own_rate / 2))
            logits += logit(chance(belief.mean()))
            return expit(logits)

        belief, rounds = iterate(step, expit(logits), max_iter=self.max_iter, tol=self.tol)
        trust = ratio(facts.credit(belief), facts.activity, 0.5)
        return Beliefs(logits, trust, rounds, exclusive(facts, logits))


@dataclass(kw_only=True)
class EMConflict(IterativeMethod):
    """Of two values a source gives one, the other or neither, at rates that depend on the truth.

    With more values its errors share one rate, and silence says nothing. `shrinkage` is EM-SD's.
    """

    shrinkage: float = 1.0
    max_iter: int = 100
    grid: ClassVar = {"shrinkage": (0.0, 0.1, 1.0)}

    def weigh(self, observations: Observations) -> Beliefs:
        facts = observations.facts
        values, label = np.unique(facts.value, return_inverse=True)
        if len(values) > 2:
            return one_rate_em(facts, self)
        answer = 2 * facts.source + label[facts.fact]
        prior = self.shrinkage * facts.n_cells

        def tally(per_cell: Floats) -> Floats:
            return np.bincount(answer, per_cell[facts.claim_cell], 2 * facts.n_sources).astype(
                float
            )

        own_rate = tally(np.ones(facts.n_cells)) / facts.n_cells

        def log_joint(belief: Floats, truth: int) -> Floats:
            start = own_rate * np.where(np.arange(len(own_rate)) % 2 == truth, 1.0, 0.5)
            rate = chance(ratio(tally(belief) + prior * start, belief.sum() + prior))
            silence = np.log(chance(1 - rate[::2] - rate[1::2]))
            speech = np.bincount(facts.claim_cell, np.log(rate)[answer] - silence[facts.source])
            return speech + silence.sum() + np.log(chance(belief.mean()))

        def step(higher: Floats) -> Floats:
            return expit(log_joint(higher, 1) - log_joint(1 - higher, 0))

        start = facts.by_cell(facts.vote_shares * label)
        higher, rounds = iterate(step, start, max_iter=self.max_iter, tol=self.tol)
        belief = np.where(label == 1, higher[facts.cell], 1 - higher[facts.cell])
        return Beliefs(belief, ratio(facts.credit(belief), facts.activity, 0.5), rounds, belief)
