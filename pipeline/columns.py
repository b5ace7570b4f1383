"""Between Arrow tables, which travel, and NumPy arrays, which the algorithms read."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrays import Array, Bools, Ints
from ..data.grouping import best_in_group, factorize, factorize_pairs


class Columns:
    """A table's columns as arrays: `Columns(posts).time`. They must hold no nulls."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __getattr__(self, name: str) -> Array:
        column = whole(self.table[name])
        if pa.types.is_fixed_size_list(column.type):
            array = column.flatten().to_numpy().reshape(-1, column.type.list_size)
        elif column.type == pa.bool_() and len(column):  # Arrow's own way is ten times as slow.
            bits = np.unpackbits(np.frombuffer(column.buffers()[1], np.uint8), bitorder="little")
            array = bits[column.offset : column.offset + len(column)].view(np.bool_)
        else:
            array = column.to_numpy(zero_copy_only=False)
        setattr(self, name, array)
        return array


def whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def table_of(schema: pa.Schema, base: pa.Table | None = None, **columns: Any) -> pa.Table:
    """A table of `schema`, from `columns` and, for the others, from those of `base`."""
    arrays = []
    for field in schema:
        values = base[field.name] if base is not None and field.name not in columns else None
        values = columns[field.name] if values is None else values
        if isinstance(values, np.ndarray) and values.ndim == 2:
            values = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        arrays.append(values)
    return pa.Table.from_arrays(arrays, schema=schema)


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    """One after another. A column that some lack is null there."""
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def rows_of(table: pa.Table, rows: Ints | Bools) -> pa.Table:
    if rows.dtype != np.bool_:
        return table.take(rows)
    return pc.take(table, np.flatnonzero(rows), boundscheck=len(rows) != len(table))


def find_sorted(wanted: Array, among: Array) -> Ints:
    """Where each of `wanted` stands in the ascending array `among`, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    at = np.searchsorted(among, wanted).clip(max=len(among) - 1)
    return np.where(among[at] == wanted, at, -1)


def summed(table: pa.Table, keys: Sequence[str], totals: Sequence[str]) -> pa.Table:
    """The first row of each key, with the sums of `totals` over all of its rows."""
    columns = Columns(table)
    group, first = _groups(columns, keys)
    sums = {name: np.bincount(group, getattr(columns, name), len(first)) for name in totals}
    whole_sums = {name: values.astype(np.int64) for name, values in sums.items()}
    return table_of(table.schema, table.take(first), **whole_sums)


def best_rows(table: pa.Table, keys: Sequence[str], scores: Array, keep: int) -> pa.Table:
    """Each key's `keep` rows of the highest scores, in their old order. The earlier wins a tie."""
    group, first = _groups(Columns(table), keys)
    best = best_in_group(group, scores, len(first), keep)
    return table.take(np.sort(best[best >= 0]))


def _groups(columns: Columns, keys: Sequence[str]) -> tuple[Ints, Ints]:
    group, first = factorize(getattr(columns, keys[0]).astype(np.int64))
    for name in keys[1:]:
        other = factorize(getattr(columns, name).astype(np.int64))[0]
        group, first = factorize_pairs(group, other)
    return group, first
