"""From the reports of all slices to the timelines. It runs on the worker that holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...data.arrays import Floats, Ints
from ...data.errors import InputError
from ...data.grouping import factorize
from ...data.variables import Variable
from ...models.dynamic.timed import UNKNOWN, Calendar, CountWording, Domain, TimedReports, Timelines
from ...scoring.values.coherence import Vocabulary, Words
from ...scoring.values.extraction import accumulates
from ...scoring.values.weighing import ValueReports, Weighed, report_signs, weigh, without_repeats
from .reports import SliceReports
from .tables import Rows, flags_turned

if TYPE_CHECKING:
    from ...models.baselines.in_time import BaselineInTime
    from ...models.dynamic.cadtd_base import DynamicModel

_MOST_ROWS = 20_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A constraint is contradicted if it rules out a value with this probability and these sources.
_STRONG_PROBABILITY, _STRONG_SOURCES = 0.75, 3


class TimelineTables(NamedTuple):
    timeline: pa.Table
    reported: pa.Table
    changes: pa.Table
    summary: dict[str, Any]


class Span(NamedTuple):
    first: int  # counted from 1970
    intervals: int
    notes: list[str]  # on the posts that were left out


@dataclass(frozen=True)
class TimelineFitter:
    model: "DynamicModel | BaselineInTime"
    variables: Sequence[Variable]
    declared: bool  # else they are the usual tolls, and are shown only where the posts report them
    step: timedelta
    outlets: Mapping[int, str]  # the names of the complementary sources, by their numbers
    paper: bool

    def __call__(self, parts: Sequence[SliceReports]) -> TimelineTables:
        """The table of changes still lacks its posts' words."""
        span = span_of(parts, self.step)
        try:
            return self._fit(parts, span)
        except InputError as error:
            if self.declared:
                raise
            # Nobody asked for these timelines, so the run goes on without them.
            empty = self._fit(parts, Span(0, 0, []))
            empty.summary["notes"].append(f"The tolls were not followed: {error}.")
            return empty

    def _fit(self, parts: Sequence[SliceReports], span: Span) -> TimelineTables:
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
        rows = Rows(variables, calendar, attested, valued | self.declared)
        notes = span.notes if self.declared or valued.any() else []
        mentions = np.bincount(found.variable, minlength=len(variables)).tolist()
        for code in np.flatnonzero(~valued & self.declared).tolist():
            notes.append(_no_value(variables[code], mentions[code]))
        found = flags_turned(found.take(rows.shown[found.variable]), variables)
        if unconstrained:
            notes += _contradictions(timelines, unconstrained, found, rows)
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
        found, context, event, posts = gather(parts, span)
        if self.paper:
            always = np.ones((len(self.variables), span.intervals), bool)
            found = found._replace(weight=found.weight * found.independence)
            return Weighed(found, np.ones(len(found.rank), bool), always)
        signs = report_signs(found, context, event)
        return weigh(without_repeats(found, context), signs, posts, self.variables)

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


