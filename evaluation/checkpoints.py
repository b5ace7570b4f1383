"""Timelines against checkpoints: the values that would be right at given times.

A file of checkpoints has `variable`, `time` and `accepted`, and may name each row's stream by `set`
and `event`. A file `variables.csv` beside it declares the variables by `kind` and `about`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from ..data.errors import InputError
from ..data.reading.tables import Column, read_table
from ..pipeline.job import is_event_file
from ..pipeline.result import Result
from .scores import Evaluation, Row
from .subjects import finished_result, one_path, run_apart

_STREAM = [Column("set", required=False), Column("event", required=False)]
_CHECKPOINTS = [*_STREAM, Column("variable"), Column("time", kind="time"), Column("accepted")]
_VARIABLES = [*_STREAM, Column("variable"), Column("kind"), Column("about")]
_KEYS = ["set", "event"]
_SURE = 0.9  # a wrong value shown with more than this would mislead an editor


def checkpoints_file(labels: Any) -> Path | None:
    """The labels' path, if they are one file of checkpoints."""
    if not ((path := one_path(labels)) and path.is_file()):
        return None
    wanted = [Column("accepted", required=False), Column("variable", required=False)]
    try:
        found = read_table(str(path), wanted).column_names
    except InputError:
        return None  # reading it as other labels will say what is wrong
    return path if {"accepted", "variable"} <= set(found) else None


def is_accepted(value: str | None, accepted: str) -> bool:
    """`accepted` lists values and ranges between bars. "none" is no value or 0.

    >>> [is_accepted(value, "none|230-233") for value in (None, "0", "231", "234")]
    [True, True, True, False]
    """
    said = value and value.lower()
    for choice in (part.strip().lower() for part in accepted.split("|")):
        bounds = re.fullmatch(r"(\d+) *- *(\d+)", choice)
        if bounds and said and said.isdecimal() and int(bounds[1]) <= int(said) <= int(bounds[2]):
            return True
        if (choice == "none" and said in (None, "0")) or choice == said:
            return True
        if choice.startswith("not ") and said != choice.removeprefix("not "):
            return True
    return False


def score_checkpoints(
    subject: Any, path: Path, methods: Sequence[str], settings: Mapping[str, Any]
) -> Evaluation:
    """`subject` is a result, one stream's input, or a folder with `set/event.*` for each."""
    checkpoints = _read(path, _CHECKPOINTS)
    subject = finished_result(subject, changes=bool(settings or methods)) or subject
    evaluation = Evaluation({"checkpoints": [], "misses": []})
    for method in [None, *methods]:
        chosen = {**settings, **({"timeline_method": method} if method else {})}
        results = list(_results(subject, checkpoints, path, chosen))
        found = pl.concat([_beside(own, result) for own, result in results])
        name = results[0][1].record["timelines"]["method"]
        evaluation.tables["checkpoints"].append({"method": name, **_scores(found)})
        shown = [*_KEYS, "variable", "time", "accepted", "value_then", "probability_then"]
        misses = found.filter(~pl.col("right_then")).select(shown)
        misses = misses.with_columns(pl.col("time").dt.strftime("%Y-%m-%d %H:%M"))
        evaluation.tables["misses"] += [] if method else misses.to_dicts()
    return Evaluation({name: rows for name, rows in evaluation.tables.items() if rows})


def _read(path: Path, columns: Sequence[Column]) -> pl.DataFrame:
    table = pl.DataFrame(read_table(str(path), columns))
    for name in (column.name for column in columns if column.required):
        for line in table.filter(pl.col(name).is_null())["line"].head(1):
            raise InputError(f"{path}, line {line}: there is no {name}")
    if table.is_empty():
        raise InputError(f"{path} has no rows")
    keys = (pl.col(key).fill_null("") if key in table else pl.lit("").alias(key) for key in _KEYS)
    return table.with_columns(keys)


