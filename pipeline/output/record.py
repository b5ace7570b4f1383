"""`run.json`: how a result was made."""

import json
import platform
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...report.claims import first_screen
from ...scoring.values.proposals import propose_variables
from ..event import FileName
from ..job import Job, method_name, settings_of

_PACKAGES = ("truthsift", "dask", "numba", "numpy", "pyarrow", "sparse")
_ACCURACY = Path(__file__).parents[1] / "assets" / "accuracy.json"
_COLUMNS = [
    "claim_id",
    "text",
    "verdict",
    "probability",
    "posts",
    "sources_for",
    "sources_against",
    "priority_reason",
]


def provenance(job: Job, parameters: Mapping[str, Any], models: str) -> dict[str, Any]:
    """The part of the record that is known before the run. `models` is their fingerprint."""
    event, method = job.event, method_name(job.event)
    measured = json.loads(_ACCURACY.read_bytes()) if _ACCURACY.exists() else {}
    as_measured = not (event.parameters or event.models or event.similarity)
    name = method if event.scoring == "default" else f"{method} --scoring {event.scoring}"
    if event.scoring == "default" and event.effort == "quick":
        name += " --effort quick"
    return {
        "name": _name_of(job),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "settings": settings_of(event) | {"method": method, "parameters": dict(parameters)},
        "accuracy": measured.get(name, []) if as_measured else [],
        "versions": {name: version(name) for name in _PACKAGES}
        | {"python": platform.python_version(), "models": models},
    }


def _name_of(job: Job) -> str:
    name = job.event.name
    if name and not (job.event.pseudonymize and isinstance(name, FileName)):
        return str(name)
    if len(job.files) != 1 or not job.files[0].shared or job.event.pseudonymize:
        return "Unnamed event"
    path = Path(job.files[0].location)
    stem = path.name.partition(".")[0]
    return path.parent.name if stem.lower() in ("", "posts", "tweets", "data") else stem


def proposed_variables(claims: pa.Table, tolls: Collection[str]) -> str:
    """Lines for the event file, from the claims that are not false."""
    claims = claims.select(["text", "posts"]).filter(pc.not_equal(claims["verdict"], "false"))
    return propose_variables(claims["text"], claims["posts"].to_numpy(), tolls)


def highlights(claims: pa.Table, timeline: pa.Table | None) -> dict[str, Any]:
    """The few claims and values that head a result."""
    columns = claims.select([name for name in _COLUMNS if name in claims.column_names])
    latest = {}
    if timeline is not None:
        by_variable = timeline.group_by("variable", use_threads=False)
        last = by_variable.aggregate([("value", "last")])
        values = last["value_last"].fill_null("no post gives one").to_pylist()
        latest = dict(zip(last["variable"].to_pylist(), values, strict=True))
    return {
        **{key: columns.take(rows).to_pylist() for key, rows in first_screen(claims).items()},
        "latest_values": latest,
    }
