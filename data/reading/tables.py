"""Any table that a user brings, read by the names of its columns."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .cells import as_text, composed, mask, unguarded, without
from .containers import pieces_of
from .fields import Fields, Records, Table, is_given, key, known_among
from .files import InputFile, find_files
from .headers import Known, listed
from .identifiers import read_ids
from .json_records import COMMENT, Broken, load
from .options import ReadOptions
from .pieces import Piece, Reject
from .sheets import FRAME_NAME, read_frame
from .streams import BLOCK_BYTES, open_content
from .times import as_time, with_dates


@dataclass(frozen=True)
class Column:
    """A column to read, and the other names that it goes by."""

    name: str
    aliases: Sequence[str] = ()
    kind: Literal["text", "time", "id"] = "text"
    required: bool = True


def read_table(
    source: Any, columns: Sequence[Column], options: ReadOptions | None = None
) -> pa.Table:
    """Read a CSV, TSV, Excel, Parquet or JSON file (or several), or a data frame.

    The result has the `columns` that were found, under their own names, and `line`. An empty
    cell is null. A row that cannot be read raises `InputError` with its file and line.
    """
    options = options or ReadOptions()
    names = _names(columns, options.columns)
    known = known_among(["date", *(path for each in names.values() for path in each)])
    if isinstance(source, str | Path | InputFile):
        found = [source] if isinstance(source, InputFile) else find_files([source])
        files = [each for file in found for each in _whole(file, known, options)]
    else:
        files = [list(read_frame(source, known, sys.maxsize))]
    tables = [_typed(pieces, columns, names, options) for pieces in files]
    return pa.concat_tables(tables, promote_options="default")


def _names(columns: Sequence[Column], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The names to look for, best first. A column that the user gave one job has no other."""
    taken = {key(chosen[each.name]) for each in columns if each.name in chosen}
    return {
        each.name: [chosen[each.name]]
        if each.name in chosen
        else [name for name in (each.name, *each.aliases) if key(name) not in taken]
        for each in columns
    }


def _whole(file: InputFile, known: Known, options: ReadOptions) -> list[list[Piece]]:
    """The pieces of each table in a file."""
    with open_content(file, options.encoding) as content:
        pieces = list(pieces_of(content, known, BLOCK_BYTES))
        if content.notes:
            raise InputError(f"{file.name}: the compressed file is cut off")
    if pieces[0].refusal:
        raise InputError(f"{file.name}: {pieces[0].refusal}")
    return [[each] for each in pieces] if pieces[0].container == "Excel" else [pieces]


def _fields(piece: Piece) -> tuple[Fields, Any]:
    """A piece's records and their lines. Broken ones join its rejects."""
    if isinstance(piece.content, Table):
        return piece.content, piece.lines
    records = load(piece.content)
    sound = np.array([type(each) is not Broken for each in records], bool)
    for row in np.flatnonzero(~sound).tolist():
        if records[row].reason != COMMENT:
            piece.rejects.append(Reject(piece.lines[row], records[row].reason, b""))
    return Records([each for each in records if type(each) is not Broken]), piece.lines[sound]


def _cells(piece: Piece, names: Mapping[str, Sequence[str]]) -> tuple[pa.Table, list[str]]:
    """The columns that were found, with `line`, and the names of all the piece's columns."""
    fields, lines = _fields(piece)
    found = {"line": pa.array(lines)}
    for ours, paths in {**names, "date ": ["date"]}.items():
        path = next((each for each in paths if fields.column(each) is not None), None)
        if path is not None:
            found[ours] = fields.column(path)
            values = fields.containers(path) if isinstance(fields, Records) else []
            if row := [at for at, each in enumerate(values) if isinstance(each, dict | list)]:
                reason = f"{ours} holds a list or an object; write one record for each row"
                piece.rejects.append(Reject(lines[row[0]], reason, b""))
            if piece.container.startswith("JSON"):  # so that all pieces agree on the type
                found[ours] = as_text(found[ours])
    return pa.table(found), fields.names


def _typed(
    pieces: Sequence[Piece],
    columns: Sequence[Column],
    names: Mapping[str, Sequence[str]],
    options: ReadOptions,
) -> pa.Table:
    """One table, so that all of a column bears on how its dates and numbers are read."""
    file, from_cells = pieces[0].name, pieces[0].container in ("CSV", "Excel")
    place = f"{file}, {'row' if file == FRAME_NAME else 'line'}"
    tables, own_names = zip(*(_cells(piece, names) for piece in pieces), strict=True)
    table = pa.concat_tables(tables, promote_options="default")
    cells = {name: table[name].combine_chunks() for name in table.column_names}
    lines, dates = cells.pop("line").to_numpy(), cells.pop("date ", None)
    rejects = [reject for piece in pieces for reject in piece.rejects]
    for each in columns if from_cells or not rejects else ():
        if each.name not in cells and (each.required or each.name in options.columns):
            raise InputError(
                f"{file}: no {each.name} column among {listed(own_names[0])};"
                f" name it with --column {each.name}=NAME"
            )
    if rejects:
        raise InputError(f"{place} {min(rejects).line}: {min(rejects).reason}")
    rows = np.flatnonzero(np.any([is_given(each) for each in cells.values()], axis=0))
    typed = {}
    for column in (each for each in columns if each.name in cells):
        given = cells[column.name]
        if column.kind == "time" and dates is not None:
            given = with_dates(given, dates)
        given = given if len(rows) == len(lines) else given.take(rows)
        if column.kind != "time":
            labels = _labels(given, from_cells)
            typed[column.name] = read_ids(labels, from_cells)[0] if column.kind == "id" else labels
            continue
        try:
            typed[column.name], unread = as_time(given, options)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        if unread.any():
            row = int(unread.argmax())
            raise InputError(
                f"{place} {lines[rows[row]]}: {column.name} {as_text(given)[row].as_py()[:60]!r}"
                " is not clearly a time; write it like 2024-01-31 14:00"
            )
    return pa.table({**typed, "line": lines[rows]})


def _labels(cells: pa.Array, typed_by_hand: bool) -> pa.Array:
    texts = composed(as_text(cells))
    if typed_by_hand:
        texts = unguarded(pc.utf8_trim_whitespace(pc.replace_substring(texts, "\u00a0", " ")))
    return without(texts, mask(pc.equal(pc.binary_length(texts), 0)))
