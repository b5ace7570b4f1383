"""Studies of the default verdicts: how early they hold, what each signal adds, what can sway them.

An event is always judged by text models and coefficients that were fitted without it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import polars as pl

from ..data.simulation.script import Step, script
from ..pipeline.api import run
from .claims import score_threads, threads_of
from .held_out import HeldOut
from .verdict_fit import left_out_parameters

Row = dict[str, Any]
_WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "corrections": {"correction_weight": 0},
    "superseded figures": {"superseded_weight": 0},
    "the discount on replies": {"reply_discount": 0},
    "the discount on early denials": {"early_discount": 0},
    "the discount on echoes": {"echo_discount": 0},
    "account facts": {"account_weight": 0},
    "sources' records": {"prior_strength": 1e6},
}
_ENOUGH = 20  # threads of each label, for an event's own AUC to count
_MOST_ACCOUNTS = 1024
_STORIES = 3  # that a ring works on; the first is the one that is watched
_CROWDS = {
    "a rumour, asserted by 10 and denied by 15": [Step("assert", 10), Step("deny", 15)],
    "a fact, asserted by 40": [Step("assert", 40)],
}


def signal_ablation(events: Sequence[HeldOut]) -> list[Row]:
    """The scores `without` each signal in turn, the coefficients being fitted again."""
    rows = []
    for name, setting in _WITHOUT.items():
        fitted = zip(events, left_out_parameters(events, **setting), strict=True)
        threads = [_threads(event, parameters=parameters) for event, parameters in fitted]
        rows.append({"without": name} | _scores(threads))
    return rows


def early_accuracy(events: Sequence[HeldOut], hours: Sequence[float] = (1, 3, 12)) -> list[Row]:
    """The scores when each thread is judged on the posts up to so many `hours` after its first.

    Every stage is run again on those posts alone. Threads share runs, so each has between half of
    that time and all of it.
    """
    found: dict[float, list[pl.DataFrame]] = {limit: [] for limit in hours}
    for event, parameters in zip(events, left_out_parameters(events), strict=True):
        whole = event.run(parameters=parameters)
        times = pl.DataFrame(whole.table("posts", ["id", "time"]))
        threads = threads_of(whole, event.labelled(whole))
        starts = threads.join(times, left_on="post_id", right_on="id").sort("time", "post_id")
        runs: dict[datetime, pl.DataFrame] = {}
        for limit in sorted(hours):
            span, by_moment = timedelta(hours=limit), dict[datetime, list[str]]()
            for post, start in starts.select("post_id", "time").iter_rows():
                usable = [moment for moment in runs if span / 2 <= moment - start <= span]
                moment = max(usable, default=start + span)
                if not usable:
                    runs[moment] = _threads(event, parameters=parameters, as_of=moment.isoformat())
                by_moment.setdefault(moment, []).append(post)
            parts = [runs[at].filter(pl.col("post_id").is_in(ids)) for at, ids in by_moment.items()]
            found[limit].append(pl.concat(parts))
    return [{"hours": limit} | _scores(found[limit]) for limit in hours]


def collusion_study(methods: Sequence[str] = ("corroboration", "srtd")) -> list[Row]:
    """How many accounts on the wrong side it takes to `unsettle` a verdict, and to `flip` it.

    Each writes in its own words. As a ring they do so on three claims, seconds apart; as strangers
    they appear once. None means more than 1,024. The search assumes that more accounts sway more.
    """
    rows = []
    for claim, crowd in _CROWDS.items():
        for ring in (False, True):
            for method in methods:
                counts = _accounts_needed(crowd, ring, method)
                accounts = "a ring" if ring else "strangers"
                rows.append({"claim": claim, "accounts": accounts, "method": method} | counts)
    return rows


def _threads(event: HeldOut, **settings: Any) -> pl.DataFrame:
    result = event.run(**settings)
    return threads_of(result, event.labelled(result))


def _scores(events: Sequence[pl.DataFrame]) -> Row:
    mixed = [t for t in events if min(t["label"].sum(), (~t["label"]).sum()) >= _ENOUGH]
    each = pl.Series([score_threads(threads, resamples=0)["auc"] for threads in mixed])
    return score_threads(pl.concat(events), resamples=0) | {"mean_auc": each.mean()}


def _accounts_needed(crowd: list[Step], ring: bool, method: str) -> dict[str, int | None]:
    true = len(crowd) == 1

    @cache
    def verdict(accounts: int) -> str:
        stories = []
        for story in range(_STORIES if ring else 1):
            steps = [*crowd, Step("deny" if true else "assert", accounts)]
            posts = pl.DataFrame(script(steps, true=true, story=story, seed=story)[0])
            member = pl.int_range(pl.len()) - (len(posts) - accounts)
            stories.append(
                posts.with_columns(
                    source=pl.when(member >= 0)
                    .then(pl.format("ring{}", member))
                    .otherwise("source"),
                    time=pl.col("time") + pl.duration(hours=6 * story + (member >= 0).cast(int)),
                ).select("id", "source", "time", "text")
            )
        result = run(pl.concat(stories), method=method)
        placed = pl.DataFrame(result.table("posts", ["id", "claim_id"]))
        asserting = stories[0].head(crowd[0].count).join(placed, on="id").drop_nulls("claim_id")
        claims = pl.DataFrame(result.table("claims", ["claim_id", "verdict"]))
        return str(claims.filter(claim_id=asserting["claim_id"].mode().min())["verdict"].item())

    def least(*verdicts: str) -> int | None:
        high = 0
        while verdict(high) not in verdicts:
            if high >= _MOST_ACCOUNTS:
                return None
            high = max(1, 2 * high)
        low = high // 2
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if verdict(middle) in verdicts else (middle, high)
        return high

    wrong = "false" if true else "true"
    return {"unsettle": least("unverified", wrong), "flip": least(wrong)}
