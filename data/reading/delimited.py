"""CSV and its relatives, read so that every row is used or named by its line.

Arrow reads the stretches that keep to the standard. It cannot tell a row's line, and one stray
quote makes it swallow the rows that follow, so any other stretch is read a row at a time.
"""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..arrays import Ints
from .cells import in_one_piece
from .headers import HEADER_ROWS, Header, Known, find_header, refuse_twins, table_under
from .pieces import Piece, Reject
from .streams import CUT_OFF, MAX_RECORD_BYTES, NOT_UTF8, REMARK, Content

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # a table of one column keeps its commas
_MOST_LINES = 50  # that a broken row is taken to run on for
_BACKSLASHED, _DOUBLED = re.compile(r'\\"\w'), re.compile(r'""\w')
_QUOTE, _CR, _LF = b'"\r\n'
csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


@dataclass(frozen=True)
class _Dialect:
    header: Header
    separator: str
    spaced: bool  # whether a space follows each separator
    spills: bool  # whether texts were written without quotes, so that their commas part them
    backslashes: bool  # whether they escape the quotes within a cell, as in R's `write.table`


@dataclass
class _Rows:
    """What a stretch of text holds. Lines count from the stretch's start."""

    columns: list[pa.Array]
    lines: Ints
    used: int  # bytes
    line_count: int
    rejects: list[Reject] = field(default_factory=list)
    comments: int = 0


def read_delimited(content: Content, known: Known, size: int) -> Iterator[Piece]:
    """The table in pieces of about `size` bytes."""
    name, dialect = content.file.name, _dialect(content.opening(), known)
    refuse_twins(name, dialect.header.names, known)
    left, last, lines_before = b"", False, 0
    while not last:
        text, last = content.extend(left, size)
        if lines_before < dialect.header.end:
            ends = itertools.islice(re.finditer(rb"\r\n?|\n", text), dialect.header.end)
            starts = [end.end() for end in ends if end.end() < len(text)]
            if len(starts) < dialect.header.end and not last:
                left = text
                continue
            text = text[starts[-1] :] if len(starts) == dialect.header.end else b""
            lines_before = dialect.header.end
        text = text if lines_before else text.removeprefix(b"\xef\xbb\xbf")
        text = text.replace(rb"\"", b'""') if dialect.backslashes else text
        cut = last and bool(content.notes)
        rows = None if cut else _standard_rows(text, dialect, last)
        rows = rows or _odd_rows(text, dialect, last, cut)
        lines = rows.lines + lines_before
        table, lines, others = table_under(name, dialect.header, rows.columns, lines, known)
        rejects = [each._replace(line=each.line + lines_before) for each in rows.rejects]
        if rows.used or last:
            skipped = others | {"comment": rows.comments}
            yield Piece(name, "CSV", table, lines, rows.used, rejects, skipped)
        left, lines_before = text[rows.used :], lines_before + rows.line_count


def _dialect(opening: str, known: Known) -> _Dialect:
    found, quoted = [], opening.startswith('"')
    backslashes = quoted and bool(_BACKSLASHED.search(opening)) and not _DOUBLED.search(opening)
    if backslashes:
        opening = opening.replace(r"\"", '""')
    for separator in [each for each in _SEPARATORS if each in opening] or ",":
        reader = csv.reader(io.StringIO(opening, None), delimiter=separator, skipinitialspace=True)
        numbered = ((reader.line_num, row) for row in reader if any(row))
        found.append((find_header(itertools.islice(numbered, HEADER_ROWS), known), separator))
    header, separator = max(found, key=lambda it: (it[0].known, it[0].regularity, it[0].width))
    if header.regularity <= 0.5:  # lines of prose, whose commas part nothing
        header = find_header(enumerate(([line] for line in opening.splitlines()[:1]), 1), known)
    line = next(itertools.islice(io.StringIO(opening, None), max(0, header.end - 1), None), "")
    if len(header.names) < 2:
        separator = _NO_SEPARATOR
    spaced = separator + " " in line
    body = itertools.islice(io.StringIO(opening, None), header.end, header.end + 200)
    rows = list(csv.reader(body, delimiter=separator))
    # R leaves the column of row numbers out of the header.
    first = rows[0] if rows else []
    if quoted and len(first) == len(header.names) + 1 and first[0] == "1" and first[-1]:
        header = replace(header, names=["", *header.names])
    spills = any(
        any(row[header.width :]) and not any(_rejoined(row, separator)[header.width :])
        for row in rows
    )
    return _Dialect(header, separator, spaced, spills and not spaced, backslashes)


