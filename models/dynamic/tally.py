"""Reports added up by source (ballots), by value (cells) and by interval (moments)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.errors import InputError
from .timed import Domain, TimedReports

_GRAIN = 2.0**-24


def exact(weights: Floats) -> Floats:
    """Round to a grid on which sums are exact, so that their order cannot break a tie."""
    return np.rint(weights / _GRAIN) * _GRAIN


def distinct_pairs(major: Ints, minor: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs in ascending order, as two columns, and each row's place among them."""
    span = int(minor.max(initial=0)) + 1
    if span * (int(major.max(initial=0)) + 1) >= 2**63:
        pairs, place = np.unique(np.column_stack([major, minor]), axis=0, return_inverse=True)
        return pairs[:, 0], pairs[:, 1], place
    keys, place = np.unique(major * span + minor, return_inverse=True)
    return keys // span, keys % span, place


@dataclass(frozen=True)
class Tally:
    """Moments are sorted by variable and interval, cells by moment and value, ballots by cell."""

    variable: Ints  # of each moment
    interval: Ints
    moment: Ints  # of each cell
    value: Ints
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
        if beyond := [
            domains[code].name
            for code, top in zip(*_highest(variable, value), strict=True)
            if top >= sizes.get(code, np.inf)
        ]:
            raise InputError(f"variable {beyond[0]!r} has a report of a value with no label")
        # With two possible values, to deny one is to assert the other.
        binary = [code for code, size in sizes.items() if size == 2 and domains[code].closed]
        turned = (weight < 0) & np.isin(variable, binary)
        value, weight = np.where(turned, 1 - value, value), np.where(turned, -weight, weight)

        variable, interval, in_moment = distinct_pairs(variable, reports.interval[kept])
        moment, value, in_cell = distinct_pairs(in_moment, value)
        cell, source, in_ballot = distinct_pairs(in_cell, reports.source[kept])
        weight = np.bincount(in_ballot, weight).astype(float)
        complementary = np.isin(source, reports.complementary)
        return Tally(variable, interval, moment, value, cell, source, weight, complementary)

    def by_cell(self, weights: Floats) -> Floats:
        return np.bincount(self.cell, exact(weights), len(self.value)).astype(float)

    def by_moment(self, weights: Floats) -> Floats:
        """The sum over each cell's moment, for each cell."""
        return np.bincount(self.moment, weights).astype(float)[self.moment]


def _highest(variable: Ints, value: Ints) -> tuple[list[int], list[int]]:
    codes, place = np.unique(variable, return_inverse=True)
    top = np.zeros(len(codes), np.int64)
    np.maximum.at(top, place, value)
    return codes.tolist(), top.tolist()


class Records:
    """Sums rows within groups: over all intervals, or over those before each row's own."""

    def __init__(self, group: Ints, interval: Ints) -> None:
        self._groups, _, self._place = distinct_pairs(group, interval)
        self._first = np.searchsorted(self._groups, self._groups)
        self._group = group

    def total(self, amounts: Array, *, hindsight: bool) -> Floats:
        """Each row's sum."""
        if hindsight:
            return np.bincount(self._group, exact(amounts)).astype(float)[self._group]
        sums = np.bincount(self._place, exact(amounts))
        before = np.cumsum(sums) - sums
        return (before - before[self._first])[self._place]
