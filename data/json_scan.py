"""Find records in JSON text, check them, and note where the wanted fields lie.

The libraries that parse JSON either hold the GIL, or give up on a whole block at one broken
line or one id written as a number. These kernels do neither, and copy nothing.
"""

import functools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from . import streams
from .arrays import Array, Ints
from .fields import CONTAINER, JSON_ESCAPES, NULL, VERBATIM, Fields, gather, key, room_for_cells

MAX_DEPTH = 100

SOUND, BROKEN, CUT_OFF, TOO_DEEP, NOT_AN_OBJECT = range(5)
FAULTS = {
    BROKEN: "not valid JSON",
    CUT_OFF: streams.CUT_OFF,
    TOO_DEEP: f"nested deeper than the limit of {MAX_DEPTH} levels",
    NOT_AN_OBJECT: "not a JSON object",
}

QUOTE, BACKSLASH, COMMA, COLON, SPACE, NEWLINE = b'"\\,: \n'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b"{}[]"
_UNWANTED, _ROOT = 0, 1


@dataclass(frozen=True)
class Paths:
    """The wanted paths as a trie over bytes, which ignores what `key` ignores."""

    keys: list[str]
    steps: Array  # state, byte -> state
    fields: Array  # state -> index into `keys`, or -1


@functools.lru_cache(maxsize=8)
def compile_paths(names: frozenset[str]) -> Paths:
    keys = sorted({key(name) for name in names})
    # A key outside ASCII may be written with \u escapes.
    spellings = {key(json.dumps(each)): index for index, each in enumerate(keys)}
    spellings |= {each: index for index, each in enumerate(keys)}
    steps = np.zeros((2 + sum(len(each.encode()) for each in spellings), 256), np.int16)
    fields = np.full(len(steps), -1, np.int16)
    states = 2
    for spelling, index in spellings.items():
        state = _ROOT
        for byte in spelling.encode():
            if not steps[state, byte]:
                steps[state, [byte, *bytes([byte]).upper()]] = states
                states += 1
            state = steps[state, byte]
        fields[state] = index
    ignored = [byte for byte in range(128) if not chr(byte).isalnum()]
    underscore = steps[_ROOT, ord("_")]
    steps[_ROOT:states, ignored] = np.arange(_ROOT, states)[:, None]
    steps[_ROOT, ord("_")] = underscore
    return Paths(keys, steps[:states].copy(), fields)


@dataclass(frozen=True)
class Records:
    """Where each record of a text lies."""

    text: bytes
    spans: Ints  # start, end and line (from 1) of each
    lines: int  # line ends in the text

    def __getitem__(self, row: int) -> bytes:
        start, end, _ = self.spans[row]
        return self.text[start:end]

    def load(self, row: int) -> Any:
        """One record as Python objects. Raises `ValueError` if it cannot be."""
        try:
            return msgspec.json.decode(self[row])
        except msgspec.DecodeError:  # it is stricter than `scan`: no NaN, and no half an emoji
            loaded = json.loads(self[row], strict=False, parse_constant=lambda _: None)
            text = json.dumps(loaded, ensure_ascii=False)
            return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", text))

    def names(self, row: int) -> list[str]:
        """The names of a record's own fields, for messages."""
        try:
            return list(self.load(row))
        except ValueError:
            return []


def find_records(text: bytes, by_line: bool) -> Records:
    """One record on each line that is not blank, or else each value of an array or a sequence."""
    data = np.frombuffer(text, np.uint8)
    spans = np.empty((len(data) // 2 + 2, 3), np.int32)  # only the part used takes memory
    count, lines = _find_lines(data, spans) if by_line else _find_values(data, spans)
    return Records(text, spans[:count], lines)


def scan(records: Records, names: Iterable[str]) -> tuple[Fields, Array]:
    """The named fields of every record, and each record's fault. A name may be a dotted path."""
    paths = compile_paths(frozenset(names))
    data = np.frombuffer(records.text, np.uint8)
    cells, sizes = room_for_cells(len(data), len(paths.keys))
    faults = np.empty(len(records.spans), np.uint8)
    parents = np.empty(MAX_DEPTH, np.int64)
    count = _scan(data, records.spans, paths.steps, paths.fields, parents, cells, sizes, faults)
    return gather(data, cells[:count], sizes, paths.keys, len(faults)), faults


@intrinsic
def _where(_: Any, data: Any, at: Any, byte: Any, width: Any) -> Any:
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


# Unsigned indices spare every access numba's test for a negative one.
u = np.uint64


@njit(cache=True, nogil=True, _nrt=False)
def _find_lines(data: Array, spans: Ints) -> tuple[int, int]:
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


@njit(cache=True, nogil=True, _nrt=False)
def _is_byte_order_mark(data: Array, at: int) -> bool:
    return at + 2 < len(data) and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF


@njit(cache=True, nogil=True, _nrt=False)
def _find_values(data: Array, spans: Ints) -> tuple[int, int]:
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


@njit(cache=True, nogil=True, _nrt=False)
def _scan(
    data: Array,
    spans: Ints,
    steps: Array,
    fields: Array,
    parents: Ints,
    cells: Ints,
    sizes: Ints,
    faults: Array,
) -> int:
    count = 0
    for row in range(len(spans)):
        at, end = np.int64(spans[row, 0]), np.int64(spans[row, 1])
        first_cell = count
        fault = CUT_OFF if data[u(at)] == OPEN_OBJECT else NOT_AN_OBJECT
        expected = _VALUE
        depth = 0
        parent = _UNWANTED  # the trie's state for the innermost open object
        state = _ROOT  # of the value that comes next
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


@njit(cache=True, nogil=True, _nrt=False)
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


@njit(inline="always")
def _literal(data: Array, at: int, end: int) -> tuple[int, int]:
    """Where the number or word at `at` ends (`at` if there is none), and its kind."""
    word = 0
    if at + 4 <= end:
        for place in range(4):
            word |= np.int64(data[u(at + place)]) << 8 * place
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
