"""Any table that a user brings, read by the names of its columns."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .cells import as_number, as_text, mask, unguarded, without
from .containers import identify, json_chunks, table_pieces
from .fields import NULL, Fields, undecodable
from .files import InputFile, find_files
from .headers import Reject, Sheet, Wanted, spellings
from .json_scan import FAULTS, find_records, scan
from .options import ReadOptions
from .sheets import FRAME_NAME, read_frame
from .streams import BLOCK_BYTES, NOT_UTF8, REMARK, Content, open_content
from .times import as_time, pick_time


@dataclass(frozen=True)
class Column:
    """A column to read, and the other names that it goes by."""

    name: str
    aliases: Sequence[str] = ()
    kind: Literal["text", "time", "number"] = "text"
    required: bool = True


def read_table(
    source: Any, columns: Sequence[Column], options: ReadOptions | None = None
) -> pa.Table:
    """Read a CSV, TSV, Excel, Parquet or JSON file (or several), or a data frame.

    The result has the `columns` that were found, under their own names, and `line`. An empty
    cell is null. A row that cannot be read raises `InputError` with its file and line.
    """
    options = options or ReadOptions()
    aliases = {column.name: column.aliases for column in columns}
    names = spellings(aliases, options.columns)
    needed = [each.name for each in columns if each.required or each.name in options.columns]
    wanted = Wanted(
        frozenset({"date"}.union(*names.values())), {ours: names[ours] for ours in needed}
    )
    if isinstance(source, str | Path):
        sheets = [each for file in find_files([source]) for each in _whole(file, wanted, options)]
    else:
        sheets = list(read_frame(source, wanted, sys.maxsize))
    tables = [_typed(sheet, columns, names, wanted, options) for sheet in sheets]
    return pa.concat_tables(tables, promote_options="default")


def _whole(file: InputFile, wanted: Wanted, options: ReadOptions) -> list[Sheet]:
    with open_content(file, options.encoding) as content:
        container = identify(content)
        if container == "empty":
            raise InputError(f"{file.name}: the file is empty")
        if container in ("JSON", "JSON Lines"):
            pieces = list(_json_pieces(content, container == "JSON Lines", wanted))
        else:
            pieces = list(table_pieces(content, container, wanted, BLOCK_BYTES))
        if content.notes:
            raise InputError(f"{file.name}: the compressed file is cut off")
    return pieces if container == "Excel" else [_united(pieces, wanted)]


def _json_pieces(content: Content, by_line: bool, wanted: Wanted) -> Iterator[Sheet]:
    lines_before = 0
    for text, _ in json_chunks(content, by_line, BLOCK_BYTES):
        records = find_records(text, by_line)
        fields, faults = scan(records, wanted.names)
        lines = records.spans[:, 2].astype(np.int64) + lines_before
        rejects = [
            Reject(lines[row], FAULTS.get(faults[row], NOT_UTF8), records[row])
            for row in np.flatnonzero(faults | undecodable(fields)).tolist()
            if not REMARK.match(records[row])
        ]
        for ours, spelled in wanted.required.items():
            nested = np.any([fields.has(name) for name in spelled], axis=0)
            nested &= ~np.any([fields.has(name, NULL) for name in spelled], axis=0)
            reason = f"{ours} holds a list or an object; write one record for each row"
            rejects += [Reject(lines[row], reason, b"") for row in np.flatnonzero(nested)[:1]]
        names = list(fields.columns)
        if fields.rows and not rejects:
            names += [name for name in records.names(0) if name not in fields]
        yield Sheet(content.file.name, wanted.header(names), fields, lines, len(text), rejects)
        lines_before += records.lines


def _united(pieces: Sequence[Sheet], wanted: Wanted) -> Sheet:
    """One sheet, so that all of a column bears on how its dates and numbers are read."""
    if len(pieces) == 1:
        return pieces[0]
    tables = [pa.table({**each.fields.columns, "": each.lines}) for each in pieces]
    table = pa.concat_tables(tables, promote_options="default")
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    lines = columns.pop("").to_numpy()
    header = max((each.header for each in pieces), key=lambda each: each.known)
    rejects = [reject for each in pieces for reject in each.rejects]
    return Sheet(pieces[0].name, header, Fields(len(lines), columns), lines, table.nbytes, rejects)


def _typed(
    sheet: Sheet,
    columns: Sequence[Column],
    names: Mapping[str, Sequence[str]],
    wanted: Wanted,
    options: ReadOptions,
) -> pa.Table:
    place = "row" if sheet.name == FRAME_NAME else "line"
    if sheet.header.end or not sheet.rejects:
        wanted.require(sheet.name, sheet.header)
    if sheet.rejects:
        line, reason, _ = min(sheet.rejects)
        raise InputError(f"{sheet.name}, {place} {line}: {reason}")
    fields, lines, _ = sheet.body(wanted)
    typed = {}
    for column in columns:
        picker = pick_time if column.kind == "time" else Fields.pick
        cells = picker(fields, names[column.name])
        if cells is None:
            continue
        if column.kind == "text":
            typed[column.name] = _labels(cells, typed_by_hand=bool(sheet.header.end))
            continue
        try:
            values, unread = as_time(cells, options) if column.kind == "time" else as_number(cells)
        except InputError as error:
            raise InputError(f"{sheet.name}: {error}") from None
        if unread.any():
            row = int(unread.argmax())
            example = "2024-01-31 14:00" if column.kind == "time" else "1234.5"
            raise InputError(
                f"{sheet.name}, {place} {lines[row]}: {column.name}"
                f" {as_text(cells)[row].as_py()[:60]!r} is not clearly a {column.kind};"
                f" write it like {example}"
            )
        typed[column.name] = values
    return pa.table({**typed, "line": lines})


def _labels(cells: pa.Array, typed_by_hand: bool) -> pa.Array:
    texts = as_text(cells)
    if typed_by_hand:
        texts = unguarded(pc.utf8_trim_whitespace(pc.replace_substring(texts, "\u00a0", " ")))
    return without(texts, mask(pc.equal(pc.binary_length(texts), 0)))
