"""Any static method on a run's reports, with each claim as an object that is true or false."""

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ..method import Method
from ..observations import Observations
from ..rounds import Convergence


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