def _results(
    subject: Any, checkpoints: pl.DataFrame, path: Path, settings: Mapping[str, Any]
) -> Iterator[tuple[pl.DataFrame, Result]]:
    """Each stream's checkpoints, and its result."""
    streams = checkpoints.partition_by(_KEYS, as_dict=True)
    if isinstance(subject, Result):
        names = [entry["name"] for entry in subject.record["inputs"]]
        yield streams[_stream_of(names, [*streams])], subject
        return
    if isinstance(subject, str | PathLike) and Path(subject).is_dir() and any(map(any, streams)):
        inputs = {stream: _file_of(Path(subject), stream) for stream in streams}
    else:
        inputs = {_stream_of([str(subject)], [*streams]): subject}
    for stream, posts in inputs.items():
        own = dict(settings)
        if not is_event_file(str(one_path(posts))) and "variable" not in own:
            own["variable"] = _variables(path.with_name("variables.csv"), stream)
            if "llm" not in own:  # only a language model reads values closely
                own.setdefault("effort", "quick")
        yield streams[stream], run_apart(posts, own)


def _stream_of(inputs: Sequence[str], streams: Sequence[tuple[Any, ...]]) -> tuple[Any, ...]:
    """The only stream, or the one that an input is named after."""
    paths = [Path(name) for name in inputs]
    named = [s for s in streams if any(path.name.split(".")[0] == s[1] for path in paths)]
    in_set = [s for s in named if any(path.parent.name == s[0] for path in paths)]
    for found in (streams, named, in_set):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"the checkpoints are of {len(streams)} streams, and no input is named after just one; "
        "give the folder that holds them all, each as SET/EVENT with any ending"
    )


def _file_of(folder: Path, stream: tuple[Any, ...]) -> Path:
    inside = folder / stream[0]
    files = sorted(inside.iterdir()) if inside.is_dir() else []
    for file in files:
        if stream[1] in (file.name, file.name.split(".")[0]):
            return file
    raise InputError(f"the checkpoints name {inside / stream[1]}, but there is no such file")


def _variables(path: Path, stream: tuple[Any, ...]) -> list[dict[str, Any]]:
    if not path.exists():
        raise InputError(f"declare the variables in an event file, or in {path}")
    own = _read(path, _VARIABLES).filter(set=stream[0], event=stream[1])
    return [
        {"name": name, "kind": kind, "about": about.split("|")}
        for name, kind, about in own.select("variable", "kind", "about").rows()
    ]


def _beside(checkpoints: pl.DataFrame, result: Result) -> pl.DataFrame:
    """Each checkpoint with the estimates of the last interval that had ended by its time."""
    followed = result.record.get("timelines", {}).get("reports", ())
    for name in checkpoints.filter(~pl.col("variable").is_in([*followed]))["variable"].head(1):
        raise InputError(f"the checkpoints have the variable {name!r}, which was not followed")
    step = timedelta(seconds=result.record["timelines"]["interval_seconds"])
    columns = ["variable", "time", "value", "value_then", "probability_then"]
    timeline = pl.DataFrame(result.table("timeline", columns)).with_columns(pl.col("time") + step)
    found = checkpoints.sort("time").join_asof(
        timeline.sort("time"), on="time", by="variable", check_sortedness=False
    )
    return found.with_columns(
        pl.Series(name, map(is_accepted, found[column], found["accepted"]), pl.Boolean)
        for name, column in (("right", "value"), ("right_then", "value_then"))
    )


def _scores(found: pl.DataFrame) -> Row:
    last = found.filter(pl.col("time") == pl.col("time").max().over(*_KEYS, "variable"))
    none, valued = found.filter(accepted="none"), found.drop_nulls("probability_then")
    return {
        "checkpoints": len(found),
        "right_then": found["right_then"].sum(),
        "accuracy": found["right_then"].mean(),
        "none": len(none),
        "none_right": none["right_then"].sum(),
        "wrong_and_sure": (~valued["right_then"] & (valued["probability_then"] > _SURE)).sum(),
        "mean_probability": valued["probability_then"].mean(),
        "values_right": valued["right_then"].mean(),
        "last": len(last),
        "last_right_in_hindsight": last["right"].sum(),
    }
