"""What the result says of each claim beyond its verdict: its evidence, spread and links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...data.arrays import Ints
from ...data.grouping import best_in_group, factorize, group_order
from ..claims.textwork import Scored
from ..posts.batches import ScoredBatch
from ..posts.corpus import in_turn
from ..posts.digest import NO_TIME, Columns
from ..verdicts.judging import Findings
from .shown import handles

ROLES = ("statement", "first", "for", "against", "correction")
_SHOWN = 3  # posts on each side of a claim, and links
_STEPS = np.array([1, 5, 15, 30, 60, 180, 360, 720, 1440, 10_080, 43_200, 525_600]) * 60
_MOST_STEPS = 600


@dataclass(frozen=True)
class Reach:
    """How each claim travelled, and by whom. No verdict enters it, so it is found beside them."""

    first: Ints
    spread: Columns
    seconds: int  # in each interval of the spread
    links: Columns
    handles: pa.ChunkedArray

    @staticmethod
    def of(scored: Scored, batches: Sequence[ScoredBatch]) -> "Reach":
        names = handles(batches, scored, slice(None), in_turn)
        return Reach(first_posts(scored), *_spread(scored), _links(scored), names)


def first_posts(scored: Scored) -> Ints:
    """Each claim's earliest post, or -1."""
    claim = scored.posts.claim
    return best_in_group(claim, np.zeros(len(claim)), scored.claims)[:, 0]


def evidence(scored: Scored, found: Findings, first: Ints) -> Columns:
    """Each claim's statement, first post, and weightiest independent posts on either side."""
    reports, rows = found.reports, found.reports.witnesses
    post, claim = reports.post[rows], reports.claim[rows]
    weight = reports.credibility[rows] * found.reliability[reports.source[rows]]
    best = best_in_group(2 * claim + (weight < 0), np.abs(weight), 2 * scored.claims, _SHOWN)
    best = best[best >= 0]
    corrects = False if found.corrects is None else found.corrects[rows[best]]
    every, nothing = np.arange(scored.claims), np.zeros(scored.claims)
    columns = {
        "claim": np.concatenate([every, every, claim[best]]),
        "role": np.concatenate(
            [nothing, nothing + 1, 2 + (weight[best] < 0) * (1 + corrects)]
        ).astype(int),
        "post": np.concatenate([scored.statement, first, post[best]]),
        "weight": np.concatenate([nothing, nothing, np.abs(weight[best])]),
    }
    order = group_order(columns["claim"], scored.claims)
    order = order[columns["post"][order] >= 0]
    return {name: values[order] for name, values in columns.items()}


def _spread(scored: Scored) -> tuple[Columns, int]:
    """Posts of each kind by claim and interval, the whole event's as claim -1; and the interval."""
    time = scored.corpus.time[: np.searchsorted(scored.corpus.time, NO_TIME)]
    stray = len(time) // 200
    span = (time[-1 - stray] - time[stray]) / 1e6 if len(time) else 0
    seconds = int(_STEPS[min(np.searchsorted(_STEPS, span / _MOST_STEPS), len(_STEPS) - 1)])
    step = time // (seconds * 10**6)
    attitude, claim = scored.posts.attitude[: len(time)], scored.posts.claim[: len(time)]
    kind = np.where(
        attitude > 0,
        np.int8(2) * scored.copy[: len(time)],
        np.where(attitude < 0, np.int8(1), np.int8(3)),
    )

    cell, first = factorize(step << 32 | (claim + 1))
    counts = np.bincount(4 * cell + kind, minlength=4 * len(first)).reshape(-1, 4)
    step, claim = step[first], claim[first]
    opens = np.flatnonzero(np.diff(step, prepend=step[:1] - 1))
    order = group_order(claim + 1, scored.claims + 1)[np.count_nonzero(claim < 0) :]
    counts = np.concatenate([np.add.reduceat(counts, opens), counts[order]])
    return {
        "claim": np.concatenate([np.full(len(opens), -1), claim[order]]),
        "time": np.concatenate([step[opens], step[order]]) * seconds * 10**6,
        **dict(zip(("asserting", "denying", "copied", "other"), counts.T, strict=True)),
    }, seconds


def _links(scored: Scored) -> Columns:
    """The links most shared on each claim, each as the first post that has it."""
    text, claim = scored.corpus.text, scored.posts.claim
    link = scored.corpus.texts["link"]
    posts = np.flatnonzero((link != 0)[text] & (claim >= 0))
    pair, first = factorize(link[text[posts]] + claim[posts].astype(np.uint64))
    shares, posts = np.bincount(pair), posts[first]
    best = best_in_group(claim[posts], shares, scored.claims, _SHOWN)
    best = best[best >= 0]
    return {"claim": claim[posts[best]], "post": posts[best], "posts": shares[best]}
