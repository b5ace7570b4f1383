"""What every table that people save has in common: a header to find, and rows under it."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints
from ..errors import InputError
from .cells import matches
from .fields import Table, key

_TOTAL = r"(?i)^\s*(grand )?(total|sum|summe|gesamt)s?:?\s*$"
UNNAMED = "column"  # with its number, in a table that has no header
# A date, a long number, a link or a sentence is not a column's name.
_VALUE = re.compile(r"\d[-/.:]\d\d?[-/.:]\d|^\d{3,}$|https?://|(\S+ ){6}|[\u3000-\u9fff]{12}")
_NAME = r"^(\d?|[^\d\n!?][^\n!?]*)$"
_LONGEST_NAME = 120
_OTHER_HEADER = "a second header, with other columns; save each table as a file of its own"
HEADER_ROWS = 30  # how far down a header is looked for
Known = Callable[[str], bool]  # whether a column's name is one that the reader looks for


@dataclass(frozen=True)
class Header:
    names: list[str]
    known: int  # how many of them are looked for
    end: int = 0  # its last line
    regularity: float = 1  # if no name is known, the share of rows that are as wide

    @functools.cached_property
    def width(self) -> int:
        """The number of columns, less unnamed ones at the end."""
        return max((at for at, name in enumerate(self.names, 1) if name), default=0)


def listed(names: Sequence[str]) -> str:
    """Names from a user's file, fit for one line of a message."""
    names = [name for name in names if name]
    shown = ", ".join(repr(name[:40]) for name in names[:12])
    return shown + f" and {len(names) - 12} more" * (len(names) > 12) or "none"


def find_header(rows: Iterable[tuple[int, Sequence[str]]], known: Known) -> Header:
    """Of numbered rows, the first that names the most columns. Titles may stand above it."""
    rows, best, widest = list(rows), None, 0
    for line, row in rows:
        names = [name.strip() for name in row]
        header = Header(names, sum(map(known, set(names))), line)
        width = sum(map(bool, names)) + (names[:2] == ["", "0"])  # as pandas writes a list
        # One familiar word in a row of data does not make it the header.
        plausible = header.known > 1 or width > widest or width == widest == 1
        better = best is None or (plausible and header.known > best.known)
        if better or (best and not best.known and width > widest):
            best = header
        if header.known > 2:
            break
        widest = max(widest, width)
    if best is None or best.known:
        return best or Header([], 0)
    ((width, count),) = Counter(len(row) for _, row in rows).most_common(1)
    numbers = [name.isdigit() for name in best.names if name]
    if any(map(_VALUE.search, best.names)) or (any(numbers) and not all(numbers)):
        best = Header([f"{UNNAMED}{at + 1}" for at in range(width)], 0)
    return replace(best, regularity=count / len(rows) * (width > 1))


def refuse_twins(file: str, names: Sequence[str], known: Known) -> None:
    written = [name.lower() for name in names if known(name)]
    for name in written:
        if written.count(name) > 1:
            raise InputError(f"{file}: two columns are named {name!r}; rename or remove one")


def table_under(
    file: str, header: Header, columns: Sequence[pa.Array], lines: Ints, known: Known
) -> tuple[Table, Ints, dict[str, int]]:
    """The rows of data among rows of text, their lines, and a count of the rows of other kinds."""
    named: dict[str, pa.Array] = {}
    for name, column in zip(header.names, columns, strict=False):
        named.setdefault(name, column)
    table = Table(len(lines), named)
    if len(columns) < 2:
        return table, lines, {}
    repeated, rows = np.zeros(len(lines), bool), np.arange(len(lines))
    for column in columns:  # in files that were joined, a header comes again
        if len(rows):
            cells = column.take(rows).fill_null("")
            rows = rows[matches(cells, _NAME) & (pc.utf8_length(cells).to_numpy() <= _LONGEST_NAME)]
    for row, *written in zip(rows, *(each.take(rows).to_pylist() for each in columns), strict=True):
        names = [(cell or "").strip('\ufeff" ') for cell in written]
        repeated[row] = list(map(key, names)) == list(map(key, header.names))
        shared, usual = len({*names} & {*header.names} - {""}), sum(map(known, {*names}))
        mostly = usual == len(names) or usual > max(2, len(names) / 2)
        if not repeated[row] and (shared > 1 or mostly):
            raise InputError(f"{file}, line {lines[row]}: {_OTHER_HEADER}")
    total = matches(columns[0], _TOTAL)
    if total.any():
        worded = [matches(column.filter(total), r"\pL") for column in columns[1:]]
        total[total] = ~np.any(worded, axis=0)
    data = np.flatnonzero(~(repeated | total))
    others = {"repeated header": int(repeated.sum()), "row of totals": int(total.sum())}
    return table.take(data), lines[data], others
