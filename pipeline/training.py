"""Labelled files to trained text models, with whole events left out where asked."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.errors import InputError
from ..data.reading.tables import Column, read_table
from ..scoring.classifiers.stance import STANCES, attitude
from ..scoring.classifiers.text_models import ASSETS, TextModels
from ..scoring.classifiers.training import EXAMPLES, FLAGS, fit_text_models, predict

_LABELS = ("stance", *FLAGS)
_YES, _NO = ("1", "1.0", "true", "yes", "y"), ("0", "0.0", "false", "no", "n")
_PROSE_WEIGHT = 0.1  # edited prose is plentiful, and unlike posts


def train_to_folder(
    out: Path, data: Path | None, labelled: Sequence[Path] = (), leave_out: Collection[str] = ()
) -> tuple[dict[str, int], str]:
    """Train and save. Returns the number of examples of each label, and the models' fingerprint."""
    examples = read_examples(data, labelled)
    events = sorted(examples["event"].unique().to_pylist())
    if unknown := sorted(set(leave_out) - set(events)):
        raise InputError(f"no event {unknown[0]!r} to leave out; there are {', '.join(events)}")
    examples = _without(examples, leave_out)
    counts = {name: len(examples) - examples[name].null_count for name in _LABELS}
    if not any(counts.values()):
        raise InputError("no labelled example is left to train on")
    models = fit_text_models(examples, TextModels.load() if data is None else None)
    models.save(out)
    return counts, models.fingerprint


def read_examples(data: Path | None, labelled: Sequence[Path] = ()) -> pa.Table:
    """A user's own files and, with `data`, all that the shipped models are trained on."""
    parts = [_own_file(path) for path in labelled]
    if data is not None:
        for name in ("rumoureval2019", "pheme", "boston-week", "bioscope"):
            if not (data / name).is_dir():
                raise InputError(f"{data} has no folder {name}; see docs/model-card.md")
        prose = _table(data / "bioscope/sentences.csv.gz", "text", "hedged")
        parts += [
            _own_file(ASSETS / "model-written.csv"),
            stance_examples(data / "rumoureval2019"),
            _rumours(data / "rumoureval2019"),
            _model_labelled([*sorted(data.glob("pheme/*.jsonl*")), data / "boston-week/posts*"]),
            _examples(prose, "bioscope", _PROSE_WEIGHT),
        ]
    return pa.concat_tables(parts)


def stance_examples(folder: Path) -> pa.Table:
    """The posts of a folder with `stance.csv`, `claims.csv` and `posts.*`."""
    labels = _table(folder / "stance.csv", "post_id", "claim_id", "stance")
    claims = _table(folder / "claims.csv", "claim_id", "event")
    posts = _table(folder / "posts.*", "id", "text", "reply_to")
    labels = labels.append_column("event", _find(labels["claim_id"], claims, "claim_id", "event"))
    parent = _find(labels["post_id"], posts, "id", "reply_to")
    # A reply whose parent is missing is read as a reply to its thread.
    missing = pc.and_(parent.is_valid(), _find(parent, posts, "id", "text").is_null())
    labels = labels.append_column("parent_id", pc.if_else(missing, labels["claim_id"], parent))
    return _examples(_with_texts(labels, posts), folder / "stance.csv")


def train(examples: pa.Table, leave_out: Collection[str] = ()) -> TextModels:
    """Fit the models to the examples of every event but those in `leave_out`."""
    return fit_text_models(_without(examples, leave_out))


def predictions(models: TextModels, examples: pa.Table) -> pa.Table:
    """The examples, with `predicted` (a stance), `attitude` and `uncertainty` beside them."""
    probabilities, scores = predict(models, examples)
    return (
        examples.append_column("predicted", pa.array(np.array(STANCES)[probabilities.argmax(1)]))
        .append_column("attitude", pa.array(attitude(probabilities)))
        .append_column("uncertainty", pa.array(scores.uncertainty))
    )


def _without(examples: pa.Table, events: Collection[str]) -> pa.Table:
    return examples.filter(pc.invert(pc.is_in(examples["event"], pa.array(events, pa.string()))))


def _table(path: Path, *names: str) -> pa.Table:
    return read_table(path, [Column(name) for name in names])


def _find(keys: pa.ChunkedArray, table: pa.Table, key: str, column: str) -> pa.ChunkedArray:
    return table[column].take(pc.index_in(keys, table[key]))


def _with_texts(labels: pa.Table, posts: pa.Table) -> pa.Table:
    """Texts in place of ids, without the rows that name a post that is not at hand."""
    for name, ids in (("text", "post_id"), ("claim", "claim_id"), ("parent", "parent_id")):
        labels = labels.append_column(name, _find(labels[ids], posts, "id", "text"))
        labels = labels.filter(pc.or_(labels[ids].is_null(), labels[name].is_valid()))
    return labels.rename_columns({"post_id": "id"})


def _model_labelled(files: Sequence[Path]) -> pa.Table:
    path = ASSETS / "model-labelled.csv"
    labels = _table(path, "event", "post_id", "claim_id", "parent_id", *_LABELS)
    posts = pa.concat_tables(_table(file, "id", "text") for file in files)
    return _examples(_with_texts(labels, posts), path)


def _rumours(folder: Path) -> pa.Table:
    """The first post of each thread, which was chosen for stating a rumour."""
    claims, posts = _table(folder / "claims.csv", "claim_id", "event"), folder / "posts.*"
    texts = _find(claims["claim_id"], _table(posts, "id", "text"), "id", "text")
    claims = claims.rename_columns({"claim_id": "id"}).append_column("text", texts)
    claims = claims.append_column("checkable", pa.repeat("yes", len(claims)))
    return _examples(claims.filter(texts.is_valid()), folder / "claims.csv")


def _own_file(path: Path) -> pa.Table:
    optional = [Column(name, required=False) for name in ("event", "claim", "parent", *_LABELS)]
    table = read_table(path, [Column("text"), *optional])
    if not set(_LABELS) & set(table.column_names):
        raise InputError(f"{path} has no column of labels: {', '.join(_LABELS)}")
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
    for name in _LABELS:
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
