"""What every kind of table has in common: a header to find, and rows under it."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Ints
from ..errors import InputError
from .cells import mask, matches
from .fields import Fields, key

_TOTAL = r"(?i)^\s*(grand )?(total|sum|summe|gesamt)s?:?\s*$"
HEADER_ROWS = 30  # how far down a header is looked for


class Reject(NamedTuple):
    line: int
    reason: str
    record: bytes


@dataclass(frozen=True)
class Header:
    names: list[str]  # as written
    keys: list[str]  # for each name, its `key` if the column is to be read, else ""
    end: int = 0  # its last line

    @property
    def known(self) -> int:
        return sum(map(bool, self.keys))

    @property
    def width(self) -> int:
        """The number of columns, less unnamed ones at the end."""
        return max((at for at, name in enumerate(self.names, 1) if name.strip()), default=0)

    def read(self) -> list[str]:
        """The names of the columns that are to be read."""
        return [name for name, read in zip(self.names, self.keys, strict=True) if read]

    def listed(self) -> str:
        return listed([name.strip() for name in self.names if name.strip()])


def listed(names: Sequence[str]) -> str:
    """Names from a user's file, fit for one line of a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:12])
    return shown + f" and {len(names) - 12} more" * (len(names) > 12) or "none"


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader understands."""

    names: frozenset[str]
    required: Mapping[str, Sequence[str]]  # our name -> the names that it may have

    @functools.cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(key, self.names))

    def header(self, names: Sequence[str], end: int = 0) -> Header:
        keys, seen = [], set()
        for name in map(key, names):
            keys.append(name if name in self.keys and name not in seen else "")
            seen.add(name)
        return Header(list(names), keys, end)

    def find_header(self, rows: Iterable[tuple[int, Sequence[str]]]) -> Header:
        """Of numbered rows, the first that names the most columns. Titles may stand above it."""
        best, widest = None, 0
        for line, row in rows:
            header, width = self.header(row, line), sum(map(bool, row))
            # One familiar word in a row of data does not make it the header.
            plausible = header.known > 1 or width > widest or width == widest == 1
            better = best is None or (plausible and header.known > best.known)
            if better or (best and not best.known and width > widest):
                best = header
            if header.known > 2:
                break
            widest = max(widest, width)
        return best or Header([], [])

    def lacking(self, header: Header) -> list[str]:
        return [
            ours
            for ours, names in self.required.items()
            if not any(key(name) in header.keys for name in names)
        ]

    def complete(self, fields: Fields) -> Bools:
        """Which rows have a value in every required column."""
        filled = [mask(fields.first(*names).is_valid()) for names in self.required.values()]
        return np.all([np.ones(fields.rows, bool), *filled], axis=0)

    def require(self, name: str, header: Header) -> None:
        """Refuse a table that lacks a required column, or has two under one name."""
        for ours in self.lacking(header):
            raise InputError(
                f"{name}: no {ours} column among {header.listed()};"
                f" name it with --column {ours}=NAME"
            )
        self.refuse_twins(name, header)

    def refuse_twins(self, name: str, header: Header) -> None:
        written = [each.strip().lower() for each in header.names]
        for each, read in zip(written, header.keys, strict=True):
            if read and written.count(each) > 1:
                raise InputError(f"{name}: two columns are named {each!r}; rename or remove one")


@dataclass(frozen=True)
class Sheet:
    """Some rows of a table."""

    name: str
    header: Header
    fields: Fields
    lines: Ints  # each row's line in the file, or its number where there are no lines
    size: int  # in bytes
    rejects: list[Reject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    remarks: int = 0  # lines of comment, which were left out

    def body(self, wanted: Wanted) -> tuple[Fields, Ints, Counter[str]]:
        """The rows of data, their lines, and a count of the rows of other kinds."""
        columns, rows = self.fields.columns, self.fields.rows
        others = {"empty row": np.ones(rows, bool)}
        for column in columns.values():
            if others["empty row"].any():
                others["empty row"] &= mask(column.is_null())
        if self.header.end and self.header.known > 1:
            repeated = others["repeated header"] = np.ones(rows, bool)  # as in joined files
            for name in self.header.read():
                if repeated.any():
                    repeated &= mask(
                        pc.is_in(columns[key(name)], pa.array([name, "\ufeff" + name]))
                    )
            if self.header.keys[0]:
                total = others["row of totals"] = matches(columns[self.header.keys[0]], _TOTAL)
                if total.any():
                    total &= ~wanted.complete(self.fields)
        counts = Counter({kind: int(found.sum()) for kind, found in others.items()})
        data = np.flatnonzero(~np.any(list(others.values()), axis=0))
        return self.fields.take(data), self.lines[data], counts + Counter(comment=self.remarks)


def spellings(
    aliases: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, list[str]]:
    """The names to look for, best first. A column that the user gave one job has no other."""
    taken = {key(chosen[ours]) for ours in aliases if ours in chosen}
    names = {}
    for ours, others in aliases.items():
        usual = [name for name in (ours, *others) if key(name) not in taken]
        names[ours] = [chosen[ours], *usual] if ours in chosen else usual
    return names
