"""A result's timelines and their evidence as labelled arrays."""

from collections.abc import Sequence

import pyarrow as pa
import xarray

from ...data.errors import InputError
from ...models.dynamic.dataset import MOST_CELLS


def timeline_dataset(
    timeline: pa.Table, reported: pa.Table, names: Sequence[str] | None
) -> xarray.Dataset:
    """Variables share one axis of values, as text. What was not reported in an interval is NaN."""
    followed = timeline["variable"].unique().to_pylist()
    names = followed if names is None else [names] if isinstance(names, str) else list(names)
    for name in (name for name in names if name not in followed):
        raise InputError(f"the result has no timeline of {name!r}; it has: {', '.join(followed)}")
    estimates, evidence = (
        table.to_pandas()
        .loc[lambda rows: rows["variable"].isin(names)]
        .assign(time=lambda rows: rows["time"].dt.tz_localize(None))
        for table in (timeline, reported)
    )
    shape = len(names), estimates["time"].nunique(), evidence["value"].nunique()
    if shape[0] * shape[1] * shape[2] > MOST_CELLS:
        raise InputError(f"an array of shape {shape} is too large; choose fewer variables")
    renamed = {"value": "estimate", "value_then": "estimate_then", "weight": "evidence"}
    by_time = estimates.rename(columns=renamed).set_index(["variable", "time"]).to_xarray()
    by_value = evidence.set_index(["variable", "time", "value"]).rename(columns=renamed).to_xarray()
    both: xarray.Dataset = by_time.merge(by_value, join="outer")
    return both.reindex(variable=names)
