"""A dynamic model's results as the tables of a result folder."""

import operator
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data import schema
from ...data.arrays import Ints
from ...data.grouping import best_in_group, factorize
from ...data.hashing import hash_strings
from ...data.variables import Variable, spell
from ...deploy.runner import Runner
from ...models.dynamic.tally import distinct_pairs, exact
from ...models.dynamic.timed import UNKNOWN, Calendar, TimedReports, Timelines
from ...scoring.values.roles import spans
from ..posts.batches import ScoredBatch
from .reports import Reports

_POSTS_SHOWN = 5  # for each change


def timeline_table(
    timelines: Timelines, variables: Sequence[Variable], reports: TimedReports
) -> pa.Table:
    """A row for every interval of every variable's window."""
    start, step = calendar = reports.calendar
    first = [(v.start - start) // step if v.start else 0 for v in variables]
    ends = [-((start - v.end) // step) if v.end else reports.intervals for v in variables]
    interval, variable = spans(*np.array([first, ends], np.int64).clip(0, reports.intervals))
    found = timelines.at(variable, interval)
    columns = [
        *_keys(variables, calendar, variable, interval, found.value),
        pa.array(found.probability, mask=found.value == UNKNOWN),
        _spelled(variables, variable, found.value_then),
        pa.array(found.probability_then, mask=found.value_then == UNKNOWN),
    ]
    return pa.table(columns, schema=schema.TIMELINE)


def reported_table(found: Reports, variables: Sequence[Variable], calendar: Calendar) -> pa.Table:
    found = _flags_turned(found, variables)
    variable, interval, in_moment = distinct_pairs(found.variable, found.interval)
    moment, value, in_cell = distinct_pairs(in_moment, found.value)
    columns = [
        *_keys(variables, calendar, variable[moment], interval[moment], value),
        np.bincount(in_cell, exact(found.weight)).astype(float),
        np.bincount(in_cell),
    ]
    return pa.table(columns, schema=schema.REPORTED)


def changes_table(
    timelines: Timelines,
    found: Reports,
    batch: Ints,
    batches: Sequence[ScoredBatch],
    variables: Sequence[Variable],
    calendar: Calendar,
    runner: Runner,
) -> pa.Table:
    """For each value in hindsight, the weightiest of the first posts that stated it in its time."""
    found = _flags_turned(found, variables)
    changed = (np.diff(timelines.variable, prepend=-1) != 0) | (
        np.diff(timelines.value, prepend=-2) != 0
    )
    changes = Timelines(**{name: column[changed] for name, column in vars(timelines).items()})
    change = changes.rows(found.variable, found.interval)
    behind = np.flatnonzero((change >= 0) & (found.weight > 0))
    behind = behind[changes.value[change[behind]] == found.value[behind]]
    score = np.minimum(found.weight[behind], 1) - 2.0 * found.interval[behind]
    best = best_in_group(change[behind], score, len(changes.value), 4 * _POSTS_SHOWN)
    rows = behind[best[best >= 0]]
    if not len(rows):
        return schema.CHANGES.empty_table()

    by_batch = np.argsort(batch[rows], kind="stable")
    numbers, starts = np.unique(batch[rows][by_batch], return_index=True)
    wanted = zip(numbers, np.split(found.post[rows][by_batch], starts[1:]), strict=True)
    fetches = [partial(_posts, batches[number], posts) for number, posts in wanted]
    tables = runner.map("changes", fetches, _unchanged, load=operator.call, total=len(fetches))
    posts = pa.concat_tables(tables).take(np.argsort(by_batch))
    interval = changes.interval[change[rows]]
    columns = [
        *_keys(variables, calendar, found.variable[rows], interval, found.value[rows]),
        *posts.columns,
        found.weight[rows],
    ]
    table = pa.table(columns, schema=schema.CHANGES)
    # Copies say nothing new.
    said = pc.replace_substring_regex(posts["text"], r"^(RT @\w+:? *)+|\s*https?://\S*", "")
    _, new = factorize(hash_strings(said) + change[rows].astype(np.uint64))
    shown = best_in_group(change[rows][new], -new, len(changes.value), _POSTS_SHOWN)
    return table.take(new[shown[shown >= 0]])


def _posts(batch: ScoredBatch, rows: Ints) -> pa.Table:
    return batch.load().posts.select(["id", "source", "time", "text", "url"]).take(rows)


def _unchanged(posts: pa.Table) -> pa.Table:
    return posts


def _flags_turned(found: Reports, variables: Sequence[Variable]) -> Reports:
    """A flag's denials, as reports that it is false."""
    flag = np.array([variable.kind == "flag" for variable in variables], bool)[found.variable]
    turned = flag & (found.weight < 0)
    weight = np.where(turned, -found.weight, found.weight)
    return found._replace(value=np.where(turned, 0, found.value), weight=weight)


def _keys(
    variables: Sequence[Variable], calendar: Calendar, variable: Ints, interval: Ints, value: Ints
) -> list[pa.Array]:
    start = round(calendar.start.timestamp()) * 1_000_000
    return [
        pa.array([declared.name for declared in variables], pa.string()).take(variable),
        pa.array(start + interval * (calendar.step // timedelta(microseconds=1)), schema.TIME),
        _spelled(variables, variable, value),
    ]


def _spelled(variables: Sequence[Variable], variable: Ints, value: Ints) -> pa.Array:
    owners, codes, place = distinct_pairs(variable, value - UNKNOWN)
    labels = [declared.labels for declared in variables]
    texts = [
        None if code == UNKNOWN else spell((labels[owner] or range(code + 1))[code])
        for owner, code in zip(owners.tolist(), (codes + UNKNOWN).tolist(), strict=True)
    ]
    return pa.array(texts, pa.string()).take(place)
