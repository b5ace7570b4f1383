"""The default method for posts: who vouches for a claim, and how much of its audience denies it.

It keeps SRTD's array, blocks and rounds. A round sums three things for each claim: its `support`,
its `denial`, and its `confirmation`, the part of the support that comes from answerable sources.

    doubt = (denial + min(questions, 2 * denial)) / (1 + audience)
    score = bias + support_weight * (ln(1 + support) + ln(1 + confirmation))
            - denial_weight * ln(1 + doubt) - question_weight * ln(1 + questions / (1 + audience))
            - superseded_weight * superseded

The score ranks the claims. It moves the probability far from a half only if something backs it:
confirmation on one side, and on the other denials that nearly match the audience.

>>> import numpy as np
>>> from truthsift.models import Corroboration, build_tsc
>>> def crowd(asserting, denying):
...     said = np.repeat([1.0, -1.0], [asserting, denying])
...     tsc = build_tsc(np.arange(len(said)), np.zeros(len(said), int), said)
...     return Corroboration().fit(tsc).claim_scores_[0]
>>> [bool(0.35 < crowd(*sides) < 0.65) for sides in [(1000, 0), (40, 20), (2, 15)]]
[True, True, False]
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import dask.array
import numpy as np
from numba import njit
from scipy.special import expit

from ..data.arrays import Bools, Floats, Ints
from .rounds import iterate
from .tsc import (
    Hold,
    Prior,
    SourceBlock,
    fixed_point_scale,
    source_blocks,
)
from .tsc_method import TSCMethod

LEAN = 0.15  # with nothing to back it, a probability stays this close to a half
_UNBACKED = float(np.log((0.5 + LEAN) / (0.5 - LEAN)))  # the same, in log odds
_CROWD = 60.0  # more adds nothing, so that no crowd can drown a correction
_MOST_QUESTIONS = 10.0  # any big news draws them
_MOST_WEIGHT = 99.0  # in strangers; that of a reliability of 0.99
_MOST_GAIN = 2.0  # times; or an account could earn any weight by repeating the news
_HEADROOM = 128  # so that sums of such weights still fit in 64 bits
_LARGE = 10**6


class Circumstances(NamedTuple):
    """What is known of the claims beyond the TSC: an array with a value for each, or one value."""

    audience: Floats | None = None  # the voices that denials are set against; else the support
    sites: Floats | float = 0.0  # the weight of the sites that its supporters link to
    superseded: Bools | bool = False  # a later figure took its place
    rivalled: Bools | bool = False  # another version stands beside it, so nobody can confirm it
    known: Floats | float = np.nan  # its probability, if that is settled already
    questions: Floats | float = 0.0  # the posts that ask if it is true, or object in an aside


class Signals(NamedTuple):
    """What each claim's probability is made of."""

    support: Floats
    confirmation: Floats
    denial: Floats
    audience: Floats
    superseded: Bools
    questions: Floats

    @property
    def dissent(self) -> Floats:
        return self.denial / (1 + self.audience)

    @property
    def unease(self) -> Floats:
        return _within(self.questions, _MOST_QUESTIONS) / (1 + self.audience)

    @property
    def doubt(self) -> Floats:
        """Questions swell a denial, but cannot stand in for one."""
        return self.dissent + np.minimum(self.unease, 2 * self.dissent)


