"""CA-DTD with weights of evidence: the default.

It keeps the paper's constraints and its outer loop (Algorithm 2). In place of each interval's
winning value (equation 10), the model sees how much support each value has; and every source, not
only a complementary one, earns an authority of its own (equation 11). The hidden Markov model is
that of `news` for reports read from posts, and that of `jumps` for any others.

>>> from .timed import TimedReports
>>> value, hour = np.repeat([[2, 9, 2, 3, 3], [0, 1, 2, 3, 4]], [20, 1, 5, 20, 20], axis=1)
>>> ones, who = np.ones(len(value)), np.arange(len(value))
>>> reports = TimedReports(variable=0 * ones, interval=hour, value=value, weight=ones, source=who)
>>> WeightedCADTD().fit(reports).timelines_.value.tolist()
[2, 2, 2, 3, 3]
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ...data.arrays import Bools, Floats, Ints
from ..rounds import iterate
from . import estimates, jumps
from .cadtd_base import BlockTasks, DynamicModel, Fusion, Hindsight
from .tally import Tally, TrackRecord, exact

_CROWD, _COMPLEMENTARY = 0.65, 0.85  # authorities before any record
_PRIOR_WEIGHT = 5.0  # how many reports those are worth
_UNITS = 2.0  # of evidence, each time an interval's reports grow by a factor of e
_IN_NEWS = 3.0  # posts saturate this much later than a table's reports, since any may be misread


@dataclass(kw_only=True)
class WeightedCADTD(DynamicModel):
    """People repeat one another, so an interval's evidence grows with the logarithm of its reports'
    weight. The unit is `saturation` times the square root of the busiest interval so far: real news
    draws the crowd back, so a lone post counts for less where there have been thousands.
    """

    saturation: float = 0.25

    _as_in_paper = False

    def _fusion(self, tally: Tally) -> Fusion:
        in_news = np.isin(tally.variable, [code for code, d in self._domains.items() if d.in_news])
        return _Weights(tally, self.saturation * np.where(in_news, _IN_NEWS, 1)).fuse

    def _in_hindsight(self, tasks: BlockTasks, fuse: Fusion) -> Hindsight:
        evidence, start = fuse(None, True)
        fits = [jumps.first_fit(block) for block in tasks.blocks]

        def watched(authority: Floats) -> Floats:
            return np.concatenate([authority, *(1 / (1 + fit.rate[:, 0]) for fit in fits)])

        def step(_: Floats) -> Floats:
            nonlocal evidence, fits
            fits, belief = tasks.update(evidence, fits, hindsight=True)
            evidence, authority = fuse(belief, True)
            return watched(authority)

        last, convergence = iterate(step, watched(start), max_iter=self.max_iter, tol=self.tol)
        readings = tasks.each(estimates.estimate, evidence, fits, hindsight=True)
        return Hindsight(readings, evidence, last[: len(start)], convergence)


class _Weights:
    def __init__(self, tally: Tally, saturation: Floats) -> None:
        """`saturation` is by moment."""
        self._tally, self._saturation = tally, saturation
        self._weight = tally.weight.clip(-1, 1)  # saying it again adds nothing
        interval, given = tally.interval[tally.moment[tally.cell]], np.abs(self._weight)
        self._own = TrackRecord(tally.source, interval, given)
        self._shared = TrackRecord(tally.complementary.astype(np.int64), interval, given)
        # At first every source has the authority of its kind.
        self._first = self._fused(np.where(tally.complementary, _COMPLEMENTARY, _CROWD), _CROWD)

    def fuse(self, belief: Floats | None, hindsight: bool) -> tuple[Floats, Floats]:
        if belief is None:
            return self._first
        tally, weight = self._tally, self._weight
        right = exact(weight * (belief[tally.cell] - (weight < 0)))
        crowd = self._shared.share(right, _CROWD, _PRIOR_WEIGHT, hindsight=hindsight)
        crowd[tally.complementary] = _CROWD
        prior = np.where(tally.complementary, _COMPLEMENTARY, crowd)
        return self._fused(self._own.share(right, prior, _PRIOR_WEIGHT, hindsight=hindsight), crowd)

    def _fused(self, authority: Floats, usual: Floats | float) -> tuple[Floats, Floats]:
        tally = self._tally
        # A report counts for its source's odds of being right, against those of the usual source.
        votes = exact(self._weight * (np.log(1 - authority) / np.log(1 - usual)))
        evidence = np.zeros(len(tally.value))
        # Saturated apart, so that no crowd can drown the complementary sources.
        for voices in (~tally.complementary, tally.complementary):
            if voices.any():
                layout = tally.cell, tally.moment, tally.variable
                _add_saturated(votes, voices, *layout, self._saturation, evidence)
        return evidence, authority


@njit(cache=True, nogil=True, error_model="numpy")
def _add_saturated(
    votes: Floats,
    counted: Bools,
    cell: Ints,
    moment: Ints,
    variable: Ints,
    saturation: Floats,
    evidence: Floats,
) -> None:
    volume, by_cell, busiest = np.zeros(len(variable)), np.zeros(len(moment)), 1.0
    for ballot in range(len(votes)):
        volume[moment[cell[ballot]]] += abs(votes[ballot]) * counted[ballot]
        by_cell[cell[ballot]] += votes[ballot] * counted[ballot]
    for at in range(len(variable)):
        busiest = max(busiest if at and variable[at] == variable[at - 1] else 1.0, volume[at])
        if volume[at]:  # from here on, the units of evidence for each unit of weight
            volume[at] = (
                _UNITS * np.log(1 + volume[at] / (saturation[at] * busiest**0.5)) / volume[at]
            )
    for at in range(len(moment)):
        evidence[at] += by_cell[at] * volume[moment[at]]
