"""The compiled passes over JSON text. `json_scan` is their interface."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from ..arrays import Array, Ints
from .fields import CONTAINER, JSON_ESCAPES, NULL, VERBATIM, inlined, kernel, u, wide

MAX_DEPTH = 100
SOUND, BROKEN, CUT_OFF, TOO_DEEP, NOT_AN_OBJECT = range(5)
QUOTE, BACKSLASH, COMMA, COLON, SPACE, NEWLINE = b'"\\,: \n'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
_UNWANTED, ROOT = 0, 1  # states of the trie of wanted paths


def _where_intrinsic(_: Any, data: Any, at: Any, byte: Any, width: Any) -> Any:
    """A bit for each place in `data[at : at + width]` that holds `byte`, by vector instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = width.literal_value
        vector = ir.VectorType(ir.IntType(8), lanes)
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), vector.as_pointer())
        sought = ir.Constant(vector, [byte.literal_value] * lanes)
        equal = builder.icmp_unsigned("==", builder.load(address, align=1), sought)
        return builder.zext(builder.bitcast(equal, ir.IntType(lanes)), ir.IntType(64))

    if isinstance(byte, types.IntegerLiteral) and isinstance(width, types.IntegerLiteral):
        return types.int64(data, types.int64, byte, width), generate
    return None


_where: Any = intrinsic(_where_intrinsic)
trailing_zeros: Any = numbers.trailing_zeros


@kernel
def find_lines(data: Array, spans: Ints) -> tuple[int, int]:
    """Fill `spans` with the lines that are not blank. Returns the counts of spans and line ends."""
    size = len(data)
    at = count = lines = 0
    while at < size:
        if data[u(at)] <= SPACE:
            lines += data[u(at)] == NEWLINE
            at += 1
        elif _is_byte_order_mark(data, at):
            at += 3
        else:
            start = at
            while at + 32 <= size and _where(data, at, NEWLINE, 32) == 0:
                at += 32
            while at < size and data[u(at)] != NEWLINE:
                at += 1
            spans[count, 0], spans[count, 1], spans[count, 2] = start, at, lines + 1
            count += 1
    return count, lines


@kernel
def _is_byte_order_mark(data: Array, at: int) -> bool:
    return at + 2 < len(data) and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF


@kernel
def find_values(data: Array, spans: Ints) -> tuple[int, int]:
    """As `find_lines`, for the outermost objects, inside arrays or not, and any stray values."""
    size = len(data)
    at = count = lines = line_start = objects = arrays = indent = 0
    in_record = in_string = False
    while at < size:
        byte = data[u(at)]
        if byte == NEWLINE:
            lines += 1
            line_start = at + 1
            in_string = False  # no string spans lines, so a lost quote spoils one record only
            in_record = objects > 0
        elif in_string:
            in_string = byte != QUOTE
            if byte == BACKSLASH and at + 1 < size and data[u(at + 1)] != NEWLINE:
                at += 1
        elif objects == 0 and (byte in (COMMA, OPEN_ARRAY, CLOSE_ARRAY) or byte <= SPACE):
            in_record = in_record and byte <= SPACE
        elif not in_record and _is_byte_order_mark(data, at):
            at += 2
        else:
            if in_record and byte == OPEN_OBJECT and arrays == 0 and at - line_start == indent:
                # Level with the record's own brace: the record was never closed.
                in_record = data[u(spans[count - 1, 1] - 1)] == COLON
            if not in_record:
                spans[count, 0], spans[count, 2] = at, lines + 1
                count += 1
                objects = arrays = 0
                indent = at - line_start
            objects += int(byte == OPEN_OBJECT) - int(byte == CLOSE_OBJECT and objects > 0)
            arrays += int(byte == OPEN_ARRAY) - int(byte == CLOSE_ARRAY)
            in_string = byte == QUOTE
            in_record = objects > 0 or byte != CLOSE_OBJECT or spans[count - 1, 0] == at
            if byte > SPACE:
                spans[count - 1, 1] = at + 1
        at += 1
    if in_record:
        spans[count - 1, 1] = size
    return count, lines


# What the grammar allows next.
_KEY, _COLON, _VALUE, _COMMA_OR_CLOSE = range(4)


