"""A fitted method as the tables and the record of a result folder."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ...data.reading.files import find_files
from ...data.schema import TIME
from ...models.method import Method
from .coded_table import CodedTable


def truths_table(coded: CodedTable, estimator: Method) -> pa.Table:
    observations, unknown = coded.observations, estimator.values_ < 0
    facts = observations.facts
    columns = {"object": coded.objects.take(observations.cell_object)}
    if coded.calendar:
        start = np.datetime64(coded.calendar.start.replace(tzinfo=None), "us")
        step = np.timedelta64(coded.calendar.step)
        columns["time"] = pa.array(start + observations.cell_interval * step).cast(TIME)
    if estimator.numbers_ is None:
        columns["value"] = coded.values.take(pa.array(estimator.values_, mask=unknown))
    else:
        columns["value"] = pa.array(np.char.mod("%.12g", estimator.numbers_), pa.string())
    columns["probability"] = pa.array(estimator.probabilities_, mask=unknown)
    agreeing = facts.votes * (facts.value == estimator.values_[facts.cell])
    columns["sources"] = facts.by_cell(facts.votes).astype(np.int64)
    columns["agreeing"] = facts.by_cell(agreeing).astype(np.int64)
    columns["tied"] = estimator.tied_
    return pa.table(columns)


def sources_table(coded: CodedTable, estimator: Method) -> pa.Table:
    facts = coded.observations.facts
    own = getattr(estimator, "claim_weights_", None)
    table = pa.table(
        {
            "source": coded.sources,
            "reliability": estimator.source_reliability_,
            "weight": facts.activity if own is None else facts.by_source(own),
            "claims": facts.activity.astype(np.int64),
        }
    )
    return table.take(np.argsort(-estimator.source_reliability_, kind="stable"))


def record_of(
    table: Any, coded: CodedTable, estimator: Method, settings: dict[str, Any], truths: pa.Table
) -> dict[str, Any]:
    observations, rounds = coded.observations, estimator.convergence_
    settings = settings | {
        "values": "categories" if observations.numbers is None else "numbers",
        "interval_seconds": coded.calendar and coded.calendar.step.total_seconds(),
    }
    used = coded.counts["rows"] - coded.counts["skipped"]
    files = find_files([table]) if isinstance(table, str) else []
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "counts": {
            **coded.counts,
            "sources": len(coded.sources),
            "objects": len(coded.objects),
            "truths": len(observations.cell_object),
            "superseded": used - len(observations.facts.source),
            "tied": int(truths["tied"].to_numpy().sum()),
        },
        "notes": coded.notes,
        "settings": msgspec.json.decode(msgspec.json.encode(settings, enc_hook=str)),
        "inputs": [{"name": file.name, "sha256": file.sha256()} for file in files if file.stamp],
        "versions": {"truthsift": version("truthsift"), "numpy": np.__version__},
        "convergence": {**vars(rounds), "rounds": rounds.rounds},
    }
