"""A dynamic model's evidence and results as labelled arrays."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray

from ...data.arrays import Floats
from ...data.errors import InputError
from ...data.variables import spell
from ..facts import pair_codes
from .tally import Tally
from .timed import UNKNOWN, Domain, TimedReports, Timelines

MOST_CELLS = 50_000_000  # 400 MB for each array


def model_dataset(
    reports: TimedReports,
    domains: Mapping[int, Domain],
    tally: Tally,
    by_cell: Mapping[str, Floats],
    timelines: Timelines,
    variables: Sequence[int] | None,
) -> xarray.Dataset:
    """Variables share one axis of values, as text. What was not reported in an interval is NaN."""
    codes = np.unique(tally.variable if variables is None else variables).astype(np.int64)
    own = [domains.get(code, Domain(name=str(code))) for code in codes.tolist()]
    cells = np.flatnonzero(np.isin(tally.variable[tally.moment], codes))
    row = np.searchsorted(codes, tally.variable[tally.moment[cells]])
    pair, owners, values = pair_codes(row, tally.value[cells])
    spelled = [
        spell(own[r].label(v)) for r, v in zip(owners.tolist(), values.tolist(), strict=True)
    ]
    axis = {label: index for index, label in enumerate(dict.fromkeys(spelled))}
    shape = len(codes), reports.intervals, len(axis)
    if np.prod(shape, dtype=float) > MOST_CELLS:
        raise InputError(f"an array of shape {shape} is too large; choose fewer variables")

    arrays: dict[str, tuple[tuple[str, ...], object]] = {}
    column = np.array([axis[label] for label in spelled], np.int64)[pair]
    for name, numbers in by_cell.items():
        grid = np.full(shape, np.nan)
        grid[row, tally.interval[tally.moment[cells]], column] = numbers[cells]
        arrays[name] = ("variable", "time", "value"), grid
    found = timelines.at(np.repeat(codes, shape[1]), np.tile(np.arange(shape[1]), shape[0]))
    for suffix in ("", "_then"):
        rows = getattr(found, f"value{suffix}").reshape(shape[:2]).tolist()
        text = [
            [None if code == UNKNOWN else spell(domain.label(code)) for code in path]
            for domain, path in zip(own, rows, strict=True)
        ]
        arrays[f"estimate{suffix}"] = (
            ("variable", "time"),
            np.array(text, object).reshape(shape[:2]),
        )
        probability = getattr(found, f"probability{suffix}").reshape(shape[:2])
        arrays[f"probability{suffix}"] = ("variable", "time"), probability
    start = np.datetime64(round(reports.start.timestamp()), "s")
    times = start + np.arange(shape[1]) * np.timedelta64(reports.step)
    names = [domain.name for domain in own]
    return xarray.Dataset(arrays, {"variable": names, "time": times, "value": list(axis)})