@kernel
def find_fields(
    data: Array,
    spans: Ints,
    steps: Array,
    fields: Array,
    parents: Ints,
    cells: Ints,
    sizes: Ints,
    faults: Array,
) -> int:
    """Fill `cells` and `sizes` for `gather`, and each record's fault. Counts the cells."""
    count = 0
    for row in range(len(spans)):
        at, end = wide(spans[row, 0]), wide(spans[row, 1])
        first_cell = count
        fault = CUT_OFF if data[u(at)] == OPEN_OBJECT else NOT_AN_OBJECT
        expected = _VALUE
        depth = 0
        parent = _UNWANTED  # the trie's state for the innermost open object
        state = ROOT  # of the value that comes next
        while at < end and fault != NOT_AN_OBJECT:
            byte = data[u(at)]
            start = at
            at += 1
            if byte == QUOTE:
                kind = VERBATIM
                while at < end:
                    if at + 32 <= len(data):
                        stops = _where(data, at, QUOTE, 32) | _where(data, at, BACKSLASH, 32)
                        if stops == 0:
                            at += 32
                            continue
                        at += trailing_zeros(stops)
                    if data[u(at)] == QUOTE:
                        break
                    if data[u(at)] == BACKSLASH:
                        kind = JSON_ESCAPES
                        at += 1
                    at += 1
                if at >= end:
                    break
                start += 1
                stop = at
                at += 1
                if expected == _KEY:
                    state = parent
                    while state != _UNWANTED and start < stop:
                        state = steps[u(state), data[u(start)]]
                        start += 1
                    expected = _COLON
                    if at < end and data[u(at)] == COLON:  # the usual case, without another turn
                        expected = _VALUE
                        at += 1
                        at += at < end and data[u(at)] == SPACE
                    continue
            elif byte <= SPACE:
                continue
            elif byte == COMMA and expected == _COMMA_OR_CLOSE:
                expected = _KEY
                continue
            elif byte == COLON and expected == _COLON:
                expected = _VALUE
                continue
            elif byte == CLOSE_OBJECT and expected in (_KEY, _COMMA_OR_CLOSE):
                depth -= 1
                parent = parents[u(depth)]
                expected = _COMMA_OR_CLOSE
                if depth == 0:
                    while at < end and (data[u(at)] <= SPACE or data[u(at)] == COMMA):
                        at += 1
                    fault = SOUND if at == end else BROKEN
                    break
                continue
            elif byte in (OPEN_OBJECT, OPEN_ARRAY):
                kind, stop = CONTAINER, start
            else:
                at, kind = _literal(data, start, end)
                stop = at if kind == VERBATIM else start
                if at == start:
                    fault = BROKEN if data[u(end - 1)] == CLOSE_OBJECT else CUT_OFF
                    break

            if expected != _VALUE:
                fault = BROKEN
                break
            field = fields[u(state)]
            if field >= 0:
                cell = u(count)
                cells[cell, 0], cells[cell, 1], cells[cell, 2] = field, row, kind
                cells[cell, 3], cells[cell, 4] = start, stop
                sizes[u(field)] += stop - start + 1
                count += 1
            if byte == OPEN_OBJECT and state != _UNWANTED and depth < MAX_DEPTH:
                parents[u(depth)] = parent
                depth += 1
                parent, expected = state, _KEY
                continue
            if kind == CONTAINER:
                at = _skip(data, start, end, MAX_DEPTH - depth)
                if at < 0:
                    fault = -at
                    break
            if at < end and data[u(at)] == COMMA:  # the usual case again
                expected = _KEY
                at += 1
                at += at < end and data[u(at)] == SPACE
            else:
                expected = _COMMA_OR_CLOSE
        faults[row] = fault
        if fault != SOUND:
            count = first_cell
    return count


_WINDOW = 32
_ODD_BITS = 0xAAAAAAAAA


@kernel
def _skip(data: Array, at: int, end: int, max_depth: int) -> int:
    """Where the array or object at `at` ends, or minus its fault. Only its brackets are checked.

    Escapes and strings are found for a window at a time, in bit masks, as Langdale and Lemire
    describe in "Parsing gigabytes of JSON per second" (2019).
    """
    depth = escape_pending = in_string = 0
    while at < end:
        quotes = backslashes = opening = closing = 0
        if at + _WINDOW <= len(data):
            quotes = _where(data, at, QUOTE, _WINDOW)
            backslashes = _where(data, at, BACKSLASH, _WINDOW)
            opening = _where(data, at, OPEN_OBJECT, _WINDOW) | _where(data, at, OPEN_ARRAY, _WINDOW)
            closing = _where(data, at, CLOSE_OBJECT, _WINDOW) | _where(
                data, at, CLOSE_ARRAY, _WINDOW
            )
        else:
            for place in range(len(data) - at):
                byte = data[at + place]
                quotes |= int(byte == QUOTE) << place
                backslashes |= int(byte == BACKSLASH) << place
                opening |= int(byte in (OPEN_OBJECT, OPEN_ARRAY)) << place
                closing |= int(byte in (CLOSE_OBJECT, CLOSE_ARRAY)) << place
        backslashes &= ~escape_pending
        escaped = ((backslashes << 1 | _ODD_BITS) - backslashes) ^ _ODD_BITS ^ backslashes
        strings = quotes & ~(escaped | escape_pending)
        escape_pending = escaped >> _WINDOW & 1
        for shift in (1, 2, 4, 8, 16):
            strings ^= strings << shift
        strings ^= -in_string
        in_string = strings >> _WINDOW - 1 & 1
        brackets = (opening | closing) & ~strings
        while brackets:
            place = trailing_zeros(brackets)
            depth += 2 * (opening >> place & 1) - 1
            if depth == 0:
                return at + place + 1 if at + place < end else -CUT_OFF
            if depth > max_depth:
                return -TOO_DEEP
            brackets &= brackets - 1
        at += _WINDOW
    return -CUT_OFF


_IN_NUMBER = np.isin(np.arange(256), list(b"0123456789+-.eE"))
_NULL, _TRUE, _FALSE, _NAN, _INFINITY, _MINUS_INFINITY = (
    int.from_bytes(word, "little") for word in (b"null", b"true", b"fals", b"NaN", b"Infi", b"-Inf")
)


@inlined
def _literal(data: Array, at: int, end: int) -> tuple[int, int]:
    """Where the number or word at `at` ends (`at` if there is none), and its kind."""
    word = 0
    if at + 4 <= end:
        for place in range(4):
            word |= wide(data[u(at + place)]) << 8 * place
    if word == _NULL:
        return at + 4, NULL
    if word == _TRUE:
        return at + 4, VERBATIM
    if word == _FALSE and at + 4 < end and data[u(at + 4)] == ord("e"):
        return at + 5, VERBATIM
    # Python writes these, though JSON has no such numbers.
    if word & 0xFFFFFF == _NAN:
        return at + 3, NULL
    if word in (_INFINITY, _MINUS_INFINITY):
        return at + 8 + int(word == _MINUS_INFINITY), NULL
    while at < end and _IN_NUMBER[data[u(at)]]:
        at += 1
    return at, VERBATIM
