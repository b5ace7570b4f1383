"""Truths and timelines against labelled values."""

from datetime import timedelta
from typing import Any

import polars as pl

from ..data.errors import InputError
from .labels import same_spelling
from .metrics import detection

_RIGHT = pl.col("value").eq_missing(pl.col("found"))


def _estimates(table: pl.DataFrame, labels: pl.DataFrame, column: str = "value") -> pl.DataFrame:
    keys = [key for key in ("object", "time") if key in table.columns]
    if ("time" in keys) != ("time" in labels.columns):
        lacking = "labels have" if "time" in keys else "result has"
        raise InputError(f"labels and result must agree on having times, but the {lacking} none")
    if not labels["object"].is_in(table["object"].unique().implode()).any():
        raise InputError(
            f"nothing that is labelled, such as {labels['object'][0]!r}, is in the result"
        )
    return table.select(*keys, found=same_spelling(table[column])).sort(keys)


def _beside(labels: pl.DataFrame, estimates: pl.DataFrame) -> pl.DataFrame:
    """Each label with `found`: the estimate that held at its time, or null."""
    if "time" not in labels.columns:
        return labels.join(estimates, on="object", how="left")
    return labels.join_asof(estimates, on="time", by="object", check_sortedness=False)


def score_truths(truths: pl.DataFrame, labels: pl.DataFrame) -> dict[str, Any]:
    """Exact matches and, if every label is a number, the mean error of the estimates."""
    rows = _beside(labels, _estimates(truths, labels))
    scores = {
        "labelled": len(rows),
        "unanswered": rows["found"].null_count(),
        "accuracy": rows.select(_RIGHT.mean()).item(),
    }
    actual, found = (rows[name].cast(pl.Float64, strict=False) for name in ("value", "found"))
    return scores if actual.null_count() else scores | {"mean_error": (actual - found).abs().mean()}


def score_timeline(
    timeline: pl.DataFrame, labels: pl.DataFrame, column: str = "value", *, paper: bool = False
) -> dict[str, Any]:
    """Each label is scored at its time; having no estimate then is wrong.

    Precision, recall and F1 are means over each variable's labelled values. With `paper`, all four
    metrics pool one-against-the-rest counts over the labelled values, as in CA-DTD's table II.
    """
    estimates = _estimates(timeline.rename({"variable": "object"}), labels, column)
    rows = _beside(labels, estimates)
    called = rows.group_by("object", value="found").len("called")
    classes = (
        rows.with_columns(times=pl.len().over("object"))
        .group_by("object", "value")
        .agg(pl.first("times"), hits=_RIGHT.sum(), actual=pl.len())
        .join(called, on=["object", "value"], how="left")
        .fill_null(0)
        .sort("object", "value")
    )
    hits, said, actual, times = (
        classes.select("hits", "called", "actual", "times").to_numpy().T.astype(float)
    )
    if paper:
        mistakes = said.sum() + actual.sum() - 2 * hits.sum()
        scores = {"accuracy": 1 - mistakes / times.sum()}
        scores |= detection(hits.sum(), said.sum(), actual.sum())
    else:
        each = pl.DataFrame(list(map(detection, hits, said, actual))).fill_nan(0)
        scores = {"accuracy": hits.sum() / len(rows), **each.mean().row(0, named=True)}
    scores = {name: float(score) for name, score in scores.items()}
    return {"labelled": len(rows), **scores, **_delays(labels, estimates)}


def _delays(labels: pl.DataFrame, estimates: pl.DataFrame) -> dict[str, Any]:
    """From each labelled change until the estimate first shows it, if it does before the next."""
    changes = labels.filter(pl.col("value") != pl.col("value").shift().over("object"))
    changes = changes.with_columns(until=pl.col("time").shift(-1).over("object"))
    later = estimates.select("object", "time", value="found", noticed="time")
    changes = _beside(changes, estimates).join_asof(
        later, on="time", by=["object", "value"], strategy="forward", check_sortedness=False
    )
    in_time = pl.col("until").is_null() | (pl.col("noticed") < pl.col("until"))
    wait = (pl.col("noticed") - pl.col("time")) / timedelta(hours=1)
    delay = changes.select(pl.when(_RIGHT).then(0.0).when(in_time).then(wait)).to_series()
    return {"changes": len(changes), "missed": delay.null_count(), "delay_hours": delay.mean()}
