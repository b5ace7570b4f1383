"""Posts over time, regrouped into as many bars as a chart can show."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..data.arrays import Ints
from .columns import Run, Tables, numbers

KINDS = ["asserting", "denying", "copied", "other"]
_EVENT_BARS = 120
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_STEPS = np.concatenate(
    [
        [1, 5, 10, 30],
        np.array([1, 2, 5, 10, 15, 30]) * _MINUTE,
        np.array([1, 2, 3, 6, 12]) * _HOUR,
        np.array([1, 2, 7, 14, 28, 91, 364, 3640, 36_400, 364_000]) * _DAY,
    ]
)
_STRAY = 0.02  # the share of posts at either end that may not stretch the chart


def event_volume(tables: Tables, run: Run) -> dict[str, Any] | None:
    """The whole event's bars; None where posts have no times."""
    spread = tables["spread"]
    spread = spread.filter(spread["claim_id"].is_null())
    return bars(spread, np.zeros(len(spread), np.int64), 1, run, _EVENT_BARS)[0]


def bars(
    spread: pa.Table, group: Ints, groups: int, run: Run, most: int
) -> list[dict[str, Any] | None]:
    """For each group: `start`, `step`, a list of counts per kind, and the posts `outside` them."""
    found: list[dict[str, Any] | None] = [None] * groups
    if not len(spread):
        return found
    time = numbers(spread["time"])
    order = np.lexsort((time, group))
    time, counts = time[order], np.stack([numbers(spread[kind])[order] for kind in KINDS])
    present, first, group = np.unique(group[order], return_index=True, return_inverse=True)
    last = np.append(first[1:], len(time)) - 1

    running = np.append(0, np.cumsum(counts.sum(axis=0)))
    total = running[last + 1] - running[first]
    strays = np.rint(total * _STRAY).astype(np.int64)
    low = time[(np.searchsorted(running, running[first] + strays, "right") - 1).clip(first, last)]
    high = time[(np.searchsorted(running, running[last + 1] - strays) - 1).clip(first, last)]
    base = int(run.get("spread_seconds") or _HOUR)
    margin = np.maximum((high - low) // 4, 4 * base)
    low = np.where(low - time[first] <= margin, time[first], low)
    high = np.where(time[last] - high <= margin, time[last], high)

    steps = np.unique(np.append(_STEPS[_STEPS % base == 0], base * 2 ** np.arange(40)))
    steps = steps[np.isin(steps, _STEPS) | (steps == base) | (base not in _STEPS)]
    step = steps[np.searchsorted(steps, (high - low) / (most - 2)).clip(max=len(steps) - 1)]
    # Bars begin where the run's own intervals do.
    start = low - (low - low % base) % step
    length = (high - start) // step + 1
    bar = (time - start[group]) // step[group]
    inside = (bar >= 0) & (bar < length[group])
    ends = np.cumsum(length)
    cell = ((ends - length)[group] + bar)[inside]
    sums = [np.bincount(cell, row[inside], ends[-1]).astype(np.int64).tolist() for row in counts]
    outside = np.add.reduceat(counts * ~inside, first, axis=1)
    facts = np.stack([present, start, step, ends - length, ends, *outside], axis=1)
    for index, begins, width, since, until, *beyond in facts.tolist():
        found[index] = {
            "start": begins,
            "step": width,
            "outside": {kind: posts for kind, posts in zip(KINDS, beyond, strict=True) if posts},
            **{kind: row[since:until] for kind, row in zip(KINDS, sums, strict=True)},
        }
    return found
