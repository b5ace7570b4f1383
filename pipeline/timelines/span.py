"""The stretch of time that the timelines cover, and the slices' reports within it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from ...data.arrays import Floats, Ints
from ...scoring.values.coherence import EventWords, Words
from ...scoring.values.weighing import ValueReports
from .reports import SliceReports, joined_reports


class Span(NamedTuple):
    first: int  # counted from 1970
    intervals: int
    notes: list[str]  # on the posts that were left out


class SpanReports(NamedTuple):
    """Intervals are counted from the span's first."""

    reports: ValueReports  # in time order
    context: Words  # by report
    event: EventWords
    originals: Floats  # by interval: the posts that are not copies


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


def reports_within(parts: Sequence[SliceReports], span: Span) -> SpanReports:
    def within(intervals: Sequence[Ints]) -> tuple[Ints, Ints]:
        interval = np.concatenate(intervals) - span.first
        rows = np.flatnonzero((interval >= 0) & (interval < span.intervals))
        return rows, interval[rows]

    found = joined_reports(parts)
    rows, _ = within([found.interval])
    rows = rows[np.lexsort((found.value[rows], found.variable[rows], found.rank[rows]))]
    found = found._replace(interval=found.interval - span.first).take(rows)
    context = Words.joined([p.context for p in parts], [len(p.reports.rank) for p in parts])

    samples = [part.vocabulary for part in parts]
    sampled, interval = within([sample.interval for sample in samples])
    words = Words.joined([s.words for s in samples], [len(s.weight) for s in samples])
    weight = np.concatenate([sample.weight for sample in samples])[sampled]
    event = EventWords(words.for_rows(sampled), interval, weight)

    counted, interval = within([part.intervals for part in parts])
    originals = np.concatenate([part.originals for part in parts])[counted]
    posts = np.bincount(interval, originals, span.intervals).astype(float)
    return SpanReports(found, context.for_rows(rows), event, posts)