def _rejoined(cells: list[str], separator: str) -> list[str]:
    """A cell that starts with a space, or with a number's thousands, goes on with a sentence."""
    joined = cells[:1]
    for cell in cells[1:]:
        thousands = joined[-1][-1:].isdigit() and re.match(r"\d{3}\W* \D", cell)
        if (cell[:1] == " " or thousands) and not re.fullmatch(r"[\d\W_TZ]*", joined[-1]):
            joined[-1] += separator + cell
        else:
            joined.append(cell)
    return joined


def _standard_rows(text: bytes, dialect: _Dialect, last: bool) -> _Rows | None:
    """None unless every quote opens or closes a cell, and every row is as wide as the header."""
    if dialect.spaced or dialect.spills or dialect.separator == _NO_SEPARATOR:
        return None
    data = np.frombuffer(b"".join([b"\n", text, b"\n" * (last and text[-1:] != b"\n")]), np.uint8)
    quotes, breaks = np.flatnonzero(data == _QUOTE), np.flatnonzero(data == _LF)
    ends_row = np.searchsorted(quotes, breaks) % 2 == 0
    ends, lines = breaks[ends_row], np.flatnonzero(ends_row)[:-1] + 1
    quotes = quotes[quotes < ends[-1]]
    neighbours = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    regular = np.isin(neighbours, [ord(dialect.separator), _QUOTE, _CR, _LF]).all()
    if not regular or not len(lines) or (last and not ends_row[-1]):
        return None
    if not ends_row.all():
        marks = np.diff(np.searchsorted(np.flatnonzero(data == ord(dialect.separator)), breaks))
        full = marks == len(dialect.header.names) - 1
        if (full[:-1] & full[1:] & ~ends_row[1:-1]).any():
            return None  # perhaps two rows, joined by stray quotes
    names = list(map(str, range(len(dialect.header.names))))
    with contextlib.suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data[1 : ends[-1] + 1]),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        lines = lines[np.diff(ends) > 1 + (data[ends[1:] - 1] == _CR)]  # less the empty ones
        if len(table) == len(lines):
            columns = list(map(in_one_piece, table.columns))
            used, line_count = min(int(ends[-1]), len(text)), int(np.flatnonzero(ends_row)[-1])
            return _Rows(columns, lines, used, line_count)
    return None


def _odd_rows(text: bytes, dialect: _Dialect, last: bool, cut: bool) -> _Rows:
    """`cut` says that the text may end in mid-row."""
    raw = text.splitlines(keepends=True)
    if not last:  # the last line, or its CR LF, may go on in the next stretch
        del raw[-1:]
    lines = [line.decode(errors="surrogateescape") for line in raw]
    width, at = len(dialect.header.names), 0
    rows, numbers, rejects, comments = [], [], [], 0
    while at < len(lines):
        cells, taken = _row(lines, at, dialect)
        if not taken and not last:
            break
        number, at = at + 1, at + (taken or 1)
        record = b"".join(raw[number - 1 : at])
        unended = at == len(lines) and record[-1:] not in b"\r\n"
        if not record.strip():
            continue
        if dialect.spills:
            cells = _rejoined(cells, dialect.separator)
        if unended and (cut or not taken or len(cells) < dialect.header.width):
            fault = CUT_OFF
        else:
            fault = _fault(cells, record, dialect) if taken else "a quote is never closed"
        if not fault:
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            numbers.append(number)
        elif REMARK.match(record.rstrip()):
            comments += 1
        else:
            rejects.append(Reject(number, fault, record))
    columns = zip(*rows, strict=True) if rows else [()] * width
    arrays = [pa.array([cell or None for cell in each], pa.string()) for each in columns]
    return _Rows(
        arrays, np.array(numbers, np.int64), sum(map(len, raw[:at])), at, rejects, comments
    )


