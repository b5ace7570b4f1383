"""What the result says of each claim beyond its verdict: its evidence, spread and links."""

from functools import partial

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import best_in_group, factorize_pairs
from ...deploy.runner import share
from ...scoring.claims.tracking import coverage
from ...scoring.evidence.independence import DOUBTFUL
from ..columns import Columns, best_rows, find_sorted, joined, rows_of, summed, table_of
from ..flow import bag_of, combined, each, once
from ..posts.fetching import fetch
from ..posts.texts import Texts
from ..schemas import FLAG, HASH, NO_TIME, NUMBER, PORTABLE_TEXTS, WEIGHT, declare
from ..scored import Scored
from ..verdicts.judging import Findings

_SHOWN = 3  # posts on each side of a claim, and links
_STEPS = np.array([1, 5, 15, 30, 60, 180, 360, 720, 1440, 10_080, 43_200, 525_600]) * 60
_MOST_STEPS = 600
_STRAYS = 200  # one post in so many, at either end, does not lengthen the event
_KINDS = ("asserting", "denying", "copied", "other")
_COUNTS = (*_KINDS, "elsewhere")  # the last are those of the denying that stand on other claims
_PLAINLY = 0.5  # the least attitude of a post that is shown as asserting a claim
_SAME_STORY = 0.35  # the least share of a statement that it holds, if the claim was not read

WITNESSES = declare(claim=NUMBER, denies=FLAG, corrects=FLAG, rank=pa.int64(), weight=WEIGHT)
SPREAD = declare(claim=NUMBER, time=pa.int64(), **dict.fromkeys(_COUNTS, pa.int64()))
FIRSTS = declare(claim=NUMBER, rank=pa.int64(), clarity=pa.int8())
LINKS = declare(claim=NUMBER, link=HASH, rank=pa.int64(), posts=pa.int64())


def weightiest(scored: Scored, found: Findings) -> Delayed:
    """The weightiest independent posts on either side of each claim, as `WITNESSES`."""
    spans = bag_of(scored.sources.spans)
    return combined(each(weigh_witnesses, found.heard.by_source, found.reliability, spans), _best)


def weigh_witnesses(bucket: pa.Table, reliability: Floats, sources: range) -> pa.Table:
    bucket = rows_of(bucket, Columns(bucket).witness)
    reports = Columns(bucket)
    weight = np.abs(reports.credibility) * reliability[reports.source - sources.start]
    return _best(table_of(WITNESSES, bucket, denies=reports.credibility < 0, weight=weight))


def _best(witnesses: pa.Table) -> pa.Table:
    in_time = witnesses.take(np.argsort(Columns(witnesses).rank, kind="stable"))
    return best_rows(in_time, ["claim", "denies"], Columns(in_time).weight, _SHOWN)


def first_assertions(scored: Scored) -> Delayed:
    """Each claim's first post that plainly asserts its statement, or the nearest, as `FIRSTS`."""
    arguments = scored.posts, scored.texts, scored.statements, share(scored.claims.read_closely)
    return combined(each(find_first, *arguments), _clearest)


def find_first(scored: pa.Table, texts: Texts, statements: pa.Table, was_read: Bools) -> pa.Table:
    every = Columns(scored)
    rows = np.flatnonzero(every.attitude > 0)
    rows = rows[factorize_pairs(every.claim[rows], every.text_row[rows])[1]]
    posts = Columns(scored.take(rows))
    claims, stated = np.unique(posts.claim, return_inverse=True)
    known = texts.followed_by(statements.select(PORTABLE_TEXTS.names).take(claims))

    def covers(some: Ints) -> Bools:
        return coverage(known.terms, posts.text_row[some], len(texts) + stated[some]) >= _SAME_STORY

    clarity, tells_it = 2 * (posts.attitude >= _PLAINLY) + ~posts.is_reply, was_read[posts.claim]
    # Most claims' leading posts tell their story, and then the others need not be compared.
    leading = best_in_group(stated, clarity, len(claims))[:, 0]
    tells_it[leading] |= covers(leading)
    others = np.flatnonzero(~tells_it[leading][stated])
    tells_it[others] = covers(others)
    clarity += 4 * tells_it
    return _clearest(table_of(FIRSTS, posts.table, clarity=clarity.astype(np.int8)))


def _clearest(posts: pa.Table) -> pa.Table:
    return best_rows(posts, ["claim"], Columns(posts).clarity.astype(np.float64), 1)


