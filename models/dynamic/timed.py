"""What the dynamic methods take and give: integer-coded reports in, timelines out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.errors import InputError
from ...data.grouping import lookup
from ...data.variables import Constraint

UNKNOWN = -1  # in place of a value's code


class Calendar(NamedTuple):
    start: datetime
    step: timedelta

    def describe(self, interval: int) -> str:
        return f"interval {interval} ({self.start + interval * self.step:%Y-%m-%d %H:%M} UTC)"


class CountWording(NamedTuple):
    """How each report of a count was put."""

    may_be_more: Array  # "more than 50", "about 50"
    may_be_less: Array  # "nearly 50", "about 50"
    rose: Array  # "rises to 50"
    fell: Array  # "is revised down to 50"


@dataclass(frozen=True, kw_only=True)
class TimedReports:
    """One row for each report, in any order. Codes count from 0 and may have gaps."""

    variable: Ints
    interval: Ints
    value: Ints  # an order constraint follows these codes; a count's code is the count
    weight: Floats  # equation 8: from -1, a firm denial of the value, to 1
    source: Ints
    wording: CountWording | None = None
    complementary: Sequence[int] | Ints = ()  # the codes of the complementary sources
    intervals: int = 0  # how many there are, if they run on past the last report
    start: datetime = datetime(1970, 1, 1, tzinfo=UTC)  # when interval 0 begins
    step: timedelta = timedelta(hours=1)

    def __post_init__(self) -> None:
        for name in ("variable", "interval", "value", "source", "weight"):
            column = np.asarray(getattr(self, name), float if name == "weight" else np.int64)
            object.__setattr__(self, name, column)
            if column.shape != self.variable.shape or column.ndim != 1:
                raise InputError(f"reports need one {name} in each row")
            if not (np.isfinite(column) if name == "weight" else column >= 0).all():
                raise InputError(f"a report's {name} is missing or out of range")
        last = int(self.interval.max(initial=-1))
        object.__setattr__(self, "intervals", max(self.intervals, last + 1))

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.start, self.step)


@dataclass(frozen=True, kw_only=True)
class Domain:
    """What is known of a variable before any report."""

    name: str
    labels: Sequence[Any] | None = None  # each code's value; without them, the code itself
    closed: bool = False  # whether every label is possible, reported or not, and nothing else
    constraints: Sequence[Constraint] = ()
    coordinates: Sequence[tuple[float, float] | None] = ()  # of each label
    in_news: bool = False  # whether its reports are posts, which go on repeating old values
    grows: bool = False  # whether it is a toll, which the news raises more often than it lowers

    def label(self, code: int) -> Any:
        return code if self.labels is None else self.labels[code]


Compute = Callable[[Sequence[Callable[[], Any]]], Sequence[Any]]
"""Runs a list of functions and returns their results in order."""


@dataclass(frozen=True)
class Knowledge:
    """What is known beside a table's reports. Objects and sources are named by their codes."""

    domains: Mapping[int, Domain] = field(default_factory=dict)
    complementary: Sequence[int] = ()
    calendar: Calendar = field(default=Calendar(TimedReports.start, TimedReports.step))
    compute: Compute | None = None


@dataclass(frozen=True, kw_only=True)
class Timelines:
    """Estimates, sorted by variable and interval. Each row holds until the variable's next."""

    variable: Ints
    interval: Ints
    value: Ints  # in hindsight
    probability: Floats
    tied: Bools  # whether another value is as likely
    value_then: Ints  # from the reports up to the end of the interval alone
    probability_then: Floats

    def rows(self, variable: Ints, interval: Ints) -> Ints:
        """The row that holds for each pair, or -1 before a variable's first report."""
        span = max(self.interval.max(initial=0), np.max(interval, initial=0)) + 1
        wanted = np.asarray(variable, np.int64) * span + interval
        row = np.searchsorted(self.variable * span + self.interval, wanted, side="right") - 1
        return np.where(lookup(self.variable, row) == variable, row, -1)

    def at(self, variable: Ints, interval: Ints) -> "Timelines":
        """The estimates for these pairs: UNKNOWN and NaN before a variable's first report."""
        row = self.rows(variable, interval)
        return Timelines(
            variable=variable,
            interval=interval,
            value=lookup(self.value, row, UNKNOWN),
            probability=lookup(self.probability, row, np.nan),
            tied=lookup(self.tied, row, False),
            value_then=lookup(self.value_then, row, UNKNOWN),
            probability_then=lookup(self.probability_then, row, np.nan),
        )
