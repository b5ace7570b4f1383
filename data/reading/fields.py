"""The fields of many records as Arrow columns, looked up by loosely spelled names."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from ..arrays import Array, Bools, Ints
from .cells import as_text

# What a record holds under a name, and for text, how it is escaped in the file.
ABSENT, CONTAINER, NULL, VERBATIM, JSON_ESCAPES, DOUBLED_QUOTES = range(6)

_IGNORED = re.compile(r"[\x00-/:-@\[-`{-\x7f\ufeff\u00a0\u200b]")


@functools.lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name without case or punctuation: `User ID`, `userId` and `user.id` are one.

    A leading underscore stays, since databases put their own `_id` beside a post's `id`.
    """
    bare = _IGNORED.sub("", name).encode(errors="replace").lower().decode()
    return "_" * name.startswith("_") + bare


@dataclass(frozen=True)
class Fields:
    """Columns by `key`. In a table every record has every field; in JSON, `kinds` tells."""

    rows: int
    columns: dict[str, pa.Array]
    kinds: dict[str, Array] | None = None

    def __contains__(self, name: str) -> bool:
        return key(name) in self.columns

    def has(self, name: str, at_least: int = CONTAINER) -> Bools:
        """Which records have this field, even as a null."""
        if self.kinds is None or name not in self:
            return np.full(self.rows, name in self)
        return self.kinds[key(name)] >= at_least

    def first(self, *names: str) -> pa.Array:
        """For each record, the text of the first of these fields that has a value."""
        found = [as_text(self.columns[key(name)]) for name in names if name in self]
        if not found:
            return pa.nulls(self.rows, pa.string())
        return pc.coalesce(*found) if found[0].null_count and found[1:] else found[0]

    def pick(self, names: Iterable[str]) -> pa.Array | None:
        """For each record, the first of these fields that it has, in the column's own type."""
        picked, settled = None, np.zeros(self.rows, bool)
        for name in filter(self.__contains__, names):
            column = self.columns[key(name)]
            picked = column if picked is None else pc.if_else(settled, picked, column)
            settled |= self.has(name, NULL)
            if settled.all():
                break
        return picked

    def take(self, rows: Ints) -> "Fields":
        """These records, given in rising order."""
        if len(rows) == self.rows:
            return self
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        kinds = self.kinds and {name: kind[rows] for name, kind in self.kinds.items()}
        return Fields(len(rows), columns, kinds)


