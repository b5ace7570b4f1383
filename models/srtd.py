"""SRTD: Zhang, Wang, Vance, Zhang and Mike, "On Scalable and Robust Truth Discovery in Big Data
Social Media Sensing Applications", equations 6 to 12.

Each round finds every source's reliability (7) from the last round's contributions (6), then the
contributions again with the new reliability, then each claim's truthfulness (10 to 12) once all
blocks are in. A source with no contribution keeps the reliability that it has.

>>> import numpy as np
>>> from truthsift.models import SRTD, build_tsc
>>> tsc = build_tsc(np.array([0, 1, 2]), np.array([0, 0, 0]), np.array([1.0, 1.0, -1.0]))
>>> SRTD().fit(tsc).claim_scores_.round(2)
array([0.8])
"""

from dataclasses import dataclass, replace

import dask.array
import numpy as np
from numba import njit
from scipy.special import expit

from ..data.arrays import Bools, Floats, Ints
from .rounds import iterate
from .tsc import Hold, SourceBlock, fixed_point_scale, source_blocks
from .tsc_method import TSCMethod


@dataclass(kw_only=True)
class SRTD(TSCMethod):
    """`claim_scores_` is the paper's D, and `source_reliability_` its R.

    Every source starts at `initial_reliability`. Rounds run until no score moves by `tol`, or
    `max_iter` times. A claim is true if its score reaches `threshold`.
    """

    initial_reliability: float = 0.5
    threshold: float = 0.5
    max_iter: int = 100
    tol: float = 1e-6

    symmetric = True

    def solve(self, tsc: dask.array.Array, hold: Hold) -> None:
        blocks = self.blocks_ = hold(source_blocks(tsc, self.initial_reliability))
        scale = fixed_point_scale(blocks)

        def next_round(truthfulness: Floats) -> Floats:
            return expit(blocks.total(_step, (truthfulness, scale)) / scale)

        self.claim_scores_, self.convergence_ = iterate(
            next_round, np.full(tsc.shape[1], 0.5), max_iter=self.max_iter, tol=self.tol
        )

    def predict(self) -> Bools:
        """Whether each claim is true."""
        return self.claim_scores_ >= self.threshold


def _step(block: SourceBlock, shared: tuple[Floats, float]) -> tuple[SourceBlock, Ints]:
    truthfulness, scale = shared
    reliability, totals = block.reliability.copy(), np.zeros(len(truthfulness), np.int64)
    _round(block.source, block.claim, block.credibility, truthfulness, scale, reliability, totals)
    return replace(block, reliability=reliability), totals


@njit(cache=True, nogil=True)
def _contribution(
    claim: Ints, credibility: Floats, at: int, end: int, reliability: float
) -> tuple[float, int]:
    """Equation 6 for the claim whose reports start at `at`, and where the next claim's start."""
    first, size = at, 0.0
    while at < end and claim[at] == claim[first]:
        size = (size + abs(credibility[at])) * reliability
        at += 1
    return np.copysign(size, credibility[at - 1]), at


@njit(cache=True, nogil=True)
def _round(
    source: Ints,
    claim: Ints,
    credibility: Floats,
    truthfulness: Floats,
    scale: float,
    reliability: Floats,
    totals: Ints,
) -> None:
    end = 0
    while end < len(source):
        start, who = end, source[end]
        while end < len(source) and source[end] == who:
            end += 1

        # Equation 7: how much of what the source contributed is now held to be right.
        right, weight, at = 0.0, 0.0, start
        while at < end:
            contribution, at = _contribution(claim, credibility, at, end, reliability[who])
            true = truthfulness[claim[at - 1]]
            right += abs(contribution) * (true if contribution > 0 else 1 - true)
            weight += abs(contribution)
        if weight > 0:
            reliability[who] = right / weight

        # Equation 10: its contributions with that reliability, added to their claims.
        at = start
        while at < end:
            contribution, at = _contribution(claim, credibility, at, end, reliability[who])
            totals[claim[at - 1]] += np.int64(contribution * scale)
