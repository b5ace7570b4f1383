"""The default method for posts: weigh independent witnesses for and against each claim.

It keeps SRTD's array, blocks and rounds, and departs from it in three ways. A source is one
witness, however often it posts. Reliability starts from a prior and moves only as evidence builds
up. And each further witness on a side adds less, so that a few corrections can outweigh a crowd.
"""

from dataclasses import dataclass, replace
from typing import Self

import dask.array
import numpy as np
from numba import njit

from ..data.arrays import Floats, Ints
from .base import Estimator, iterate, sigmoid
from .tsc import BlocksInMemory, Hold, SourceBlock, fixed_point_scale, source_blocks


@dataclass(kw_only=True)
class Corroboration(Estimator):
    """`fit` sets `claim_scores_`, `support_`, `denial_`, `source_reliability_`, `convergence_`."""

    bias: float = 0.3
    support_weight: float = 0.6
    denial_weight: float = 1.2
    prior_strength: float = 4.0
    max_iter: int = 100
    tol: float = 1e-3

    def fit(
        self,
        tsc: dask.array.Array,
        hold: Hold = BlocksInMemory,
        *,
        source_prior: float | Floats = 0.5,
        claim_odds: float | Floats = 0.0,
        known: Floats | None = None,
    ) -> Self:
        blocks = hold(source_blocks(tsc, source_prior))
        scale = fixed_point_scale(blocks)
        known = np.full(tsc.shape[1], np.nan) if known is None else known

        def next_round(truth: Floats) -> Floats:
            partials = blocks.step(_step, (truth, self.prior_strength, scale))
            self.support_, self.denial_ = np.sum(partials, axis=0).T / scale
            odds = self.bias + claim_odds + self.support_weight * np.log1p(self.support_)
            odds -= self.denial_weight * np.log1p(self.denial_)
            return np.where(np.isnan(known), sigmoid(odds), known)

        self.claim_scores_, self.convergence_ = iterate(
            next_round, np.nan_to_num(known, nan=0.5), max_iter=self.max_iter, tol=self.tol
        )
        self.source_reliability_ = np.concatenate(blocks.step(SourceBlock.finish, None))
        return self


def _step(block: SourceBlock, shared: tuple[Floats, float, float]) -> tuple[SourceBlock, Ints]:
    truth, strength, scale = shared
    reliability, totals = block.prior.copy(), np.zeros((len(truth), 2), np.int64)
    _round(
        block.source, block.claim, block.credibility, truth, strength, scale, reliability, totals
    )
    return replace(block, reliability=reliability), totals


@njit(cache=True, nogil=True)
def _testimony(claim: Ints, credibility: Floats, at: int, end: int) -> tuple[float, int]:
    """A source's strongest report since it last changed its mind, and where its next claim is."""
    first, said = at, 0.0
    while at < end and claim[at] == claim[first]:
        if credibility[at] * said <= 0 or abs(credibility[at]) > abs(said):
            said = credibility[at]
        at += 1
    return said, at


@njit(cache=True, nogil=True)
def _round(
    source: Ints,
    claim: Ints,
    credibility: Floats,
    truth: Floats,
    strength: float,
    scale: float,
    reliability: Floats,
    totals: Ints,
) -> None:
    end = 0
    while end < len(source):
        start, who = end, source[end]
        while end < len(source) and source[end] == who:
            end += 1
        right, weight, at = strength * reliability[who], strength, start
        while at < end:
            said, at = _testimony(claim, credibility, at, end)
            right += abs(said) * (truth[claim[at - 1]] if said > 0 else 1 - truth[claim[at - 1]])
            weight += abs(said)
        reliability[who], at = right / weight, start
        while at < end:
            said, at = _testimony(claim, credibility, at, end)
            # Its record on the other claims: a source may not vouch for itself.
            agrees = truth[claim[at - 1]] if said > 0 else 1 - truth[claim[at - 1]]
            elsewhere = (right - abs(said) * agrees) / (weight - abs(said))
            totals[claim[at - 1], int(said < 0)] += np.int64(abs(said) * 2 * elsewhere * scale)