@dataclass(kw_only=True)
class Corroboration(TSCMethod):
    """`fit` sets `claim_scores_`, `signals_`, `source_reliability_` and `convergence_`.

    The first three weights are what `benchmarks/verdict_weights.py` fits to five labelled sets.
    """

    support_weight: float = 0.49
    denial_weight: float = 5.56
    question_weight: float = 2.04
    superseded_weight: float = 0.7
    bias: float = 0.0
    enough_confirmation: float = 20.0  # that lets the log odds rise by one more
    enough_doubt: float = 0.55  # that backs a fall; half as many deniers as witnesses must not
    prior_strength: float = 4.0  # how many reports on decided claims a source's prior is worth
    max_iter: int = 100
    tol: float = 1e-3

    limits: ClassVar[dict[str, tuple[float, float]]] = {
        "bias": (-_LARGE, _LARGE),
        "enough_confirmation": (0.01, _LARGE),
        "prior_strength": (0.01, _LARGE),
        "max_iter": (1, _LARGE),
    }
    usual_limits = 0, _LARGE

    def set_params(self, **params: Any) -> Self:
        super().set_params(**params)
        self.check()
        return self

    def solve(
        self,
        tsc: dask.array.Array,
        hold: Hold,
        *,
        source_prior: Prior = 0.5,
        circumstances: Circumstances | None = None,
    ) -> None:
        """A source is answerable so far as its prior reliability is above a half."""
        given, claims = circumstances or Circumstances(), tsc.shape[1]
        blocks = self.blocks_ = hold(source_blocks(tsc, source_prior))
        scale = fixed_point_scale(blocks) / _HEADROOM
        known = np.broadcast_to(given.known, claims)

        def next_round(probability: Floats) -> Floats:
            totals = blocks.total(_step, (decided(probability), float(self.prior_strength), scale))
            support, confirmation, denial = totals.T / scale
            self.signals_ = Signals(
                support + given.sites,
                np.where(given.rivalled, 0, confirmation),
                denial,
                support if given.audience is None else given.audience,
                np.broadcast_to(given.superseded, claims),
                np.broadcast_to(given.questions, claims).astype(float),
            )
            return np.where(np.isnan(known), self.probability(self.signals_), known)

        self.claim_scores_, self.convergence_ = iterate(
            next_round, np.nan_to_num(known, nan=0.5), max_iter=self.max_iter, tol=self.tol
        )

    def probability(self, signals: Signals) -> Floats:
        """The score, pressed smoothly into the range that the evidence on its side allows."""
        # Those who gave a figure that was later replaced no longer speak for it.
        support, confirmation = ~signals.superseded * np.stack(
            [signals.support, signals.confirmation]
        )
        score = (
            self.support_weight * np.log1p(_within(support, _CROWD))
            + self.support_weight * np.log1p(_within(confirmation, _CROWD))
            - self.denial_weight * np.log1p(signals.doubt)
            - self.question_weight * np.log1p(signals.unease)
            - self.superseded_weight * signals.superseded
        )
        backing_for = confirmation / self.enough_confirmation
        excess = np.maximum(signals.doubt - self.enough_doubt, 0)
        # The first stranger's denial backs nothing.
        backing_against = 3 * excess * np.clip(signals.denial - 1, 0, 1) + signals.superseded
        reach = _UNBACKED + np.where(score > 0, backing_for, backing_against)
        return expit(self.bias + _within(score, reach))


def _within(values: Floats, limit: Floats | float) -> Floats:
    """Small values as they are, and large ones ever closer to the limit. The order is kept."""
    return values * limit / np.hypot(values, limit)


def decided(probability: Floats) -> Floats:
    """From -1 for a claim that is surely false to 1, and 0 for one that is merely repeated.

    Only decided claims add to a source's record, so repeating a rumour earns nothing.
    """
    beyond = np.maximum(np.abs(probability - 0.5) - LEAN, 0) / (0.5 - LEAN)
    return np.copysign(beyond, probability - 0.5)


def _step(block: SourceBlock, shared: tuple[Floats, float, float]) -> tuple[SourceBlock, Ints]:
    outcome, strength, scale = shared
    reliability, totals = block.prior.copy(), np.zeros((len(outcome), 3), np.int64)
    _round(
        block.source, block.claim, block.credibility, outcome, strength, scale, reliability, totals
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
def _odds(right: float, wrong: float) -> float:
    return _MOST_WEIGHT if right >= _MOST_WEIGHT * wrong else max(right, 0.0) / wrong


@njit(cache=True, nogil=True)
def _round(
    source: Ints,
    claim: Ints,
    credibility: Floats,
    outcome: Floats,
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

        # The source's record: how much of what it said proved right, and how much wrong.
        right, wrong, at = strength * reliability[who], strength * (1 - reliability[who]), start
        prior_odds = _odds(right, wrong)
        while at < end:
            said, at = _testimony(claim, credibility, at, end)
            right += max(said * outcome[claim[at - 1]], 0.0)
            wrong += max(-said * outcome[claim[at - 1]], 0.0)
        reliability[who], at = right / (right + wrong), start

        # It weighs by its record on the other claims, since it may not vouch for itself.
        answerable = 1 - 1 / max(prior_odds, 1.0)
        while at < end:
            said, at = _testimony(claim, credibility, at, end)
            here, sums = said * outcome[claim[at - 1]], totals[claim[at - 1]]
            odds = _odds(right - max(here, 0.0), wrong - max(-here, 0.0))
            odds = min(odds, _MOST_GAIN * prior_odds)
            if said > 0:
                sums[0] += np.int64(said * min(odds, 1.0) * scale)
                # Squared, since an outlet that says "reportedly" confirms next to nothing.
                sums[1] += np.int64(said * said * odds * answerable * scale)
            else:
                sums[2] += np.int64(-said * odds * scale)
