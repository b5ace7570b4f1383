"""The one table that every method fits: which source gave which value of which object, and when.

>>> table = Observations(source=[0, 1, 2], object=[0, 0, 0], value=[1, 1, 0])
>>> table.facts.votes.tolist()
[1.0, 2.0]
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..data.arrays import Array, Bools, Floats, Ints
from ..data.errors import InputError
from .facts import Facts, pair_codes

_COLUMNS = {
    "source": np.int64,
    "object": np.int64,
    "value": np.int64,
    "interval": np.int64,
    "weight": np.float64,
    "copy": np.bool_,
    "parent": np.int64,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Observations:
    """Integer codes from 0, one row per report, in time order.

    A *cell* is what has one true value: an object or, given intervals, an object in one interval.
    A source may speak of a cell many times; most methods take its last word. Ties between values
    go to the lowest code.
    """

    source: Ints
    object: Ints
    value: Ints
    interval: Ints | None = None
    weight: Floats | None = None  # the report's credibility, above 0 and at most 1
    copy: Bools | None = None
    parent: Ints | None = None  # the source that the report copies; -1 if none or unknown
    numbers: Floats | None = None  # for measurements: the number that each value code stands for
    n_sources: int = 0  # counted from `source`, unless silent sources make it larger

    def __post_init__(self) -> None:
        for name, kind in _COLUMNS.items():
            if (given := getattr(self, name)) is None:
                continue
            column: Array = np.asarray(given, dtype=kind)
            if column.shape != (len(self.source),):
                raise InputError(f"observations need one {name} for each of their rows")
            if name != "parent" and not (column >= 0).all():
                raise InputError(f"every {name} of the observations must be 0 or more")
            vars(self)[name] = column
        vars(self)["n_sources"] = max(int(self.n_sources), int(self.source.max(initial=-1)) + 1)

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def _cells(self) -> tuple[Ints, Ints, Ints]:
        interval = np.zeros_like(self.object) if self.interval is None else self.interval
        return pair_codes(self.object, interval)

    @property
    def cell(self) -> Ints:
        """Each row's cell. Cells are numbered by object, then interval."""
        return self._cells[0]

    @property
    def cell_object(self) -> Ints:
        return self._cells[1]

    @property
    def cell_interval(self) -> Ints:
        return self._cells[2]

    @cached_property
    def facts(self) -> Facts:
        """Each source's last word on each cell."""
        return Facts.of(self.source, self.cell, self.value, self.n_sources)

    @cached_property
    def fact(self) -> Ints:
        """Each row's fact, or -1 where everyone who gave that value has since taken it back."""
        facts, width = self.facts, int(self.value.max()) + 1
        known, keys = facts.cell * width + facts.value, self.cell * width + self.value
        found = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return np.where(known[found] == keys, found, -1)

    def take(self, rows: Array) -> Self:
        """The same table with only `rows`, given as positions or a mask."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return replace(
            self, **{name: column[rows] for name, column in columns.items() if column is not None}
        )
