"""CSV and its relatives, read so that every row is used or named by its line.

Arrow's and Polars's readers cannot tell a row's line once cells hold line breaks, and one stray
quote makes them swallow the rows after it. Here a quote that is not closed where a cell ends is
an ordinary character.
"""

import csv
import io
import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..arrays import Array, Ints
from .fields import DOUBLED_QUOTES, VERBATIM, Fields, gather, kernel, room_for_cells, u, undecodable
from .headers import HEADER_ROWS, Header, Reject, Sheet, Wanted
from .streams import CUT_OFF, NOT_UTF8, REMARK, Content

_SEPARATORS = ",;\t|"
_QUOTE, _SPACE, _CR, _LF = b'" \r\n'
_NO_SEPARATOR = -1


def read_delimited(content: Content, wanted: Wanted, size: int) -> Iterator[Sheet]:
    """The table in pieces of about `size` bytes."""
    name = content.file.name
    header, separator = _find_header(content.opening(), wanted)
    kept = np.array([*map(bool, header.keys), False])
    left, last, lines_before = b"", False, 0
    while not last:
        text, last = content.extend(left, size)
        data = np.frombuffer(text, np.uint8)
        cells, sizes = room_for_cells(len(data), len(kept))
        rows = np.empty((len(data) // 2 + 2, 6), np.int32)
        found = _scan(data, separator, last, kept, header.end - lines_before, cells, sizes, rows)
        cell_count, row_count, used, lines = found
        rows = rows[:row_count]
        columns = gather(data, cells[:cell_count], sizes, header.keys, row_count).columns
        nothing = pa.nulls(row_count, pa.string())
        fields = Fields(
            row_count, {each: columns.get(each, nothing) for each in header.keys if each}
        )
        faults = _faults(rows, fields, header, wanted)
        # A last row without a line end may have been cut.
        unended = last and row_count and rows[-1, 1] == len(text)
        if unended and (content.notes or rows[-1, 3] < header.width or rows[-1, 5]):
            faults[row_count - 1] = CUT_OFF
        numbers = rows[:, 2].astype(np.int64) + lines_before
        rejects = [
            Reject(numbers[row], reason, text[rows[row, 0] : rows[row, 1]])
            for row, reason in faults.items()
            if not REMARK.match(text, rows[row, 0], rows[row, 1])
        ]
        sound = np.delete(np.arange(row_count), list(faults))
        notes = list(content.notes) if last else []
        yield Sheet(
            name,
            header,
            fields.take(sound),
            numbers[sound],
            used,
            rejects,
            notes,
            len(faults) - len(rejects),
        )
        left, lines_before = text[used:], lines_before + lines


def _find_header(opening: str, wanted: Wanted) -> tuple[Header, int]:
    found = []
    for separator in [each for each in _SEPARATORS if each in opening] or ",":
        reader = csv.reader(io.StringIO(opening, None), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, row) for row in reader if any(row))
        header = wanted.find_header(itertools.islice(rows, HEADER_ROWS))
        found.append((header, ord(separator) if len(header.names) > 1 else _NO_SEPARATOR))
    return max(found, key=lambda each: (each[0].known, len(each[0].names)))


def _faults(rows: Ints, fields: Fields, header: Header, wanted: Wanted) -> dict[int, str]:
    cells, filled, unclosed = rows.T[3:]
    # Some programs leave out a row's empty last cells. A piece of a broken row lacks more.
    short = cells < header.width
    if short.any():
        short &= (filled < 2) | ~wanted.complete(fields)
    faults = {
        row: f"expected {header.width} cells, as in the header, and found {cells[row]}"
        for row in np.flatnonzero(short | (filled > len(header.names))).tolist()
    }
    faults |= dict.fromkeys(np.flatnonzero(unclosed).tolist(), "a quote is never closed")
    return faults | dict.fromkeys(np.flatnonzero(undecodable(fields)).tolist(), NOT_UTF8)


@kernel
def _scan(
    data: Array,
    separator: int,
    last: bool,
    kept: Array,
    skipped_lines: int,
    cells: Ints,
    sizes: Ints,
    rows: Ints,
) -> tuple[int, int, int, int]:
    """Fill `cells`, and `rows` with start, end, line, cells, cells up to the last filled one, and
    whether a quote stayed open. Returns the counts of both, and the bytes and lines used."""
    size = len(data)
    at = count = row = lines = 0
    while at < size:
        start_of_row, first_cell = at, count
        column = filled = breaks = 0
        unclosed = False
        while True:
            start, kind = at, VERBATIM
            stop = -1
            while at < size and data[u(at)] == _SPACE:
                at += 1
            opening = at
            if at < size and data[u(at)] == _QUOTE and lines >= skipped_lines:
                at += 1
                inner_breaks = 0
                while at < size:
                    byte = data[u(at)]
                    if byte == _QUOTE:
                        if at + 1 == size or data[u(at + 1)] != _QUOTE:
                            break
                        kind = DOUBLED_QUOTES
                        at += 1
                    elif byte == _LF or (byte == _CR and at + 1 < size and data[u(at + 1)] != _LF):
                        inner_breaks += 1
                    at += 1
                closing = at
                at += 1
                while at < size and data[u(at)] == _SPACE:
                    at += 1
                if at >= size and not last:
                    return first_cell, row, start_of_row, lines
                follower = data[u(at)] if at < size else _LF
                if closing < size and (follower == separator or follower in (_LF, _CR)):
                    start, stop = opening + 1, closing
                    breaks += inner_breaks
                else:
                    unclosed |= closing == size
                    at, kind = opening, VERBATIM
            if stop < 0:
                while at < size and data[u(at)] != separator and data[u(at)] not in (_LF, _CR):
                    at += 1
                start = opening
                stop = at
            if stop > start:
                filled = column + 1
                if kept[min(column, len(kept) - 1)]:
                    cells[count, 0], cells[count, 1], cells[count, 2] = column, row, kind
                    cells[count, 3], cells[count, 4] = start, stop
                    sizes[column] += stop - start
                    count += 1
            column += 1
            if at == size or data[u(at)] != separator:
                break
            at += 1
        if at + 1 >= size and not last:  # the row, or its CR LF, may go on in the next chunk
            return first_cell, row, start_of_row, lines
        if filled and lines >= skipped_lines:
            rows[row, 0], rows[row, 1], rows[row, 2] = start_of_row, at, lines + 1
            rows[row, 3], rows[row, 4], rows[row, 5] = column, filled, unclosed
            row += 1
        else:
            count = first_cell
        at += 2 if at + 1 < size and data[u(at)] == _CR and data[u(at + 1)] == _LF else 1
        lines += breaks + 1
    return count, row, size, lines