def _row(lines: list[str], at: int, dialect: _Dialect) -> tuple[list[str], int]:
    """The cells of the row that starts on a line, and its lines: 0 if a quote stays open."""
    line, separator, width = lines[at].rstrip("\r\n"), dialect.separator, len(dialect.header.names)
    if '"' not in line and not dialect.spaced:
        return _unquoted_row(lines[at : at + _MOST_LINES], separator, width)
    following = map(lines.__getitem__, range(at, len(lines) + 1))
    reader = csv.reader(
        following, delimiter=separator, skipinitialspace=dialect.spaced, strict=True
    )
    try:
        cells = next(reader)
        spanned = lines[at : at + reader.line_num]
        if len(spanned) == 1 and (len(cells) <= width or separator + '"' not in line):
            return cells, 1
        if len(spanned) > 1 and not _are_rows(spanned, separator, width):
            return cells, len(spanned)
    except IndexError:
        alone = at + 1 < len(lines) and _are_rows(lines[at : at + 2], separator, width)
        if not alone and (line.count(separator) != width - 1 or len(lines) - at < _MOST_LINES):
            return line.split(separator), 0
    except csv.Error:
        pass
    return _loose_cells(line, separator, width), 1


def _unquoted_row(lines: list[str], separator: str, width: int) -> tuple[list[str], int]:
    """A short row goes on in the next lines if they complete it, and start with no number."""
    lacking = width - 1 - lines[0].count(separator)
    for taken, line in enumerate(lines[1:] if lacking > 0 and lines[0][0].isdigit() else (), 2):
        lacking -= line.count(separator)
        if line[0].isdigit() or lacking < 0:
            break
        if not lacking:
            return "".join(lines[:taken]).rstrip("\r\n").split(separator), taken
    return lines[0].rstrip("\r\n").split(separator), 1


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether lines that stray quotes join are each a whole row."""
    whole = width > 1 and all(line.count(separator) == width - 1 for line in lines)
    return whole and (separator == "\t" or all(line[:1].isdigit() for line in lines))


def _loose_cells(line: str, separator: str, width: int) -> list[str]:
    """A row from a script that put quotes round a text without doubling those inside it."""
    cells = [cell.strip(" ") for cell in line.split(separator)] if width > 1 else [line]
    if (surplus := len(cells) - width) > 0:
        parts = line.split(separator)
        for at in range(width):
            joined = separator.join(parts[at : at + surplus + 1]).strip(" ")
            if joined[:1] == joined[-1:] == '"' and not re.fullmatch(r'"\w*"', cells[at]):
                cells[at : at + surplus + 1] = [joined]
                break
    return [cell[1:-1] if cell[:1] == cell[1:][-1:] == '"' else cell for cell in cells]


def _fault(cells: list[str], record: bytes, dialect: _Dialect) -> str:
    header = dialect.header
    # Some programs leave out a row's empty last cells. A piece of a broken row lacks more.
    scant = sum(map(bool, cells)) < 2 or 2 * len(cells) < header.width
    short = len(cells) < header.width and scant
    if short or any(cells[header.width if dialect.spills else len(header.names) :]):
        return f"expected {header.width} cells, as in the header, and found {len(cells)}"
    try:
        record.decode()
    except UnicodeError:
        return NOT_UTF8
    return ""