def room_for_cells(text_bytes: int, fields: int) -> tuple[Ints, Ints]:
    """What a parser fills: (field, row, kind, start, stop) for each cell, and bytes by field."""
    return np.empty((text_bytes // 2 + 2, 5), np.int32), np.zeros(fields, np.int64)


def gather(data: Array, cells: Ints, sizes: Ints, keys: Sequence[str], rows: int) -> Fields:
    """Copy the cells that a parser found into one text column for each field that occurs."""
    found = np.flatnonzero(sizes)
    slots = np.zeros(len(sizes), np.int64)
    slots[found] = np.arange(len(found))
    room = sizes[found] + _WINDOW  # whole windows are copied, even past a cell's end
    texts = np.frombuffer(pa.allocate_buffer(room.sum()), np.uint8)  # Arrow reuses its memory
    starts = np.cumsum(room) - room
    offsets = np.zeros((len(found), rows + 1), np.int32)
    kinds = np.zeros((len(found), rows), np.uint8)
    _gather(data, cells, slots, starts, starts.copy(), texts, offsets, kinds)
    present = np.packbits(kinds >= VERBATIM, axis=1, bitorder="little")
    columns = {}
    for slot, field in enumerate(found.tolist()):
        text = texts[starts[slot] : starts[slot] + offsets[slot, -1]]
        buffers = [pa.py_buffer(part) for part in (present[slot], offsets[slot], text)]
        columns[keys[field]] = pa.Array.from_buffers(pa.string(), rows, buffers)
    return Fields(rows, columns, dict(zip(columns, kinds, strict=True)))


def undecodable(fields: Fields) -> Bools:
    """Which of the gathered records hold bytes that are not UTF-8."""
    faulty = np.zeros(fields.rows, bool)
    for column in fields.columns.values():
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:
            for row, cell in enumerate(column.view(pa.binary()).to_pylist()):
                faulty[row] |= bool(cell) and cell.decode(errors="replace").encode() != cell
    return faulty


# The parsers' kernels allocate nothing, so they do without counting references to their arrays.
_compiler: Any = njit
kernel = _compiler(cache=True, nogil=True, _nrt=False)
inlined = _compiler(inline="always")
u: Any = np.uint64  # an unsigned index is not tested for being negative
wide: Any = np.int64

_WINDOW = 32
_BACKSLASH, _QUOTE, _U = b'\\"u'
_UNESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)
_HEX = np.array([int(c, 16) if c in "0123456789abcdefABCDEF" else -1 for c in map(chr, range(256))])


def _copy_window_intrinsic(_: Any, data: Any, at: Any, texts: Any, to: Any) -> Any:
    """Copy a window of bytes in one step, and say how many came before a quote or a backslash."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), _WINDOW)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            pointer = builder.gep(array.data, [arguments[place + 1]])
            return builder.bitcast(pointer, vector.as_pointer())

        window = builder.load(address(0), align=1)
        builder.store(window, address(2), align=1)
        stops = [
            builder.icmp_unsigned("==", window, ir.Constant(vector, [byte] * _WINDOW))
            for byte in (_QUOTE, _BACKSLASH)
        ]
        bits = builder.bitcast(builder.or_(*stops), ir.IntType(_WINDOW))
        return builder.zext(builder.cttz(bits, ir.Constant(ir.IntType(1), 0)), ir.IntType(64))

    return types.int64(data, types.int64, texts, types.int64), generate


_copy_window: Any = intrinsic(_copy_window_intrinsic)


@kernel
def _gather(
    data: Array,
    cells: Ints,
    slots: Ints,
    starts: Ints,
    cursors: Ints,
    texts: Array,
    offsets: Ints,
    kinds: Array,
) -> None:
    for cell in range(len(cells)):
        slot, row, kind = u(slots[u(cells[cell, 0])]), u(cells[cell, 1]), cells[cell, 2]
        if kinds[slot, row] >= VERBATIM:  # of two values under one name, the first counts
            continue
        kinds[slot, row] = kind
        at, stop, to = wide(cells[cell, 3]), wide(cells[cell, 4]), cursors[slot]
        while at < stop:
            if at + _WINDOW <= len(data):
                step = min(_copy_window(data, at, texts, to), stop - at)
                at += step
                to += step
                if step == _WINDOW or at == stop:
                    continue
            byte = data[u(at)]
            at += 1
            if kind == DOUBLED_QUOTES:
                at += byte == _QUOTE
            elif kind == JSON_ESCAPES and byte == _BACKSLASH:
                code = _code_unit(data, at, stop)
                if code >= 0:
                    at += 5
                    if code >> 10 == 0x36 and at < stop and data[u(at)] == _BACKSLASH:
                        low = _code_unit(data, at + 1, stop)
                        if low >> 10 == 0x37:
                            code = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF)
                            at += 6
                    # Half a pair is left where a collector cut a text through an emoji.
                    to = _put_utf8(0xFFFD if code >> 11 == 0x1B else code, texts, to)
                    continue
                byte = _UNESCAPED[data[u(at)]]
                at += 1
            texts[u(to)] = byte
            to += 1
        cursors[slot] = to
        offsets[slot, row + u(1)] = to - starts[slot]
    for column in range(len(offsets)):
        reached = 0
        for place in range(offsets.shape[1]):
            reached = max(reached, offsets[column, place])
            offsets[column, place] = reached


@inlined
def _code_unit(data: Array, at: int, stop: int) -> int:
    """The value of a `uXXXX` at `at`, or a negative number."""
    if at + 5 > stop or data[u(at)] != _U:
        return -1
    code = 0
    for place in range(1, 5):
        code = code << 4 | _HEX[data[u(at + place)]]
    return code


@inlined
def _put_utf8(code: int, texts: Array, to: int) -> int:
    more = int(code >= 0x80) + int(code >= 0x800) + int(code >= 0x10000)
    texts[u(to)] = code >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for place in range(1, more + 1):
        texts[u(to + place)] = 0x80 | code >> 6 * (more - place) & 0x3F
    return to + more + 1
