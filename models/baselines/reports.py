"""Any method on a run's reports: claims as objects that are true or false, or variables in time."""

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ..base import Convergence
from ..method import Method
from ..observations import Observations


def judge_claims(
    method: Method,
    source: Ints,
    claim: Ints,
    credibility: Floats,
    copy: Bools | None = None,
    parent: Ints | None = None,
    *,
    n_sources: int,
    n_claims: int,
) -> tuple[Floats, Floats, Convergence]:
    """Each claim's probability, each source's reliability, and how the rounds ended.

    Reports are in time order, and deny their claim where credibility is negative. `parent` is the
    source that a report copies, or -1. A claim or source with no report gets 0.5.
    """
    probability, reliability = np.full(n_claims, 0.5), np.full(n_sources, 0.5)
    if not credibility.any():
        return probability, reliability, Convergence(converged=True)
    observations = Observations(
        source=source,
        object=claim,
        value=(credibility > 0).astype(np.int64),
        weight=np.abs(credibility),
        copy=copy,
        parent=parent,
        n_sources=n_sources,
    ).take(credibility != 0)
    method.fit(observations)
    belief = method.probabilities_
    probability[observations.cell_object] = np.where(method.values_ == 1, belief, 1 - belief)
    spoke = observations.facts.activity > 0
    reliability[spoke] = method.source_reliability_[spoke]
    return probability, reliability, method.convergence_


def follow_variables(
    method: Method, observations: Observations, *, n_objects: int, n_intervals: int
) -> tuple[Ints, Floats]:
    """Value codes and their probabilities, as objects by intervals.

    An interval with no reports keeps the estimate before it; before the first, the code is -1
    and the probability NaN.
    """
    values, probabilities = np.array([-1]), np.array([np.nan])
    latest = np.zeros((n_objects, n_intervals), dtype=np.int64)
    if len(observations):
        method.fit(observations)
        values = np.append(values, method.values_)
        probabilities = np.append(probabilities, method.probabilities_)
        latest[observations.cell_object, observations.cell_interval] = np.arange(1, len(values))
    latest = np.maximum.accumulate(latest, axis=1)
    return values[latest], probabilities[latest]
