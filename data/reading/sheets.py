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
from .cells import FORMULA_ERROR, mask
from .fields import Table, key
from .headers import HEADER_ROWS, Known, find_header, refuse_twins, table_under
from .pieces import Container, Piece

FRAME_NAME = "the data frame"
MAX_WORKBOOK_BYTES = 1 << 30  # unpacked, since a workbook is read whole
_MAY_MATTER = r"(large_)?str|timestamp|datetime"  # types of columns that are read under any name
_SPARE_CELLS = 5_000_000  # empty ones between a sheet's corners


def read_workbook(name: str, content: bytes, known: Known) -> list[Piece]:
    """The visible sheet with the most known columns, and every other that has the same."""
    import fastexcel

    _refuse_oversized(name, content)
    sheets = []
    try:
        book = fastexcel.read_excel(content)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.height:
                shown = f"{name} [{title}]" if len(book.sheet_names) > 1 else name
                sheets.append(_under_header(shown, _cells(sheet), known))
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: not a readable workbook ({cause})") from None
    if not sheets:
        raise InputError(f"{name}: the workbook is empty")
    # A sheet of notes may have a column called "text" too.
    best = max((keys for keys, _ in sheets), key=len)
    chosen = [piece for keys, piece in sheets if keys == best]
    if others := [piece.name for keys, piece in sheets if keys != best and len(keys) > 1]:
        chosen[0].notes.append(f"passed over, for their other columns: {', '.join(others)}")
    return chosen


def _cells(sheet: Any) -> list[pa.Array]:
    """A sheet's columns as text. A formula's error reads as it does in the sheet's CSV."""
    batch, faults = sheet.to_arrow_with_errors()
    columns = batch.columns
    errors = faults.errors if faults else ()
    failed = [each.offset_position for each in errors if "Name" in each.detail]
    for column in {column for _, column in failed}:
        rows = np.isin(np.arange(len(batch)), [row for row, at in failed if at == column])
        columns[column] = pc.if_else(rows, FORMULA_ERROR, columns[column])
    return columns


def _refuse_oversized(name: str, content: bytes) -> None:
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError(f"{name}: a zip archive is read only if its name ends in .zip")
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name}: over the limit of 1 GB unpacked; save it as CSV")
        for entry in archive.infolist():
            if entry.filename.startswith("xl/worksheets/") and _is_too_spread(archive, entry):
                raise InputError(
                    f"{name}: a sheet spans over {_SPARE_CELLS:,} empty cells; delete stray cells"
                )


def _is_too_spread(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    """The reader allots memory to every cell between the corners, which a stray cell moves."""

    def area(pattern: bytes, xml: bytes) -> int:
        cells = re.findall(pattern, xml) or [(b"", b"0")]
        widest = max((each for each, _ in cells), key=lambda each: (len(each), each))
        width = sum((letter - 64) * 26**at for at, letter in enumerate(widest[::-1]))
        return width * max(int(row) for _, row in cells)

    allowed = _SPARE_CELLS + entry.file_size // 4  # a filled cell takes more bytes than that
    with archive.open(entry) as sheet:
        declared = area(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
    # The declared size takes in cells that are only formatted, and some programs declare none.
    filled = rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><'
    return not 0 < declared <= allowed and area(filled, archive.read(entry)) > allowed


def _under_header(name: str, columns: Sequence[pa.Array], known: Known) -> tuple[set[str], Piece]:
    """A sheet's known columns, and its rows."""
    written = [mask(pc.not_equal(pc.utf8_trim_whitespace(each), "")) for each in columns]
    filled = np.flatnonzero(np.any(written, axis=0))
    top = filled[:HEADER_ROWS]
    rows = zip(*(each.take(top).fill_null("").to_pylist() for each in columns), strict=True)
    header = find_header(zip((top + 1).tolist(), rows, strict=True), known)
    refuse_twins(name, header.names, known)
    body = filled[filled >= header.end]
    cells = [each.take(body) for each in columns]
    table, lines, others = table_under(name, header, cells, body + 1, known)
    piece = Piece(name, "Excel", table, lines, sum(each.nbytes for each in cells), skipped=others)
    return {key(each) for each in header.names if known(each)}, piece


@contextlib.contextmanager
def open_parquet(name: str, source: str | IO[bytes]) -> Iterator[Any]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: the Parquet file is damaged or cut off ({cause})") from None


def group_sizes(parquet: Any) -> list[int]:
    """About what each row group takes in memory. On disk, repeats are stored once."""
    groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
    return [max(200 * group.num_rows, group.total_byte_size) for group in groups]


def read_parquet(
    name: str, parquet: Any, known: Known, size: int, groups: range | None = None
) -> Iterator[Piece]:
    """Some row groups, or all, in pieces of about `size` bytes."""
    schema, metadata = parquet.schema_arrow, parquet.metadata
    groups = range(metadata.num_row_groups) if groups is None else groups
    names = [
        each.name for each in schema if known(each.name) or re.match(_MAY_MATTER, str(each.type))
    ]
    first = 1 + sum(metadata.row_group(at).num_rows for at in range(groups.start))
    if not metadata.num_rows or not names:
        yield _piece(name, "Parquet", schema.empty_table(), 1)
        return
    rows = max(1, size * metadata.num_rows // sum(group_sizes(parquet)))
    for batch in parquet.iter_batches(rows, groups, names, use_threads=False):
        yield _piece(name, "Parquet", pa.Table.from_batches([batch]), first)
        first += len(batch)


def _piece(name: str, container: Container, table: pa.Table, first: int) -> Piece:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    columns = dict(zip(table.column_names, map(_plain, table.columns), strict=True))
    lines = np.arange(first, first + len(table))
    return Piece(name, container, Table(len(table), columns), lines, table.nbytes)


def _plain(column: pa.ChunkedArray) -> pa.Array:
    # The copy frees a slice from its parent's buffers, which would be pickled with it.
    array = pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    return array.cast(pa.string()) if array.type in (pa.large_string(), pa.string_view()) else array


def read_frame(frame: Any, known: Known, size: int) -> Iterator[Piece]:
    """A pandas, Polars or Arrow table in pieces of about `size` bytes."""
    if hasattr(frame, "to_frame") and not hasattr(frame, "columns"):  # a Series
        frame = frame.to_frame()
    if hasattr(frame, "reset_index") and hasattr(frame, "columns"):
        table = _from_pandas(frame, known)
    elif hasattr(frame, "__arrow_c_stream__") or isinstance(frame, dict):
        table = pa.table(frame)
    else:
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}")
    refuse_twins(FRAME_NAME, table.column_names, known)
    rows = max(1, size * len(table) // max(1, table.nbytes))
    for start in range(0, max(1, len(table)), rows):
        yield _piece(FRAME_NAME, "data frame", table.slice(start, rows), start + 1)


def _from_pandas(frame: Any, known: Known) -> pa.Table:
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    names, columns = list(map(str, frame.columns)), []
    for at, name in enumerate(names):
        series = frame.iloc[:, at]
        wanted = known(name) or re.match(_MAY_MATTER, str(series.dtype))
        try:
            columns.append(pa.array(series, from_pandas=True) if wanted else pa.nulls(len(frame)))
        except (pa.ArrowException, OverflowError, UnicodeError):  # objects of several types
            cells = series.map(lambda cell: str(cell).encode(errors="replace")).to_numpy()
            columns.append(pa.array(cells, pa.string(), mask=series.isna().to_numpy()))
    return pa.table(columns, names=names)
