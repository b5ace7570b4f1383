"""A run's claims and stories against posts that were sorted into claims, or into stories."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..data.errors import InputError
from ..data.reading.tables import Column, read_table
from ..pipeline.result import Result
from .posts import score_clusters
from .scores import Evaluation, Row
from .subjects import finished_result, one_path, run_apart


def sorted_posts(labels: Any) -> pl.DataFrame | None:
    """`event`, `post_id` and `claim`, if `labels` is one file that has the last two."""
    if (path := one_path(labels)) is None or not path.is_file():
        return None
    names = "event", "post_id", "claim", "label"
    table = pl.DataFrame(read_table(path, [Column(name, required=False) for name in names]))
    if not {"post_id", "claim"} <= set(table.columns) or "label" in table.columns:
        return None
    return table.select("post_id", "claim", event="event" if "event" in table else pl.lit(""))


def score_grouping(subject: Any, labels: pl.DataFrame, settings: dict[str, Any]) -> Evaluation:
    """`subject` is a result, posts to run, or a folder with each event's posts under its name."""
    rows: list[Row] = []
    for result in _results(subject, labels["event"].unique().sort(), settings):
        posts = pl.DataFrame(result.table("posts", ["id", "claim_id"]))
        found = labels.join(
            posts.with_columns(found=True), left_on="post_id", right_on="id", how="left"
        )
        for (event,), part in found.sort("event").group_by("event", maintain_order=True):
            if part["found"].any():
                rows.append({"event": event, **_of_event(part)})
    if not rows:
        raise InputError(f"none of the labelled posts is in {subject}")
    if len(rows) > 1:
        rows.append(pl.DataFrame(rows).mean().row(0, named=True) | {"event": "mean", "posts": None})
    return Evaluation({"grouping": rows})


def score_stories(result: Result, labels: Any) -> Iterator[Row]:
    """For a folder of labels with each thread's `story` and its posts. Stories weigh the same."""
    folder = one_path(labels)
    if folder is None or not (members := sorted(folder.glob("membership.csv*"))):
        return
    stories = read_table(
        folder / "claims.csv", [Column("claim_id"), Column("story", required=False)]
    )
    if "story" not in stories.column_names or stories["story"].null_count:
        return
    threads = pl.DataFrame(read_table(members[0], [Column("post_id"), Column("claim_id")]))
    posts = pl.DataFrame(result.table("posts", ["id", "story_id"])).join(
        threads.join(pl.DataFrame(stories), on="claim_id"), left_on="id", right_on="post_id"
    )
    if len(posts):
        weight = posts.select(1 / pl.len().over("story")).to_series()
        yield {"posts": len(posts), **b_cubed(posts["story"], posts["story_id"], weight)}


def b_cubed(actual: pl.Series, found: pl.Series, weight: pl.Series | None = None) -> Row:
    """For each post, how much of its cluster is right and how much of its class it found.

    A post in no cluster is alone.

    >>> b_cubed(pl.Series(["a", "a", "b", "b"]), pl.Series(["x", "x", "x", "x"]))["precision"]
    0.5
    """
    posts = pl.DataFrame({"actual": actual, "found": found}).with_columns(
        weight=1.0 if weight is None else weight,
        alone=pl.when(pl.col("found").is_null()).then(pl.int_range(pl.len())),
    )
    mass = pl.col("weight")
    shared = mass * mass.sum().over("actual", "found", "alone") / mass.sum()
    precision, recall = posts.select(
        precision=(shared / mass.sum().over("found", "alone")).sum(),
        recall=(shared / mass.sum().over("actual")).sum(),
    ).row(0)
    f1 = 2 * precision * recall / (precision + recall)
    return {"b_cubed_f1": f1, "precision": precision, "recall": recall}


def _of_event(posts: pl.DataFrame) -> Row:
    claims, others = posts.drop_nulls("claim"), posts.filter(pl.col("claim").is_null())
    if not len(claims):
        raise InputError("an event's labels put no post on a claim")
    return {
        "posts": len(posts),
        **b_cubed(claims["claim"], claims["claim_id"]),
        "pairwise_f1": score_clusters(claims["claim"], claims["claim_id"])["f1"],
        "claims_placed": claims["claim_id"].is_not_null().mean(),
        "others_placed": others["claim_id"].is_not_null().mean(),
    }


def _results(subject: Any, events: pl.Series, settings: dict[str, Any]) -> Iterator[Result]:
    if result := finished_result(subject, changes=bool(settings)):
        yield result
        return
    folder = one_path(subject)
    patterns = [(f"**/{event}.jsonl*", f"**/{event}/posts.*") for event in events]
    files = [file for pair in patterns for name in pair if folder for file in folder.glob(name)]
    for posts in files or [subject]:
        yield run_apart(posts, settings)
