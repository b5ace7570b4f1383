"""Find records in JSON text, check them, and note where the wanted fields lie.

The libraries that parse JSON either hold the GIL, or give up on a whole block at one broken
line or one id written as a number. The kernels here do neither, and copy nothing.
"""

import functools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from ..arrays import Array, Ints
from . import streams
from .fields import Fields, gather, key, room_for_cells
from .json_kernels import (
    BROKEN,
    CUT_OFF,
    MAX_DEPTH,
    NOT_AN_OBJECT,
    ROOT,
    TOO_DEEP,
    find_fields,
    find_lines,
    find_values,
)

FAULTS = {
    BROKEN: "not valid JSON",
    CUT_OFF: streams.CUT_OFF,
    TOO_DEEP: f"nested deeper than the limit of {MAX_DEPTH} levels",
    NOT_AN_OBJECT: "not a JSON object",
}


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
    # Rows of exactly 256 would all compete for the same few sets of the processor's cache.
    steps = np.zeros((2 + sum(len(each.encode()) for each in spellings), 256 + 32), np.int16)
    fields = np.full(len(steps), -1, np.int16)
    states = 2
    for spelling, index in spellings.items():
        state = ROOT
        for byte in spelling.encode():
            if not steps[state, byte]:
                steps[state, [byte, *bytes([byte]).upper()]] = states
                states += 1
            state = steps[state, byte]
        fields[state] = index
    ignored = [byte for byte in range(128) if not chr(byte).isalnum()]
    underscore = steps[ROOT, ord("_")]
    steps[ROOT:states, ignored] = np.arange(ROOT, states)[:, None]
    steps[ROOT, ord("_")] = underscore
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
    count, lines = find_lines(data, spans) if by_line else find_values(data, spans)
    return Records(text, spans[:count], lines)


def scan(records: Records, names: Iterable[str]) -> tuple[Fields, Array]:
    """The named fields of every record, and each record's fault. A name may be a dotted path."""
    paths = compile_paths(frozenset(names))
    data = np.frombuffer(records.text, np.uint8)
    cells, sizes = room_for_cells(len(data), len(paths.keys))
    faults = np.empty(len(records.spans), np.uint8)
    parents = np.empty(MAX_DEPTH, np.int64)
    count = find_fields(
        data, records.spans, paths.steps, paths.fields, parents, cells, sizes, faults
    )
    return gather(data, cells[:count], sizes, paths.keys, len(faults)), faults
