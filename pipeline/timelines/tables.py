"""A dynamic model's results as the tables of a result folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data import schema
from ...data.arrays import Bools, Ints
from ...data.grouping import best_in_group, factorize, spans
from ...data.hashing import hash_strings
from ...data.variables import Variable, spell
from ...models.dynamic.tally import exact
from ...models.dynamic.timed import UNKNOWN, Calendar, Timelines
from ...models.facts import pair_codes
from ...scoring.values.weighing import ValueReports
from ..columns import Columns
from ..posts.fetching import shown

_POSTS_SHOWN = 5  # for each change


def flags_turned(found: ValueReports, variables: Sequence[Variable]) -> ValueReports:
    """A flag's denials, as reports that it is false. The tables take reports in this form."""
    flag = np.array([variable.kind == "flag" for variable in variables], bool)[found.variable]
    turned = flag & (found.weight < 0)
    weight = np.where(turned, -found.weight, found.weight)
    return found._replace(value=np.where(turned, 0, found.value), weight=weight)


@dataclass(frozen=True)
class TimelineRows:
    """Which variables and intervals the tables have, and how their codes are written."""

    variables: Sequence[Variable]
    calendar: Calendar
    attested: Bools  # by variable and interval: whether a value may be shown
    shown: Bools  # by variable

    def timeline(self, timelines: Timelines, found: ValueReports) -> pa.Table:
        """A row for every interval of every variable's window."""
        (start, step), intervals = self.calendar, self.attested.shape[1]
        first = [(v.start - start) // step if v.start else 0 for v in self.variables]
        ends = [-((start - v.end) // step) if v.end else intervals for v in self.variables]
        interval, variable = spans(*np.array([first, ends]).clip(0, intervals) * self.shown)
        at, last = timelines.at(variable, interval), np.full_like(interval, intervals - 1)
        columns = self._keys(variable, interval)
        for suffix, until in (("", last), ("_then", interval)):
            value = np.where(self.attested[variable, until], getattr(at, f"value{suffix}"), UNKNOWN)
            unknown = value == UNKNOWN
            columns |= {
                f"value{suffix}": self._values(variable, value),
                f"probability{suffix}": pa.array(getattr(at, f"probability{suffix}"), mask=unknown),
                f"sources{suffix}": pa.array(found.sources(variable, value, until), mask=unknown),
            }
        return pa.table(columns | {"tied": at.tied}, schema=schema.TIMELINE)

    def reported(self, found: ValueReports) -> pa.Table:
        in_moment, variable, interval = pair_codes(found.variable, found.interval)
        in_cell, moment, value = pair_codes(in_moment, found.value)
        columns = {
            **self._keys(variable[moment], interval[moment]),
            "value": self._values(variable[moment], value),
            "weight": np.bincount(in_cell, exact(found.weight)).astype(float),
            "posts": np.bincount(in_cell),
        }
        return pa.table(columns, schema=schema.REPORTED)

    def changes(self, timelines: Timelines, found: ValueReports) -> pa.Table:
        """For each value in hindsight, the weightiest of the first posts that stated it."""
        changed = (np.diff(timelines.variable, prepend=-1) != 0) | (
            np.diff(timelines.value, prepend=-2) != 0
        )
        changed &= self.attested[timelines.variable, -1:].any(axis=1)
        changes = Timelines(**{name: column[changed] for name, column in vars(timelines).items()})
        change = changes.rows(found.variable, found.interval)
        behind = np.flatnonzero((change >= 0) & (found.weight > 0))
        behind = behind[changes.value[change[behind]] == found.value[behind]]
        score = np.minimum(found.weight[behind], 1) - 2.0 * found.interval[behind]
        best = best_in_group(change[behind], score, len(changes.value), 4 * _POSTS_SHOWN)
        rows = behind[best[best >= 0]]
        found, change = found.take(rows), change[rows]
        keys = self._keys(found.variable, changes.interval[change])
        values = {"value": self._values(found.variable, found.value), "weight": found.weight}
        return pa.table(keys | values | {"rank": found.rank, "change": change})

    def spelled(self, variable: int, code: int) -> str:
        labels = self.variables[variable].labels
        return spell(labels[code] if labels else code)

    def _keys(self, variable: Ints, interval: Ints) -> dict[str, pa.Array]:
        start = round(self.calendar.start.timestamp()) * 1_000_000
        step = self.calendar.step // timedelta(microseconds=1)
        return {
            "variable": pa.array([each.name for each in self.variables], pa.string()).take(
                variable
            ),
            "time": pa.array(start + interval * step, schema.TIME),
        }

    def _values(self, variable: Ints, value: Ints) -> pa.Array:
        place, owners, codes = pair_codes(variable, value - UNKNOWN)
        texts = [
            None if code == UNKNOWN else self.spelled(owner, code)
            for owner, code in zip(owners.tolist(), (codes + UNKNOWN).tolist(), strict=True)
        ]
        return pa.array(texts, pa.string()).take(place)


def changes_table(behind: pa.Table, fetched: pa.Table) -> pa.Table:
    """`fetched` has the posts of `TimelineRows.changes`."""
    posts, change = shown(fetched, Columns(behind).rank), Columns(behind).change
    table = pa.table([*behind.columns[:3], *posts.columns, behind["weight"]], schema=schema.CHANGES)
    # Copies say nothing new.
    said = pc.replace_substring_regex(posts["text"], r"^(RT @\w+:? *)+|\s*https?://\S*", "")
    _, new = factorize(hash_strings(said) + change.astype(np.uint64))
    best = best_in_group(change[new], -new, int(change.max(initial=0)) + 1, _POSTS_SHOWN)
    return table.take(new[best[best >= 0]])
