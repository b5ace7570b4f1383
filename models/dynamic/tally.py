"""Reports added up by source (ballots), by value (cells) and by interval (moments)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.errors import InputError
from ...data.grouping import lookup, positions
from ..facts import pair_codes
from .timed import CountWording, Domain, TimedReports

_GRAIN = 2.0**-24


def exact(weights: Floats) -> Floats:
    """Round to a grid on which sums are exact, so that their order cannot break a tie."""
    return np.rint(weights / _GRAIN) * _GRAIN


@dataclass(frozen=True)
class Tally:
    """Moments are sorted by variable and interval, cells by moment and value, ballots by cell."""

    variable: Ints  # of each moment
    interval: Ints
    moment: Ints  # of each cell
    value: Ints
    wording: CountWording | None  # the weight of the cell's assertions that were put in each way
    asserted: Floats  # the weight of all its assertions
    cell: Ints  # of each ballot
    source: Ints
    weight: Floats
    complementary: Bools

    @staticmethod
    def of(reports: TimedReports, domains: Mapping[int, Domain]) -> "Tally":
        weight = exact(reports.weight)
        kept = weight != 0
        variable, value, weight = reports.variable[kept], reports.value[kept], weight[kept]
        sizes = {code: len(d.labels) for code, d in domains.items() if d.labels is not None}
        declared = positions(variable, np.array([*sizes], np.int64))
        beyond = value >= lookup(np.array([*sizes.values()], float), declared, np.inf)
        for code in variable[beyond][:1].tolist():
            raise InputError(
                f"variable {domains[code].name!r} has a report of a value with no label"
            )
        # With two possible values, to deny one is to assert the other.
        binary = [code for code, size in sizes.items() if size == 2 and domains[code].closed]
        turned = (weight < 0) & np.isin(variable, binary)
        value, weight = np.where(turned, 1 - value, value), np.where(turned, -weight, weight)

        in_moment, variable, interval = pair_codes(variable, reports.interval[kept])
        in_cell, moment, value = pair_codes(in_moment, value)
        in_ballot, cell, source = pair_codes(in_cell, reports.source[kept])
        asserted = weight.clip(0)
        wording = reports.wording and CountWording._make(
            np.bincount(in_cell, asserted * way[kept]) for way in reports.wording
        )
        cells = moment, value, wording, np.bincount(in_cell, asserted).astype(float)
        weight = np.bincount(in_ballot, weight).astype(float)
        complementary = np.isin(source, reports.complementary)
        return Tally(variable, interval, *cells, cell, source, weight, complementary)

    def by_cell(self, weights: Floats) -> Floats:
        return np.bincount(self.cell, exact(weights), len(self.value)).astype(float)

    def by_moment(self, weights: Array) -> Floats:
        """The sum over each cell's moment, for each cell."""
        return np.bincount(self.moment, weights).astype(float)[self.moment]


class TrackRecord:
    """How often each row's group has been right: in all intervals, or in those before the row's."""

    def __init__(self, group: Ints, interval: Ints, given: Floats) -> None:
        """`given` is the weight of what each row said. All weights must be `exact`."""
        self._place, groups, _ = pair_codes(group, interval)
        self._group, self._first = group, np.searchsorted(groups, groups)
        self._given = {hindsight: self._total(given, hindsight) for hindsight in (False, True)}

    def share(
        self, right: Floats, prior: Floats | float, prior_weight: float, *, hindsight: bool
    ) -> Floats:
        agreed = self._total(right, hindsight)
        return (agreed + prior_weight * prior) / (self._given[hindsight] + prior_weight)

    def _total(self, amounts: Floats, hindsight: bool) -> Floats:
        if hindsight:
            return np.bincount(self._group, amounts).astype(float, copy=False)[self._group]
        sums = np.bincount(self._place, amounts).astype(float, copy=False)
        before = np.cumsum(sums) - sums
        return (before - before[self._first])[self._place]
