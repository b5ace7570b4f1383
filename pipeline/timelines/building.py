"""Timelines of the declared variables, from the posts that were read and scored for the claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import dask
import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Floats, Ints
from ...data.errors import InputError
from ...data.variables import Variable, parse_duration
from ...deploy.runner import Runner
from ...models.dynamic.cadtd import CADTD
from ...models.dynamic.model import Compute, DynamicModel
from ...models.dynamic.tally import distinct_pairs, exact
from ...models.dynamic.timed import Domain, TimedReports
from ...models.dynamic.weighted_cadtd import WeightedCADTD
from ...scoring.values.coherence import coherence, familiarity
from ..posts.batches import ScoredBatch
from .reports import BatchReports, ReportReader, Reports, join_reports, join_words
from .tables import changes_table, reported_table, timeline_table

if TYPE_CHECKING:
    from ...models.baselines.in_time import BaselineInTime

DEFAULT_METHOD = "weighted-ca-dtd"
METHODS: dict[str, type[DynamicModel]] = {DEFAULT_METHOD: WeightedCADTD, "ca-dtd": CADTD}

_MOST_ROWS = 20_000_000
_CIRCULATING = 0.5
_AUDIBLE = 0.15  # of one firm, independent report
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class TimelineTables:
    timeline: pa.Table
    reported: pa.Table
    changes: pa.Table
    summary: dict[str, Any]


def on(runner: Runner) -> Compute:
    """Run a dynamic model's tasks as `dask.delayed` ones."""

    def compute(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
        return runner.compute("timelines", [dask.delayed(_call)(_Task(task)) for task in tasks])

    return compute


class _Task:
    """Hides a task's arrays from Dask, which would otherwise search them for other tasks."""

    def __init__(self, run: Callable[[], Any]) -> None:
        self.run = run


def _call(task: _Task) -> Any:
    return task.run()


def timeline_model(
    method: str | None, parameters: Mapping[str, Any]
) -> "DynamicModel | BaselineInTime":
    """The named method with its settings checked; cheap enough to call before any reading."""
    method = method or DEFAULT_METHOD
    if method.lower() not in METHODS:
        from ...models.baselines.in_time import BaselineInTime

        return BaselineInTime.named(method, parameters)
    model = METHODS[method.lower()]().set_params(**parameters)
    model.check()
    return model


def domain_of(variable: Variable) -> Domain:
    return Domain(
        name=variable.name,
        labels=variable.labels,
        closed=variable.labels is not None,
        constraints=variable.constraints,
        coordinates=[value.at for value in variable.choices],
    )


def build_timelines(
    batches: Sequence[ScoredBatch],
    variables: Sequence[Variable],
    interval: str,
    runner: Runner,
    *,
    complementary: Mapping[int, str] | None = None,
    ignored: Sequence[int] = (),
    claims: Sequence[str] = (),
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    scoring: str = "default",
) -> TimelineTables:
    """Sources are given by their index, and `claims` are the claims' ids by theirs."""
    model, step = timeline_model(method, parameters or {}), parse_duration(interval)
    outlets = dict(complementary or {})
    reader = ReportReader(
        variables,
        step // _MICROSECOND,
        _followed(variables, claims),
        [*outlets],
        ignored,
        scoring == "paper",
    )
    parts = list(runner.map("values", batches, reader, load=ScoredBatch.load, total=len(batches)))
    first, count, notes = _span(parts, step)
    if count * len(variables) > _MOST_ROWS:
        raise InputError(
            f"the posts span {count:,} intervals of {interval}, too many for {len(variables)} "
            "timelines; use a longer interval, or read a shorter time with since and until"
        )
    found, batch = _weighed(parts, first, count, reader)

    # A post with no source is a source of its own.
    named = max(found.source.max(initial=0), *outlets, 0) + 1
    source = np.where(found.source < 0, named + found.rank, found.source)
    reports = TimedReports(
        variable=found.variable,
        interval=found.interval,
        value=found.value,
        weight=found.weight,
        source=source,
        complementary=[*outlets],
        intervals=count,
        start=_EPOCH + first * step,
        step=step,
    )
    domains = [domain_of(variable) for variable in variables]
    model.fit(reports, dict(enumerate(domains)), on(runner))

    mentions = np.bincount(found.variable, minlength=len(variables)).tolist()
    notes += [
        f"No post gives a value for the variable {variable.name!r}; check its phrases and window."
        for variable, mentioned in zip(variables, mentions, strict=True)
        if not mentioned
    ]
    authority = dict(enumerate(model.authority_[: max(outlets, default=-1) + 1].tolist()))
    summary = {
        "method": method or DEFAULT_METHOD,
        "interval_seconds": int(step.total_seconds()),
        "rounds": model.convergence_.rounds,
        "converged": model.convergence_.converged,
        "changes": model.convergence_.changes,
        "reports": {v.name: mentioned for v, mentioned in zip(variables, mentions, strict=True)},
        "crowd_authority": _finite(model.crowd_authority_),
        "authority": {name: _finite(authority.get(code, np.nan)) for code, name in outlets.items()},
        "notes": notes,
    }
    return TimelineTables(
        timeline_table(model.timelines_, variables, reports),
        reported_table(found, variables, reports.calendar),
        changes_table(model.timelines_, found, batch, batches, variables, reports.calendar, runner),
        summary,
    )


def _finite(number: float) -> float | None:
    return None if np.isnan(number) else number


def _followed(variables: Sequence[Variable], claims: Sequence[str]) -> dict[int, int]:
    following = {number: v for number, v in enumerate(variables) if v.claim is not None}
    index = {claim: number for number, claim in enumerate(claims)} if following else {}
    for variable in following.values():
        if variable.claim not in index:
            raise InputError(
                f"variable {variable.name!r} follows the claim {variable.claim!r}, which this run "
                "does not have; take a claim_id from claims.csv"
            )
    return {number: index[str(variable.claim)] for number, variable in following.items()}


def _span(parts: Sequence[BatchReports], step: timedelta) -> tuple[int, int, list[str]]:
    """The first interval and how many there are, without stray dates, and what was left out."""
    notes = []
    if untimed := sum(part.untimed for part in parts):
        notes.append(f"Left out of the timelines for want of a time: {untimed:,} of the posts.")
    every = np.concatenate([np.empty(0, np.int64), *(part.intervals for part in parts)])
    if not len(every):
        return 0, 0, notes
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
    return int(intervals[kept][0]), int(np.ptp(intervals[kept])) + 1, notes


def _weighed(
    parts: Sequence[BatchReports], first: int, count: int, reader: ReportReader
) -> tuple[Reports, Ints]:
    """The reports within the span, in time order and with their coherence; and each one's batch."""
    sizes = [len(part.reports.post) for part in parts]
    found = join_reports([part.reports for part in parts])
    found = found._replace(interval=found.interval - first)
    rows = np.flatnonzero((found.interval >= 0) & (found.interval < count))
    rows = rows[np.lexsort((found.value[rows], found.variable[rows], found.rank[rows]))]
    found, batch = found.take(rows), np.repeat(np.arange(len(parts)), sizes)[rows]
    if reader.paper or not len(rows):
        return found, batch
    sampled = np.concatenate([part.topic_interval for part in parts]) - first
    familiar = familiarity(
        join_words([part.context for part in parts], sizes).for_rows(rows),
        found.interval,
        join_words([part.topics for part in parts], [len(part.topic_weight) for part in parts]),
        sampled.clip(0, count),
        np.concatenate([part.topic_weight for part in parts]) * (sampled >= 0),
    )
    coherent = coherence(familiar, found.variable, found.interval)
    coherent[np.isin(found.variable, [*reader.followed])] = 1
    found = found._replace(weight=found.weight * coherent * _circulation(found))
    heard = _once_audible(found)
    return found.take(heard), batch[heard]


def _once_audible(found: Reports) -> Bools:
    """The reports from each variable's first interval with more than a murmur.

    With nothing to oppose it, the faintest guess would otherwise set a value, and a sure one.
    """
    variable, interval, moment = distinct_pairs(found.variable, found.interval)
    audible = np.bincount(moment, exact(np.abs(found.weight))) >= _AUDIBLE
    opens = np.full(variable.max() + 1, interval.max() + 1)
    np.minimum.at(opens, variable[audible], interval[audible])
    return found.interval >= opens[found.variable]


def _circulation(found: Reports) -> Floats:
    """The factor by which each copy's weight rises, for showing that a value is still current.

    Late copies weigh almost nothing, and a value that is only ever repeated word for word would go
    unheard. So an interval's reports of one value share a least independence.
    """
    *_, moment = distinct_pairs(found.variable, found.interval)
    *_, cell = distinct_pairs(moment, 2 * found.value + (found.weight > 0))
    return np.maximum(1, _CIRCULATING / np.bincount(cell)[cell] / found.independence)
