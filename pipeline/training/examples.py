"""Labelled files to one table of examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.errors import InputError
from ...data.reading.tables import Column, read_table
from ...scoring.classifiers.stance import STANCES
from ...scoring.classifiers.text_models import ASSETS
from ...scoring.classifiers.training import EXAMPLES, FLAGS

LABELS = ("stance", *FLAGS)
_YES, _NO = ("1", "1.0", "true", "yes", "y"), ("0", "0.0", "false", "no", "n")
_PUBLIC_SETS = ("rumoureval2019", "pheme", "crisislex", "covid-rumour", "qazvinian", "bioscope")
_WRITTEN = "model-written"  # the event of the made-up texts
_PROSE_WEIGHT = 0.1  # edited prose is plentiful, and unlike posts
_SCENE_WEIGHT = 0.3  # made-up texts count for less than real ones
_GROUPED_WEIGHT = 0.4  # these many posts tell of only a few kinds of event
# A role in a made-up scene: its stance, and whether it is checkable and a correction.
# Only replies teach stance: the other lines' paraphrases mislead a model that matches words.
_ROLES = {
    "claim": (None, "yes", "no"),
    "asserts": (None, "yes", "no"),
    "denies": (None, "yes", "yes"),
    "asks": (None, "yes", "no"),
    "mentions": (None, None, "no"),
    "rival": (None, "yes", "no"),
    "same story": (None, "yes", None),
    "chatter": (None, "no", "no"),
    "reply asserts": ("support", None, None),
    "reply denies": ("deny", None, None),
    "reply asks": ("query", "no", None),
    "reply": ("comment", "no", None),
}


def read_examples(data: Path | None, labelled: Sequence[Path] = ()) -> pa.Table:
    """A user's own files and, with `data`, all that the shipped linear models are trained on."""
    parts = [read_pairs(data, labelled)]
    if data is not None:
        prose = columns_of(data / "bioscope/sentences.csv.gz", "text", "hedged")
        parts += [
            _own_file(ASSETS / f"{_WRITTEN}.csv"),
            _scenes(),
            _grouped(public_posts(data)),
            _examples(prose, "bioscope", _PROSE_WEIGHT),
        ]
    return pa.concat_tables(parts)


def read_pairs(data: Path | None, labelled: Sequence[Path] = ()) -> pa.Table:
    """The examples that the close reader shares: a user's own, and the public posts' stances."""
    parts = [_own_file(path) for path in labelled]
    if data is not None:
        for name in _PUBLIC_SETS:
            if not (data / name).is_dir():
                raise InputError(f"{data} has no folder {name}; see docs/model-card.md")
        threads = data / "rumoureval2019"
        parts += [stance_examples(threads), _rumours(threads), _model_labelled(public_posts(data))]
    return pa.concat_tables(parts)


def public_posts(data: Path) -> pa.Table:
    """The `id` and `text` of the posts to which the model-labelled files refer."""
    patterns = "pheme/*.jsonl*", "crisislex/*.jsonl*", "covid-rumour/posts.*"
    files = [file for pattern in patterns for file in sorted(data.glob(pattern))]
    return pa.concat_tables(columns_of(file, "id", "text") for file in files)


def stance_examples(folder: Path) -> pa.Table:
    """The posts of a folder with `stance.csv`, `claims.csv` and `posts.*`."""
    labels = columns_of(folder / "stance.csv", "post_id", "claim_id", "stance")
    claims = columns_of(folder / "claims.csv", "claim_id", "event")
    posts = columns_of(folder / "posts.*", "id", "text", "reply_to")
    labels = labels.append_column("event", _find(labels["claim_id"], claims, "claim_id", "event"))
    parent = _find(labels["post_id"], posts, "id", "reply_to")
    # A reply whose parent is missing is read as a reply to its thread.
    missing = pc.and_(parent.is_valid(), _find(parent, posts, "id", "text").is_null())
    labels = labels.append_column("parent_id", pc.if_else(missing, labels["claim_id"], parent))
    return _examples(_with_texts(labels, posts), folder / "stance.csv")


def scene_lines() -> list[dict[str, Any]]:
    """The made-up scenes. The hard ones have lifelike replies, and posts that differ in a word."""
    files = ASSETS / "model-scenes.csv", ASSETS / "model-hard-scenes.csv"
    return [row for file in files for row in columns_of(file, "scene", "role", "text").to_pylist()]


def columns_of(path: Path, *names: str) -> pa.Table:
    return read_table(path, [Column(name) for name in names])