def spread(scored: Scored, found: Findings, least_seconds: int) -> tuple[Delayed, Delayed]:
    """Posts of each kind by claim and interval, as `SPREAD`; and the interval's seconds.

    Posts are counted as the method read them, so that no claim has more sources than posts.
    """
    stray = scored.dated // _STRAYS
    ends = np.array([stray, scored.dated - 1 - stray] if scored.dated else [], np.int64)
    fetched = fetch(scored.records, scored.posts, share(ends))
    seconds = once(choose_interval, fetched, least=least_seconds)
    corrections = combined(each(shown_corrections, found.heard.by_source))
    return combined(each(count_spread, scored.posts, corrections, seconds), _add_cells), seconds


def choose_interval(ends: pa.Table, least: int) -> int:
    span = np.ptp(ends["time"].cast(pa.int64()).to_numpy()) / 1e6 if len(ends) else 0
    return int(
        _STEPS[min(np.searchsorted(_STEPS, max(span / _MOST_STEPS, least)), len(_STEPS) - 1)]
    )


def shown_corrections(bucket: pa.Table) -> pa.Table:
    reports = Columns(bucket)
    counted = reports.witness & reports.corrects & (reports.credibility < 0)
    return rows_of(bucket.select(["rank", "claim"]), counted)


def count_spread(scored: pa.Table, corrections: pa.Table, seconds: int) -> pa.Table:
    """Each post on its own claim, then on the others that it corrects. No time is a time too."""
    posts, step = Columns(scored), seconds * 10**6
    row = find_sorted(Columns(corrections).rank, posts.rank)
    row, corrected = row[row >= 0], Columns(corrections).claim[row >= 0]
    is_own = corrected == posts.claim[row]
    side = np.sign(posts.attitude)
    side[row[is_own]] = -1
    time = np.where(posts.time == NO_TIME, NO_TIME, posts.time // step * step)
    copied = posts.independence < DOUBTFUL
    own = (side > 0) & ~copied, side < 0, (side > 0) & copied, side == 0, np.zeros(len(posts))
    others = np.outer([0, 1, 0, 0, 1], np.ones(np.count_nonzero(~is_own)))
    counts = {
        name: np.append(of_own, of_others).astype(np.int64)
        for name, of_own, of_others in zip(_COUNTS, own, others, strict=True)
    }
    claim, time = np.append(posts.claim, corrected[~is_own]), np.append(time, time[row[~is_own]])
    return _add_cells(table_of(SPREAD, claim=claim, time=time, **counts))


_add_cells = partial(summed, keys=["claim", "time"], totals=_COUNTS)


def count_sides(cells: pa.Table, claims: int) -> dict[str, Ints]:
    """The columns of the claims table that must agree with the spread."""
    counts = Columns(cells)
    sides = {
        "posts_for": counts.asserting + counts.copied,
        "posts_against": counts.denying,
        "posts_elsewhere": counts.elsewhere,
    }
    return {
        name: np.bincount(counts.claim + 1, posts, claims + 1)[1:].astype(np.int64)
        for name, posts in sides.items()
    }


def list_spread(cells: pa.Table) -> pa.Table:
    """The cells that have a time, with the whole event's as those of claim -1."""
    counts = Columns(cells := rows_of(cells, Columns(cells).time != NO_TIME))
    once_each = {
        "claim": np.full(len(cells), -1, np.int32),
        "denying": counts.denying - counts.elsewhere,
    }
    both = joined(
        [_add_cells(table_of(SPREAD, cells, **once_each)), rows_of(cells, counts.claim >= 0)]
    )
    return both.sort_by([("claim", "ascending"), ("time", "ascending")])


def most_shared(scored: Scored) -> Delayed:
    """The links most shared on each claim, each with the first post that has it, as `LINKS`."""
    flow = scored.flow
    counts = flow.exchange(flow.by("claim"), count_links, scored.posts, scored.texts)
    return combined(each(choose_links, counts))


def count_links(scored: pa.Table, texts: Texts) -> pa.Table:
    posts = Columns(scored)
    link = Columns(texts.table).link[posts.text_row]
    links = table_of(LINKS, scored, link=link, posts=np.ones(len(posts), np.int64))
    return _add_links(rows_of(links, (link != 0) & (posts.claim >= 0)))


_add_links = partial(summed, keys=["claim", "link"], totals=["posts"])


def choose_links(counts: pa.Table) -> pa.Table:
    links = _add_links(counts)
    return best_rows(links, ["claim"], Columns(links).posts, _SHOWN)
