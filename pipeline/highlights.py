"""The few claims and values that head a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

_SHOWN = 5
_COLUMNS = ["claim_id", "text", "verdict", "probability", "posts", "sources_for", "sources_against"]


def highlights(tables: Mapping[str, pa.Table]) -> dict[str, Any]:
    claims = tables["claims"].select(_COLUMNS)
    against, support = claims["sources_against"].to_numpy(), claims["sources_for"].to_numpy()
    disputed = np.flatnonzero(against)
    dispute = against[disputed] ** 2 / (against[disputed] + support[disputed])
    latest = {}
    if "timeline" in tables:
        last = (
            tables["timeline"]
            .group_by("variable", use_threads=False)
            .aggregate([("value", "last")])
        )
        values = last["value_last"].fill_null("no post gives one").to_pylist()
        latest = dict(zip(last["variable"].to_pylist(), values, strict=True))
    return {
        "most_discussed": claims.slice(0, _SHOWN).to_pylist(),
        "most_disputed": claims.take(
            disputed[np.argsort(-dispute, kind="stable")[:_SHOWN]]
        ).to_pylist(),
        "latest_values": latest,
    }