def _find(keys: pa.ChunkedArray, table: pa.Table, key: str, column: str) -> pa.ChunkedArray:
    return table[column].take(pc.index_in(keys, table[key]))


def _with_texts(labels: pa.Table, posts: pa.Table) -> pa.Table:
    """Texts in place of ids, without the rows that name a post that is not at hand."""
    for name, ids in (("text", "post_id"), ("claim", "claim_id"), ("parent", "parent_id")):
        labels = labels.append_column(name, _find(labels[ids], posts, "id", "text"))
        labels = labels.filter(pc.or_(labels[ids].is_null(), labels[name].is_valid()))
    return labels.rename_columns({"post_id": "id"})


def _model_labelled(posts: pa.Table) -> pa.Table:
    path = ASSETS / "model-labelled.csv"
    labels = columns_of(path, "event", "post_id", "claim_id", "parent_id", *LABELS)
    return _examples(_with_texts(labels, posts), path)


def _grouped(posts: pa.Table) -> pa.Table:
    """The posts that were sorted into claims tell which posts state one."""
    path = ASSETS / "model-grouped.csv"
    labels = columns_of(path, "event", "post_id", "claim", "stance")
    labels = labels.filter(~pc.field("stance").isin(["query", "comment"]))
    texts = _find(labels["post_id"], posts, "id", "text")
    table = labels.select(["event", "line"]).append_column("id", labels["post_id"])
    table = table.append_column("checkable", pc.if_else(labels["claim"].is_valid(), "yes", "no"))
    return _examples(
        table.append_column("text", texts).filter(texts.is_valid()), path, _GROUPED_WEIGHT
    )


def _scenes() -> pa.Table:
    """The English scenes, in each of which the claim comes first."""
    rows, claim = [], None
    for row in scene_lines():
        if "en" in row["scene"].split("-"):
            claim = row["text"] if row["role"] == "claim" else claim
            labels = zip(("stance", "checkable", "correction"), _ROLES[row["role"]], strict=True)
            rows.append(row | dict(labels) | {"event": _WRITTEN, "claim": claim, "parent": claim})
    return _examples(pa.Table.from_pylist(rows), _WRITTEN, _SCENE_WEIGHT)


def _rumours(folder: Path) -> pa.Table:
    """The first post of each thread, which was chosen for stating a rumour."""
    claims, posts = columns_of(folder / "claims.csv", "claim_id", "event"), folder / "posts.*"
    texts = _find(claims["claim_id"], columns_of(posts, "id", "text"), "id", "text")
    claims = claims.rename_columns({"claim_id": "id"}).append_column("text", texts)
    claims = claims.append_column("checkable", pa.repeat("yes", len(claims)))
    return _examples(claims.filter(texts.is_valid()), folder / "claims.csv")


def _own_file(path: Path) -> pa.Table:
    optional = [Column(name, required=False) for name in ("event", "claim", "parent", *LABELS)]
    table = read_table(path, [Column("text"), *optional])
    if not set(LABELS) & set(table.column_names):
        raise InputError(f"{path} has no column of labels: {', '.join(LABELS)}")
    return _examples(table, path)


def _examples(table: pa.Table, origin: Path | str, weight: float = 1.0) -> pa.Table:
    """A table as `EXAMPLES`, or an error with the line of its first unusable row."""

    def column(name: str) -> pa.ChunkedArray:
        found = name in table.column_names
        return table[name] if found else pa.chunked_array([pa.nulls(len(table), pa.string())])

    def refuse(rows: pa.ChunkedArray, reason: str) -> None:
        if lines := table["line"].filter(rows).to_pylist():
            raise InputError(f"{origin}, line {lines[0]}: {reason}")

    columns = {name: column(name) for name in EXAMPLES.names}
    refuse(column("text").is_null(), "the text is empty")
    for name in LABELS:
        labels = pc.utf8_lower(pc.utf8_trim_whitespace(column(name)))
        allowed = STANCES if name == "stance" else _YES + _NO
        unknown = pc.and_(labels.is_valid(), pc.invert(pc.is_in(labels, pa.array(allowed))))
        refuse(
            unknown,
            f"{name} must be {', '.join(STANCES) if name == 'stance' else 'yes, no'} or empty",
        )
        flags = pc.if_else(labels.is_valid(), pc.is_in(labels, pa.array(_YES)), None)
        columns[name] = labels if name == "stance" else flags
    refuse(
        pc.and_(column("stance").is_valid(), column("claim").is_null()), "a stance needs a claim"
    )
    columns["event"] = column("event").fill_null(Path(origin).stem)
    columns["weight"] = np.full(len(table), weight)
    return pa.table(columns, EXAMPLES)
