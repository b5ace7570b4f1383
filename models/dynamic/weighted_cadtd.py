"""CA-DTD with weights of evidence: the default.

It keeps the paper's constraints and its outer loop (Algorithm 2). In place of each interval's
winning value (equation 10), the model sees how much support each value has; and every source, not
only a complementary one, earns an authority of its own (equation 11).

>>> from .timed import TimedReports
>>> value, hour = np.repeat([[2, 9, 2, 3, 3], [0, 1, 2, 3, 4]], [20, 1, 5, 20, 20], axis=1)
>>> ones, who = np.ones(len(value)), np.arange(len(value))
>>> reports = TimedReports(variable=0 * ones, interval=hour, value=value, weight=ones, source=who)
>>> WeightedCADTD().fit(reports).timelines_.value.tolist()
[2, 2, 2, 3, 3]
"""

from dataclasses import dataclass

import numpy as np

from ...data.arrays import Array, Floats, Ints
from ..base import iterate
from . import jumps
from .constraints import directions
from .model import DynamicModel, Fusion, Hindsight, Work
from .tally import Records, Tally

# Authorities before any record, and how many reports each is worth.
_CROWD, _CROWD_WEIGHT = 0.65, 20.0
_MEMBER_WEIGHT = 5.0
_COMPLEMENTARY, _COMPLEMENTARY_WEIGHT = 0.85, 4.0
_TRICKLE = 0.05  # of the largest later interval
_UNITS = 2.0  # of evidence, each time an interval's reports grow by a factor of e


@dataclass(kw_only=True)
class WeightedCADTD(DynamicModel):
    """People repeat one another, so an interval's evidence grows with the logarithm of its reports'
    weight. The unit is `saturation` times the square root of the busiest interval so far: real news
    draws the crowd back, so a lone post counts for less where there have been thousands.
    """

    saturation: float = 0.25

    _leaders = 3
    _as_in_paper = False

    def _fusion(self, tally: Tally) -> Fusion:
        once = [
            code
            for code, domain in self._domains.items()
            if domain.labels == (False, True) and directions(domain) == {"up"}
        ]
        return _Weights(tally, self.saturation, once).fuse

    def _in_hindsight(self, work: Work, fuse: Fusion) -> Hindsight:
        evidence, start = fuse(None, True)
        fits = [jumps.first_fit(block) for block in work.blocks]

        def watched(authority: Floats) -> Floats:
            return np.concatenate([authority, *(1 / (1 + fit.rate[:, 0]) for fit in fits)])

        def step(_: Floats) -> Floats:
            nonlocal evidence, fits
            fits, belief = work.update(evidence, fits, hindsight=True, weighted=True)
            evidence, authority = fuse(belief, True)
            return watched(authority)

        last, convergence = iterate(step, watched(start), max_iter=self.max_iter, tol=self.tol)
        readings = work.each(jumps.read, evidence, fits, hindsight=True, weighted=True)
        return Hindsight(readings, evidence, last[: len(start)], convergence)


class _Weights:
    def __init__(self, tally: Tally, saturation: float, once: list[int]) -> None:
        """`once` are the flags that turn true once and for all."""
        self._tally, self._saturation = tally, saturation
        self._weight = tally.weight.clip(-1, 1)  # saying it again adds nothing
        interval = tally.interval[tally.moment[tally.cell]]
        self._own = Records(tally.source, interval)
        self._shared = Records(tally.complementary.astype(np.int64), interval)

        # Such an event is news when it happens. A trickle of reports before a flood of them is
        # speculation or misreading, which nobody troubles to deny: in hindsight it counts against.
        variable = tally.variable[tally.moment]
        self._events = np.flatnonzero(np.isin(variable, once) & (tally.value == 1))
        support = tally.by_cell(self._weight * ~tally.complementary)[self._events]
        flood = _highest_so_far(support[::-1], variable[self._events][::-1])[::-1]
        self._timeliness = np.minimum(support / np.maximum(_TRICKLE * flood, 1e-9) - 1, 1)

    def fuse(self, belief: Floats | None, hindsight: bool) -> tuple[Floats, Floats]:
        tally, weight = self._tally, self._weight
        crowd = np.full(len(weight), _CROWD)
        authority = np.where(tally.complementary, _COMPLEMENTARY, crowd)
        if belief is not None:
            given = np.abs(weight)
            right = given * np.where(weight > 0, belief[tally.cell], 1 - belief[tally.cell])

            def record(records: Records, prior: Floats, worth: Floats | float) -> Floats:
                agreed, made = (records.total(n, hindsight=hindsight) for n in (right, given))
                return (agreed + worth * prior) / (made + worth)

            crowd = record(self._shared, crowd, _CROWD_WEIGHT)
            authority = record(
                self._own,
                np.where(tally.complementary, _COMPLEMENTARY, crowd),
                np.where(tally.complementary, _COMPLEMENTARY_WEIGHT, _MEMBER_WEIGHT),
            )
        # A report counts for its source's odds of being right, against those of the usual source.
        usual = np.where(tally.complementary, _CROWD, crowd)
        votes = weight * (np.log1p(-authority) / np.log1p(-usual))
        # Saturated apart, so that no crowd can drown the complementary sources.
        of_crowd = self._saturated(votes * ~tally.complementary)
        if hindsight:
            of_crowd[self._events] *= self._timeliness
        return of_crowd + self._saturated(votes * tally.complementary), authority

    def _saturated(self, votes: Floats) -> Floats:
        tally = self._tally
        volume = np.bincount(tally.moment, tally.by_cell(np.abs(votes)), len(tally.variable))
        busiest = np.maximum(_highest_so_far(volume, tally.variable), 1)
        volume = np.maximum(volume, 1e-9)
        units = _UNITS * np.log1p(volume / (self._saturation * np.sqrt(busiest)))
        return tally.by_cell(votes) * (units / volume)[tally.moment]


def _highest_so_far(amounts: Array, group: Ints) -> Floats:
    """The running maximum within each run of a group, in whole 256ths so that it is exact."""
    ladder = np.cumsum(np.diff(group, prepend=-1) != 0) << 36
    return (np.maximum.accumulate(ladder + np.ceil(amounts * 256).astype(np.int64)) - ladder) / 256
