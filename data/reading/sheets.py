"""Tables that have cells of their own: workbooks, Parquet files and data frames."""

import contextlib
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .cells import mask
from .fields import Fields, key
from .headers import HEADER_ROWS, Header, Sheet, Wanted

FRAME_NAME = "the data frame"
MAX_WORKBOOK_BYTES = 1 << 30  # unpacked, since a workbook is read whole
MAX_SHEET_CELLS = 100_000_000


def read_workbook(name: str, content: bytes, wanted: Wanted) -> list[Sheet]:
    """Every visible sheet that has the required columns; failing that, the most promising one."""
    import fastexcel

    _refuse_oversized(name, content)
    sheets = []
    try:
        book = fastexcel.read_excel(content)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.height:
                shown = f"{name} [{title}]" if len(book.sheet_names) > 1 else name
                sheets.append(_under_header(shown, sheet.to_arrow().columns, wanted))
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: not a readable workbook ({cause})") from None
    if not sheets:
        raise InputError(f"{name}: the workbook is empty")
    # A sheet of notes may have a column called "text" too.
    best = max(sheets, key=lambda each: (not wanted.lacking(each.header), each.header.known))
    return [each for each in sheets if {*each.header.keys, ""} == {*best.header.keys, ""}]


def _refuse_oversized(name: str, content: bytes) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError(f"{name}: a zip archive is read only if its name ends in .zip")
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name}: over the limit of 1 GB unpacked; save it as CSV")
        for entry in archive.namelist():
            if entry.startswith("xl/worksheets/") and _is_too_spread(archive, entry):
                raise InputError(
                    f"{name}: a sheet spans over {MAX_SHEET_CELLS:,} cells; delete stray cells"
                )


def _is_too_spread(archive: zipfile.ZipFile, entry: str) -> bool:
    """The reader allots memory to every cell between the corners, which a stray cell moves."""

    def area(pattern: bytes, xml: bytes) -> int:
        cells = re.findall(pattern, xml) or [(b"", b"0")]
        width = max(sum((c - 64) * 26**i for i, c in enumerate(each[::-1])) for each, _ in cells)
        return width * max(int(row) for _, row in cells)

    with archive.open(entry) as sheet:
        declared = area(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
    # The declared size takes in cells that are only formatted.
    filled = rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><'
    return declared > MAX_SHEET_CELLS and area(filled, archive.read(entry)) > MAX_SHEET_CELLS


def _under_header(name: str, columns: Sequence[pa.Array], wanted: Wanted) -> Sheet:
    filled = np.flatnonzero(
        np.any([mask(pc.not_equal(pc.utf8_trim_whitespace(each), "")) for each in columns], axis=0)
    )
    top = filled[:HEADER_ROWS]
    rows = zip(*(each.take(top).fill_null("").to_pylist() for each in columns), strict=True)
    header = wanted.find_header(zip((top + 1).tolist(), rows, strict=True))
    body = filled[filled >= header.end]
    kept = {read: each.take(body) for read, each in zip(header.keys, columns, strict=False) if read}
    return _sheet(name, header, kept, body + 1)


def _sheet(name: str, header: Header, columns: dict[str, pa.Array], lines: Any) -> Sheet:
    size = sum(column.nbytes for column in columns.values())
    return Sheet(name, header, Fields(len(lines), columns), lines, size)


@contextlib.contextmanager
def open_parquet(name: str, source: str | IO[bytes]) -> Iterator[Any]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: the Parquet file is damaged or cut off ({cause})") from None


def parquet_header(parquet: Any, wanted: Wanted) -> Header:
    """Nested fields appear under their dotted paths."""
    return wanted.header([parquet.schema.column(at).path for at in range(len(parquet.schema))])


def read_parquet(name: str, parquet: Any, wanted: Wanted, size: int) -> Iterator[Sheet]:
    """The whole file in pieces of about `size` bytes."""
    header = parquet_header(parquet, wanted)
    if not parquet.metadata.num_rows or not header.known:
        yield read_row_groups(name, parquet, wanted, range(0))
        return
    rows = max(1, size // row_bytes(parquet.metadata.row_group(0)))
    first = 1
    for batch in parquet.iter_batches(rows, columns=header.read(), use_threads=False):
        columns = _flattened(pa.Table.from_batches([batch]), wanted)
        yield _sheet(name, header, columns, np.arange(first, first + len(batch)))
        first += len(batch)


def read_row_groups(name: str, parquet: Any, wanted: Wanted, groups: range) -> Sheet:
    header = parquet_header(parquet, wanted)
    table = parquet.read_row_groups(groups, header.read(), use_threads=False)
    first = 1 + sum(parquet.metadata.row_group(at).num_rows for at in range(groups.start))
    return _sheet(name, header, _flattened(table, wanted), np.arange(first, first + len(table)))


def row_bytes(group: Any) -> int:
    """About what a row of a Parquet row group takes in memory. Repeats are stored once."""
    return max(200, group.total_byte_size // max(1, group.num_rows))


def _flattened(table: pa.Table, wanted: Wanted) -> dict[str, pa.Array]:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    keys = wanted.header(table.column_names).keys
    return {read: _plain(column) for read, column in zip(keys, table.columns, strict=True) if read}


def _plain(column: pa.ChunkedArray) -> pa.Array:
    # The copy frees a slice from its parent's buffers, which would be pickled with it.
    array = pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])
    return array.cast(pa.string()) if array.type in (pa.large_string(), pa.string_view()) else array


def read_frame(frame: Any, wanted: Wanted, size: int) -> Iterator[Sheet]:
    """A pandas, Polars or Arrow table in pieces of about `size` bytes."""
    if hasattr(frame, "to_frame") and not hasattr(frame, "columns"):  # a Series
        frame = frame.to_frame()
    if hasattr(frame, "reset_index") and hasattr(frame, "columns"):
        names, table = _from_pandas(frame, wanted)
    elif hasattr(frame, "__arrow_c_stream__") or isinstance(frame, dict):
        table = pa.table(frame)
        names = table.column_names
    else:
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}")
    rows = max(1, size * len(table) // max(1, table.nbytes))
    for start in range(0, max(1, len(table)), rows):
        piece = table.slice(start, rows)
        columns = _flattened(piece, wanted)
        header = wanted.header([*names, *(set(columns) - set(map(key, names)))])
        yield _sheet(FRAME_NAME, header, columns, np.arange(start + 1, start + 1 + len(piece)))


def _from_pandas(frame: Any, wanted: Wanted) -> tuple[list[str], pa.Table]:
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    names, columns = list(map(str, frame.columns)), {}
    for at, name in enumerate(names):
        if key(name) in wanted.keys:
            series = frame.iloc[:, at]
            try:
                columns[name] = pa.array(series, from_pandas=True)
            except (pa.ArrowException, OverflowError, UnicodeError):  # objects of several types
                cells = series.map(lambda cell: str(cell).encode(errors="replace"))
                columns[name] = pa.array(
                    cells.to_numpy(), pa.string(), mask=series.isna().to_numpy()
                )
    return names, pa.table(columns)
