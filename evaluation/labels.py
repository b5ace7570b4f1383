"""Labels from files or frames. Their columns say what they label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from ..data.errors import InputError
from ..data.reading.spellings import canonical
from ..data.reading.tables import Column, read_table

_YES, _NO = ("true", "1", "yes", "y", "t"), ("false", "0", "no", "n", "f")
_FLAG = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_UNDECIDED = ("unverified", "unknown", "non-rumour", "non-rumor", "opinion")
# Each column's spellings, and what they mean.
_MEANINGS: dict[str, Mapping[str, Any]] = {
    "label": _FLAG | dict.fromkeys(_UNDECIDED),
    "stance": {stance: stance for stance in ("support", "deny", "query", "comment")},
    "hedged": _FLAG,
    "certainty": {"certain": False, "somewhat-certain": True, "uncertain": True}
    | dict.fromkeys(("underspecified", "n/a")),
    "copy": _FLAG,
}
POST_LABELS = pl.Schema(
    {
        "post_id": pl.String,
        "event": pl.String,
        "label": pl.Boolean,
        "story": pl.String,
        "stance": pl.String,
        "hedged": pl.Boolean,
        "copy": pl.Boolean,
    }
)
_MATCHES = pl.Schema({"post_id": pl.String, "fact_check": pl.String})
_COLUMNS = [
    Column("post_id", ("id", "tweet_id", "claim_id"), "id", required=False),
    Column("label", ("veracity", "truth"), required=False),
    Column("story", ("cluster",), required=False),
    Column("object", ("variable", "task", "item"), required=False),
    Column("time", kind="time", required=False),
    *(
        Column(name, required=False)
        for name in ("event", "stance", "hedged", "certainty", "copy", "value", "fact_check")
    ),
]
_IN_A_FOLDER = ("labels.csv", "claims.csv", "stance.csv", "timeline.csv", "gold.csv")
# In front of a long id, it keeps a spreadsheet from rounding it.
SHEET_PREFIX = "post #"


@dataclass(frozen=True)
class Labels:
    posts: pl.DataFrame  # POST_LABELS, one row for each post; null where there is no label
    values: pl.DataFrame  # object, value (canonical) and, if given, time
    matches: pl.DataFrame  # post_id, and the link of a published check of it: fact_check


def read_labels(sources: Any) -> Labels:
    """From a file, a folder, a frame, or a list of them.

    A table with `object` (or `variable`) and `value` labels facts. One with `post_id` labels posts;
    so does one with `claim_id` alone, which names a thread by its first post.
    """
    if isinstance(sources, Labels):
        return sources
    posts, values = [POST_LABELS.to_frame()], []
    matches = [_MATCHES.to_frame()]
    for source in _each(sources if isinstance(sources, list | tuple) else [sources]):
        name = source if isinstance(source, str) else "the labels"
        table = pl.DataFrame(read_table(source, _COLUMNS))
        if "object" in table.columns and {"value", "label"} & set(table.columns):
            values.append(_of_values(table, name))
        elif set(_MATCHES) <= set(table.columns):
            matches.append(table.select(*_MATCHES).drop_nulls())
        elif "post_id" in table.columns and {*_MEANINGS, "story"} & set(table.columns):
            posts.append(_of_posts(table, name))
        else:
            raise InputError(
                f"{name}: labels need the columns post_id and label (or stance, hedged, copy, "
                "story or fact_check); or object and value; or variable, time and value"
            )
    if len({each.width for each in values}) > 1:
        raise InputError("some labels of values have a time and some have none")
    facts = pl.concat(values) if values else pl.DataFrame(schema=["object", "value"])
    return Labels(
        _one_each(pl.concat(posts, how="diagonal"), ["post_id"]),
        _one_each(facts, [name for name in facts.columns if name != "value"]),
        pl.concat(matches),
    )


def same_spelling(values: pl.Series) -> pl.Series:
    return pl.Series(values.name, canonical(values.to_arrow().cast(pa.string())))


def _each(sources: Sequence[Any]) -> list[Any]:
    found: list[Any] = []
    for source in sources:
        if not isinstance(source, str | PathLike):
            found.append(source)
        elif not Path(source).is_dir():
            found.append(fspath(source))
        else:
            names = [name for name in _IN_A_FOLDER if Path(source, name).exists()]
            if not names:
                raise InputError(f"{source} holds none of {', '.join(_IN_A_FOLDER)}")
            # Beside a label for every post, a list of claims adds nothing.
            repeats = {"claims.csv"} if "labels.csv" in names else set()
            found += [str(Path(source, name)) for name in names if name not in repeats]
    return found


def _refuse(table: pl.DataFrame, faulty: pl.Expr, name: str, problem: str) -> None:
    if len(rows := table.filter(faulty)):
        raise InputError(f"{name}, line {rows['line'][0]}: {problem}")


def _of_values(table: pl.DataFrame, name: str) -> pl.DataFrame:
    value = "value" if "value" in table.columns else "label"
    table = table.drop_nulls(value)
    keys = [key for key in ("object", "time") if key in table.columns]
    for key in keys:
        _refuse(table, pl.col(key).is_null(), name, f"there is a value but no {key}")
    return table.select(*keys, value=same_spelling(table[value]))


def _of_posts(table: pl.DataFrame, name: str) -> pl.DataFrame:
    _refuse(table, pl.col("post_id").is_null(), name, "there is no post_id")
    _refuse(
        table,
        pl.col("post_id").str.contains(r"^\d(\.\d+)?[eE]\+\d+$"),
        name,
        "a spreadsheet has rounded this post_id; import that column as text",
    )
    for column, meanings in _MEANINGS.items():
        if column not in table.columns:
            continue
        table = table.with_columns(same_spelling(table[column]))
        problem = f"{column} must be empty or one of: {', '.join(meanings)}"
        _refuse(table, ~pl.col(column).is_in(list(meanings)), name, problem)
        kind = POST_LABELS.get(column, pl.Boolean)
        table = table.with_columns(pl.col(column).replace_strict(meanings, return_dtype=kind))
    if "certainty" in table.columns and "hedged" not in table.columns:
        table = table.rename({"certainty": "hedged"})
    table = table.with_columns(pl.col("post_id").str.strip_prefix(SHEET_PREFIX))
    return table.select(column for column in POST_LABELS if column in table.columns)


def _one_each(table: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Rows about the same thing are merged, unless they disagree."""
    others = pl.exclude(keys).drop_nulls()
    for column in set(table.columns) - {*keys, "event"}:
        clashes = table.drop_nulls(column).unique([*keys, column])
        if len(clashes := clashes.filter(pl.struct(keys).is_duplicated())):
            thing = ", ".join(map(str, clashes.sort(keys).select(keys).row(0)))
            raise InputError(f"the labels give {thing} more than one {column}")
    return table.group_by(keys).agg(others.min()).sort(keys)
