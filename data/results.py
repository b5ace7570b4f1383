"""A result's tables as files: Parquet as the exact record, and CSV that is safe to open."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from .errors import InputError

_ALSO_AS_CSV = {"claims", "sources", "timeline", "truths", "rejects"}
# Dictionaries and statistics cost time and gain nothing on columns of mostly distinct text.
_REPETITIVE = ["claim_id", "story_id", "verdict", "reason", "role", "variable", "value"]
_FORMULA = r"^\s*[-=+@]|^[\t\r\n]"
_PLAIN_NUMBER = r"^[-+]?\d+(\.\d+)?$"


def write_table(folder: Path, name: str, table: pa.Table) -> None:
    for file, content in table_files(name, table):
        (folder / file).write_bytes(content)


def table_files(name: str, table: pa.Table) -> Iterator[tuple[str, memoryview]]:
    """`name.parquet`, and `name.csv` for the tables that people open in a spreadsheet."""
    yield f"{name}.parquet", memoryview(parquet_bytes(table))
    if name in _ALSO_AS_CSV:
        yield f"{name}.csv", csv_bytes(table)


def parquet_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, use_dictionary=_REPETITIVE, write_statistics=False)
    return sink.getvalue()


def write_csv(path: Path, table: pa.Table) -> None:
    path.write_bytes(csv_bytes(table))


def csv_bytes(table: pa.Table, header: bool = True) -> memoryview:
    """UTF-8 marked as such for Excel. A cell that could be run as a formula gains a leading `'`."""
    columns = [_inert(column) if column.type == pa.string() else column for column in table.columns]
    sink, options = pa.BufferOutputStream(), pyarrow.csv.WriteOptions(include_header=header)
    sink.write(codecs.BOM_UTF8 * header)
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, table.column_names), sink, options)
    return memoryview(sink.getvalue())


def read_result_table(
    folder: Path, name: str, columns: list[str] | None = None, rows: pc.Expression | None = None
) -> pa.Table:
    path = folder / f"{name}.parquet"
    if not path.exists():
        raise InputError(f"the result in {folder} has no {name} table")
    try:
        return pq.read_table(path, columns=columns, filters=rows)
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} cannot be read: {str(error).splitlines()[0]}") from None


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _PLAIN_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
