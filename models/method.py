"""The calling convention of every method, static or dynamic, ours or a user's."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from ..data.arrays import Bools, Floats, Ints
from ..data.errors import InputError
from .estimator import Estimator
from .facts import ratio
from .observations import Observations
from .rounds import Convergence


@dataclass(kw_only=True)
class Truths:
    """What a method finds, for each cell of the observations."""

    values: Ints
    probabilities: Floats
    tied: Bools | None = None  # whether another value is as likely; by default, never
    reliability: Floats | None = None  # per source, 0 to 1; by default its share of agreement
    numbers: Floats | None = None  # for measurements: an estimate that may lie between the values
    convergence: Convergence = field(default_factory=lambda: Convergence(converged=True))


@dataclass(kw_only=True)
class Method(Estimator):
    """Settings go to the constructor, and `fit(observations)` sets the results:

    - `values_`, `probabilities_`: each cell's value code, and the belief in it from 0 to 1
    - `tied_`: for each cell, whether another value is as likely
    - `numbers_`: for measurements, each cell's estimate; else None
    - `source_reliability_`: from 0 to 1
    - `convergence_`
    """

    # Settings tried where a protocol asks for a baseline at its best.
    grid: ClassVar[dict[str, tuple[float, ...]]] = {}
    # Whether an interval's estimate rests on no later report.
    causal: ClassVar[bool] = False

    def estimate(self, observations: Observations) -> Truths:
        raise NotImplementedError

    def fit(self, observations: Observations) -> Self:
        if not len(observations):
            raise InputError("there are no observations to fit")
        truths = self.estimate(observations)
        if np.isnan(truths.probabilities[truths.values >= 0]).any():
            raise InputError(f"{self} gave no probability for some values; check its settings")
        self.values_, self.probabilities_ = truths.values, truths.probabilities
        self.tied_ = np.zeros(len(truths.values), bool) if truths.tied is None else truths.tied
        self.convergence_ = truths.convergence
        self.numbers_ = truths.numbers
        if truths.numbers is None and observations.numbers is not None:
            self.numbers_ = observations.numbers[truths.values]
        if truths.reliability is None:
            facts = observations.facts
            agreed = facts.credit(facts.value == truths.values[facts.cell])
            truths.reliability = ratio(agreed, facts.activity, 0.5)
        self.source_reliability_: Floats = truths.reliability
        return self

    def fit_predict(self, observations: Observations) -> Ints:
        return self.fit(observations).values_


@dataclass
class Beliefs:
    """What a static method finds."""

    belief: Floats  # per fact, on the method's own scale; a cell's highest wins
    trust: Floats | None = None  # per source, 0 or more, on the method's own scale
    convergence: Convergence = field(default_factory=lambda: Convergence(converged=True))
    probability: Floats | None = None  # per fact; by default its share of the cell's belief
    numbers: Floats | None = None  # per cell


@dataclass(kw_only=True)
class StaticMethod(Method):
    """A method that scores facts and ignores time. It also sets `beliefs_`."""

    def weigh(self, observations: Observations) -> Beliefs:
        raise NotImplementedError

    def estimate(self, observations: Observations) -> Truths:
        facts = observations.facts
        found = self.beliefs_ = self.weigh(observations)
        if found.belief.shape != (len(facts),) or np.isnan(found.belief).any():
            raise InputError(f"{self} gave no belief for some facts; check its settings")
        if found.probability is None:
            found.probability = facts.shares(found.belief)
        best = facts.best(found.belief)
        level = np.isclose(found.belief, found.belief[best][facts.cell], rtol=1e-9, atol=0)
        return Truths(
            values=facts.value[best],
            probabilities=found.probability[best],
            tied=(facts.by_cell(level) > 1) & (found.numbers is None),
            reliability=None if found.trust is None else found.trust / max(found.trust.max(), 1.0),
            numbers=found.numbers,
            convergence=found.convergence,
        )


@dataclass(kw_only=True)
class IterativeMethod(StaticMethod):
    """A static method that runs rounds until no belief moves by `tol`."""

    max_iter: int = 20
    tol: float = 1e-6


def scaled(scores: Floats) -> Floats:
    """Divided by the largest, if that is not 0."""
    return ratio(scores, float(np.max(scores)))
