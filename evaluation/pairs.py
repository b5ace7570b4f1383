"""The stance that a run would give each text toward a claim, against a table of labelled pairs."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..data.arrays import Floats
from ..data.errors import InputError
from ..data.reading.tables import Column, read_table
from ..deploy.runner import Runner
from ..pipeline.event import Event
from ..scoring.classifiers.language import FOREIGN
from ..scoring.classifiers.stance import DENY, SUPPORT, attitude
from ..scoring.classifiers.text_models import TextModels
from ..scoring.classifiers.training import predict
from ..scoring.close_reading.stances import attitudes
from ..scoring.reader.questions import Setting
from ..scoring.reader.reader import Reader
from ..scoring.reader.readings import Readings
from ..scoring.reader.vocabulary import plain
from .posts import score_classes
from .scores import Evaluation, Row


def score_pairs(source: Any, **settings: Any) -> Evaluation:
    """`source` has `text` and `stance`, and perhaps `claim`, `parent` and `language`.

    A text with a parent, or with no claim, is read as a reply. Unrelated pairs are left out, since
    a run judges a text only against a claim that it was found to be about.
    """
    optional = [Column(name, required=False) for name in ("claim", "parent", "language")]
    table = pl.DataFrame(read_table(source, [Column("text"), Column("stance"), *optional]))
    missing = {name: pl.lit(None, pl.String) for name in ("claim", "parent") if name not in table}
    table = table.with_columns(pl.col("stance").str.to_lowercase(), **missing)
    pairs = table.drop_nulls(["text", "stance"]).filter(pl.col("stance") != "unrelated")
    if not len(pairs):
        raise InputError(f"{source} has no text with a stance")
    said = pair_attitudes(pairs, Event().changed(**settings))
    actual = pairs["stance"].replace({"query": "neither", "comment": "neither"})
    called = pl.Series(np.select([said > 0, said < 0], ["support", "deny"], "neither"))
    classes = score_classes(actual, called)
    tables: dict[str, list[Row]] = {
        "pairs": [{"stance": name, **row} for name, row in classes.items()]
    }
    if 0 < len(sided := np.flatnonzero(actual != "neither")) < len(actual):
        macro = score_classes(actual[sided], called[sided])["macro"]
        tables["pairs"].append({"stance": "macro, of those with a side", **macro})
    if "language" in pairs:
        languages = pairs.select("language", actual=actual, called=called).group_by("language")
        tables["denials by language"] = [
            {"language": name, **score_classes(part["actual"], part["called"])["deny"]}
            for (name,), part in sorted(languages, key=lambda group: str(group[0]))
            if "deny" in part["actual"]
        ]
    return Evaluation(tables)


def pair_attitudes(pairs: pl.DataFrame, event: Event) -> Floats:
    """`pairs` has `text`, `claim` and `parent`."""
    claim = pl.col("claim").fill_null("")
    parent = pl.when(pl.col("claim").is_null()).then(claim).otherwise("parent")
    pairs = pairs.select("text", claim=claim, parent=parent, event=pl.lit(""))
    examples = pairs.to_arrow().cast(pa.schema(dict.fromkeys(pairs.columns, pa.string())))
    chances, scores = predict(TextModels.load(event.models), examples)
    if event.effort == "quick":
        return attitude(chances)
    runner = Runner()
    try:
        readings = Readings(Reader.of(event.models), lambda *task: runner.map("read", *task))
        text, claims = (readings.read(plain(pairs[name].to_list())) for name in ("text", "claim"))
        setting = np.where(pairs["parent"].is_null(), Setting.ALONE, Setting.REPLY)
        relation = readings.compare(text, claims, setting).relation
    finally:
        runner.close()
    linear = np.where(scores.foreign[:, None] > FOREIGN, np.nan, chances[:, [SUPPORT, DENY]])
    return attitudes(relation, setting, readings.skim(np.column_stack([text, claims])), linear)
