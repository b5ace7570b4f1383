"""The tables that an evaluation gives, for the screen and for files."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..data.errors import InputError
from ..data.results import write_csv

Row = Mapping[str, Any]
_TITLES = {
    "auc": "AUC",
    "mcc": "MCC",
    "f1": "F1",
    "mrr_at_5": "MRR at 5",
    "brier": "Brier",
    "base_brier": "base-rate Brier",
}


@dataclass
class Evaluation:
    """`tables` holds the rows of "claims", "posts", "timelines" and "truths", where labelled."""

    tables: dict[str, list[Row]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def table(self, name: str) -> pa.Table:
        return _arrow(self.tables[name])

    def save(self, path: str | Path) -> None:
        """Write every table to one CSV file. It replaces only an earlier evaluation."""
        check_replaceable(path := Path(path))
        rows = [{"evaluation": name, **row} for name, rows in self.tables.items() for row in rows]
        try:
            write_csv(path, _arrow(rows))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    def __str__(self) -> str:
        parts = [
            f"{name.title()}\n\n{markdown(rows, padded=True)}" for name, rows in self.tables.items()
        ]
        return "\n\n".join(parts + self.notes)


def check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'evaluation.csv'}")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if b'"evaluation",' not in file.read(16):
                raise InputError(f"{path} exists and is not an evaluation; name another file")


def _names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _arrow(rows: Sequence[Row]) -> pa.Table:
    return pa.table(
        {name: pa.array([row.get(name) for row in rows], from_pandas=True) for name in _names(rows)}
    )


def cell(row: Row, name: str) -> str:
    """A value as text, with its interval if the row has one."""
    value = row.get(name)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return f"{value:z.3f}" + ("" if low is None else f" [{low:z.2f}, {high:z.2f}]")


def markdown(rows: Sequence[Row], names: Sequence[str] = (), *, padded: bool = False) -> str:
    """`padded` lines the columns up, for reading as plain text."""
    names = names or [name for name in _names(rows) if not name.endswith(("_low", "_high"))]
    columns = []
    for name in names:
        texts = [_TITLES.get(name, name.replace("_", " ")), *(cell(row, name) for row in rows)]
        width = max(3, *map(len, texts)) if padded else 3
        if any(isinstance(row.get(name), str) for row in rows):
            rule, fill = "-" * width, str.ljust
        else:
            rule, fill = "-" * (width - 1) + ":", str.rjust
        title, *cells = (fill(text, width * padded) for text in texts)
        columns.append([title, rule, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
