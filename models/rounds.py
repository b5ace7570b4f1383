"""The one loop and the one stopping rule of every iterative method."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..data.arrays import Floats


@dataclass
class Convergence:
    """The largest change in each round, and whether the last was within the tolerance."""

    changes: list[float] = field(default_factory=list)
    converged: bool = False

    @property
    def rounds(self) -> int:
        return len(self.changes)


def iterate(
    step: Callable[[Floats], Floats], start: Floats, *, max_iter: int, tol: float
) -> tuple[Floats, Convergence]:
    """Apply `step` until no entry moves by `tol` or more. `tol=0` runs all `max_iter` rounds."""
    scores, convergence = start, Convergence()
    while convergence.rounds < max_iter and not convergence.converged:
        previous, scores = scores, step(scores)
        convergence.changes.append(float(np.abs(scores - previous).max(initial=0.0)))
        convergence.converged = convergence.changes[-1] < tol
    return scores, convergence