def span_of(parts: Sequence[SliceReports], step: timedelta) -> Span:
    """The intervals from the first post to the last, without stray dates."""
    notes = []
    if untimed := sum(part.untimed for part in parts):
        notes.append(f"Left out of the timelines for want of a time: {untimed:,} of the posts.")
    every = np.concatenate([part.intervals for part in parts])
    if not len(every):
        return Span(0, 0, notes)
    intervals, place = np.unique(every, return_inverse=True)
    posts = np.bincount(place, np.concatenate([part.posts for part in parts]))
    # A year's silence parts the posts into stretches; a tiny one, or one at time zero, is stray.
    silence = max(timedelta(days=365) // step, 100)
    stretch = np.cumsum(np.diff(intervals, prepend=intervals[0]) > silence)
    sizes = np.bincount(stretch, posts * (np.abs(intervals) > timedelta(days=1) // step))
    real = np.flatnonzero((sizes > max(3, sizes.sum() / 100)) | (sizes == sizes.max()))
    kept = (stretch >= real[0]) & (stretch <= real[-1])
    if strays := int(posts[~kept].sum()):
        example = np.datetime64(int(intervals[~kept][0]) * int(step.total_seconds()), "s")
        notes.append(
            f"Left out of the timelines for a date far from the rest, such as "
            f"{example.astype('datetime64[D]')}: {strays:,} of the posts."
        )
    return Span(int(intervals[kept][0]), int(np.ptp(intervals[kept])) + 1, notes)


def gather(
    parts: Sequence[SliceReports], span: Span
) -> tuple[ValueReports, Words, Vocabulary, Floats]:
    """The span's reports in time order, the words around them, the event's words, and its original
    posts by interval. Intervals are now counted from the span's first.
    """

    def within(intervals: Sequence[Ints]) -> tuple[Ints, Ints]:
        interval = np.concatenate(intervals) - span.first
        rows = np.flatnonzero((interval >= 0) & (interval < span.intervals))
        return rows, interval[rows]

    found = ValueReports._make(map(np.concatenate, zip(*(p.reports for p in parts), strict=True)))
    rows, _ = within([found.interval])
    rows = rows[np.lexsort((found.value[rows], found.variable[rows], found.rank[rows]))]
    found = found._replace(interval=found.interval - span.first).take(rows)
    context = Words.joined([p.context for p in parts], [len(p.reports.rank) for p in parts])

    samples = [part.vocabulary for part in parts]
    sampled, interval = within([sample.interval for sample in samples])
    words = Words.joined([s.words for s in samples], [len(s.weight) for s in samples])
    weight = np.concatenate([sample.weight for sample in samples])[sampled]
    event = Vocabulary(words.for_rows(sampled), interval, weight)

    counted, interval = within([part.intervals for part in parts])
    originals = np.concatenate([part.originals for part in parts])[counted]
    posts = np.bincount(interval, originals, span.intervals).astype(float)
    return found, context.for_rows(rows), event, posts


def _no_value(variable: Variable, mentions: int) -> str:
    name = repr(variable.name)
    if not mentions:
        return f"No post gives a value for the variable {name}; check its phrases and window."
    return (
        f"The variable {name} has no value: its reports ({mentions:,}) are too few, or seem "
        "to be about other events. The table `reported` lists them."
    )


def _contradictions(held: Timelines, free: Timelines, found: ValueReports, rows: Rows) -> list[str]:
    """For each variable, the best attested value that its constraints kept out of the timeline."""
    held = held.at(free.variable, free.interval)
    sources = found.sources(free.variable, free.value, free.interval * 0 + rows.attested.shape[1])
    strong = (free.probability >= _STRONG_PROBABILITY) & (sources >= _STRONG_SOURCES)
    # A value that the timeline shows at another time has only been moved.
    shown = {*zip(held.variable.tolist(), held.value.tolist(), strict=True)}
    last = np.diff(free.variable, append=-1) != 0
    notes: dict[int, str] = {}
    clashes = np.flatnonzero(strong & (held.value != free.value) & (free.value != UNKNOWN))
    for row in clashes[np.argsort(-sources[clashes], kind="stable")].tolist():
        code, value = int(free.variable[row]), int(free.value[row])
        if rows.variables[code].constraints and (last[row] or (code, value) not in shown):
            when = rows.calendar.start + int(free.interval[row]) * rows.calendar.step
            notes.setdefault(
                code,
                f"The posts contradict the constraints on {rows.variables[code].name!r}: "
                f"{sources[row]:,} independent sources report {rows.spelled(code, value)}, which "
                f"would be its value at {when:%Y-%m-%d %H:%M} UTC. The timeline obeys the "
                "constraints; remove them to follow the posts.",
            )
    return [notes[code] for code in sorted(notes)]


def _finite(number: float) -> float | None:
    return None if np.isnan(number) else float(number)
