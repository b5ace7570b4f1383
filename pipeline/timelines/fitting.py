"""From the reports of all slices to the timelines. It runs on the worker that holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...data.errors import InputError
from ...data.grouping import factorize
from ...data.variables import Variable
from ...models.dynamic.timed import Calendar, CountWording, Domain, TimedReports
from ...scoring.values.extraction import accumulates
from ...scoring.values.weighing import (
    ValueReports,
    Weighed,
    report_signs,
    weigh_reports,
    without_repeats,
)
from .notes import contradictions, no_value
from .reports import SliceReports
from .span import Span, reports_within, span_of
from .tables import TimelineRows, flags_turned

if TYPE_CHECKING:
    from ...models.baselines.in_time import BaselineInTime
    from ...models.dynamic.cadtd_base import DynamicModel

_MOST_ROWS = 20_000_000  # of the timeline table, which is held in memory
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class TimelineTables(NamedTuple):
    timeline: pa.Table
    reported: pa.Table
    changes: pa.Table
    summary: dict[str, Any]


@dataclass(frozen=True)
class TimelineFitter:
    model: "DynamicModel | BaselineInTime"
    variables: Sequence[Variable]
    declared: bool  # else they are the usual tolls, and are shown only where the posts report them
    step: timedelta
    outlets: Mapping[int, str]  # the names of the complementary sources, by their numbers
    paper: bool

    def fit(self, parts: Sequence[SliceReports]) -> TimelineTables:
        """The table of changes still lacks its posts' words."""
        span = span_of(parts, self.step)
        try:
            return self._fit_span(parts, span)
        except InputError as error:
            if self.declared:
                raise
            # Nobody asked for these timelines, so the run goes on without them.
            empty = self._fit_span(parts, Span(0, 0, []))
            empty.summary["notes"].append(f"The tolls were not followed: {error}.")
            return empty

    def _fit_span(self, parts: Sequence[SliceReports], span: Span) -> TimelineTables:
        variables, model = self.variables, self.model
        if span.intervals * len(variables) > _MOST_ROWS:
            raise InputError(
                f"the posts span {span.intervals:,} intervals of {self.step}, too many for "
                f"{len(variables)} timelines; use a longer interval, or read a shorter time with "
                "since and until"
            )
        found, heard, attested = self._weighed(parts, span)
        calendar = Calendar(_EPOCH + span.first * self.step, self.step)
        reports = self._timed(found.take(heard), calendar, span.intervals)
        domains = dict(enumerate(map(domain_of, variables)))
        free = {code: replace(domain, constraints=()) for code, domain in domains.items()}
        unconstrained = model.fit(reports, free).timelines_ if free != domains else None
        timelines = model.fit(reports, domains).timelines_

        valued = np.isin(np.arange(len(variables)), timelines.variable) & attested.any(axis=1)
        rows = TimelineRows(variables, calendar, attested, valued | self.declared)
        notes = span.notes if self.declared or valued.any() else []
        mentions = np.bincount(found.variable, minlength=len(variables)).tolist()
        for code in np.flatnonzero(~valued & self.declared).tolist():
            notes.append(no_value(variables[code], mentions[code]))
        found = flags_turned(found.take(rows.shown[found.variable]), variables)
        if unconstrained:
            notes += contradictions(timelines, unconstrained, found, rows)
        authority = np.append(model.authority_, np.full(len(self.outlets), np.nan))
        summary = {
            "interval_seconds": int(self.step.total_seconds()),
            "rounds": model.convergence_.rounds,
            "converged": model.convergence_.converged,
            "changes": model.convergence_.changes,
            "reports": {
                v.name: mentions[code] for code, v in enumerate(variables) if rows.shown[code]
            },
            "crowd_authority": _finite(model.crowd_authority_),
            "authority": dict(zip(self.outlets.values(), map(_finite, authority), strict=False)),
            "notes": notes,
        }
        tables = (
            rows.timeline(timelines, found),
            rows.reported(found),
            rows.changes(timelines, found),
        )
        return TimelineTables(*tables, summary)

    def _weighed(self, parts: Sequence[SliceReports], span: Span) -> Weighed:
        found, context, event, posts = reports_within(parts, span)
        if self.paper:
            always = np.ones((len(self.variables), span.intervals), bool)
            found = found._replace(weight=found.weight * found.independence)
            return Weighed(found, np.ones(len(found.rank), bool), always)
        signs = report_signs(found, context, event)
        return weigh_reports(without_repeats(found, context), signs, posts, self.variables)

    def _timed(self, found: ValueReports, calendar: Calendar, intervals: int) -> TimedReports:
        outlets = np.array([*self.outlets], np.int64)
        rose, fell = found.revision > 0, found.revision < 0
        return TimedReports(
            variable=found.variable,
            interval=found.interval,
            value=found.value,
            weight=found.weight,
            source=factorize(np.append(outlets, found.source))[0][len(outlets) :],
            wording=CountWording(found.may_be_more, found.may_be_less, rose, fell),
            complementary=np.arange(len(outlets)),
            intervals=intervals,
            start=calendar.start,
            step=calendar.step,
        )


def domain_of(variable: Variable) -> Domain:
    return Domain(
        name=variable.name,
        labels=variable.labels,
        closed=variable.labels is not None,
        constraints=variable.constraints,
        coordinates=[value.at for value in variable.choices],
        in_news=True,
        grows=accumulates(variable),
    )


def _finite(number: float) -> float | None:
    return None if np.isnan(number) else float(number)
