"""Scored posts as reports: who said what of which claim, and how credibly."""

from dataclasses import dataclass
from typing import Any

import dask.array
import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.grouping import factorize
from ...models.tsc import most_reports, tsc_chunk, tsc_of
from ...scoring.evidence.independence import DOUBTFUL
from ...scoring.evidence.weighing import share_so_far, witnesses
from ..columns import Columns, rows_of, table_of
from ..flow import by_range, combined, each, once
from ..schemas import FLAG, NO_TIME, NUMBER, WEIGHT, declare
from ..scored import Scored

# What a method reads. Within a bucket of claims they are in time order.
REPORTS = declare(
    rank=pa.int64(),
    time=pa.int64(),
    source=NUMBER,
    claim=NUMBER,
    credibility=WEIGHT,
    independent=FLAG,
    corrects=FLAG,  # whether its post negates the claim's own words
    voice=FLAG,  # whether it asserts the claim in a post of its own, even as an echo
)
WITNESSED = declare(
    rank=pa.int64(), source=NUMBER, claim=NUMBER, credibility=WEIGHT, corrects=FLAG, witness=FLAG
)
# A row for each claim that has a report.
SUMMARIES = declare(
    claim=NUMBER,
    depth=NUMBER,  # the TSC's, were it of this claim's bucket alone
    supporters=pa.int64(),  # independent sources
    deniers=pa.int64(),
    support=WEIGHT,  # the plain sums of credibility
    denial=WEIGHT,
    attested=WEIGHT,  # the support that is independent
    voices=WEIGHT,  # the sources that assert it in posts of their own
    middle=pa.int64(),  # the time by which half of it was in
)


@dataclass(frozen=True)
class HeardReports:
    """The reports that a method reads."""

    by_claim: Bag  # of `REPORTS`
    by_source: Bag  # of `WITNESSED`, in the buckets of the sources
    summaries: Columns  # a row of `SUMMARIES` for each claim
    groups: Delayed


def hear(
    scored: Scored, reports: Bag, groups: Delayed, *also: Delayed
) -> tuple[HeardReports, list[Any]]:
    """Regroup `reports` from buckets of claims to those of sources. `also` are kept as well."""
    flow, witnessed = scored.flow, each(mark_witnesses, reports)
    summaries = combined(each(summarize_claims, reports, witnessed))
    by_source = flow.exchange(by_range("source", scored.sources.starts[1:-1]), send_on, witnessed)
    kept = flow.keep("reports", reports, by_source, summaries, groups, *also)
    reports, by_source, summaries, groups, *others = kept
    (summaries,) = flow.compute("reports", summaries)
    return HeardReports(
        reports, by_source, for_each_claim(summaries, len(scored.claims)), groups
    ), others


def send_on(reports: pa.Table) -> pa.Table:
    return reports


def tsc_heard(scored: Scored, heard: HeardReports) -> dask.array.Array:
    """Each bucket of sources becomes a chunk, where it is."""
    claims, depth = len(scored.claims), int(heard.summaries.depth.max(initial=1))
    buckets = heard.by_source.to_delayed(optimize_graph=False)
    chunks = [
        once(build_chunk, bucket, first=span.start, shape=(len(span), claims, depth))
        for bucket, span in zip(buckets, scored.sources.spans, strict=True)
    ]
    return tsc_of(chunks, [*map(len, scored.sources.spans)], claims, depth)


def build_chunk(bucket: list[pa.Table], first: int, shape: tuple[int, int, int]) -> Any:
    reports = Columns(bucket[0])
    return tsc_chunk(reports.source - first, reports.claim, reports.credibility, shape)


def own_reports(scored: pa.Table) -> pa.Table:
    """Each post's own credibility on its own claim."""
    posts = Columns(scored)
    independent, corrects = posts.independence >= DOUBTFUL, np.zeros(len(posts), np.bool_)
    reports = table_of(REPORTS, scored, independent=independent, corrects=corrects, voice=corrects)
    return rows_of(reports, posts.credibility != 0)


def mark_witnesses(bucket: pa.Table) -> pa.Table:
    reports = Columns(bucket)
    witness = witnesses(reports.source, reports.claim, reports.credibility, reports.independent)
    return table_of(WITNESSED, bucket, witness=witness)


def summarize_claims(bucket: pa.Table, witnessed: pa.Table) -> pa.Table:
    reports, witness = Columns(bucket), Columns(witnessed).witness
    claim, first = factorize(reports.claim.astype(np.int64))
    claims, said = len(first), reports.credibility
    support = np.maximum(said, 0) * reports.independent
    halfway = np.flatnonzero((share_so_far(claim, support, claims) >= 0.5) & (support > 0))
    middle = np.full(claims, NO_TIME)
    np.minimum.at(middle, claim[halfway], reports.time[halfway])
    sums = {
        "support": np.maximum(said, 0),
        "denial": np.maximum(-said, 0),
        "attested": support,
        "voices": witnesses(reports.source, claim, said, reports.voice) & (said > 0),
    }
    return table_of(
        SUMMARIES,
        claim=reports.claim[first],
        depth=np.full(claims, most_reports(reports.source, reports.claim), np.int32),
        supporters=np.bincount(claim[witness & (said > 0)], minlength=claims),
        deniers=np.bincount(claim[witness & (said < 0)], minlength=claims),
        middle=middle,
        **{name: np.bincount(claim, values, claims) for name, values in sums.items()},
    )


def for_each_claim(summaries: pa.Table, claims: int) -> Columns:
    """The summaries in the claims' order, with zeros for the claims that have no report."""
    given, columns = Columns(summaries), {}
    for name in SUMMARIES.names:
        values = getattr(given, name)
        columns[name] = np.full(claims, NO_TIME if name == "middle" else 0, values.dtype)
        columns[name][given.claim] = values
    return Columns(table_of(SUMMARIES, **columns))
