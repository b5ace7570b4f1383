"""Many records, seen a column at a time through dotted paths. Tables and JSON look the same.

A step of a path is a field's name, spelled loosely. In a list it is a position, `*` for every
entry, or the `type` of one entry. A cell that spells out JSON or a Python dictionary is entered
too, and a flat column may stand for several steps: `user.id` finds `user_id` and `user/id`.
"""

import contextlib
import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, repeat
from operator import iadd, is_, is_not
from typing import Any, Self, TypeAlias, final

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Ints
from ..formats.layout import OUTER, conditions
from .cells import as_text, mask, matches, spaced
from .json_records import PRINTED, arrow_type, nested

Values: TypeAlias = pa.Array | list[Any]
_IGNORED = re.compile(r"[\x00-/:-@\[-`{-\x7f\ufeff\u00a0\u200b]")
SAMPLED_ROWS, SAMPLED_COLUMNS = 999, 200  # that are looked at, to tell what columns hold
_SPELLS_CONTAINER = r"""^(\[\s*)?[\[{]\s*u?['"]|""" + PRINTED.pattern


@functools.lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """A name without case or punctuation: `User ID`, `userId` and `user.id` are one.

    A leading underscore stays, since databases put their own `_id` beside a post's `id`.
    """
    bare = _IGNORED.sub("", name).encode(errors="replace").decode().lower()
    return "_" * name.startswith("_") + bare


@functools.lru_cache(maxsize=1 << 12)
def first_steps(path: str) -> list[tuple[str, str, str]]:
    """Each way to part a path into a column's name, that name's key and the rest, longest first."""
    steps = path.split(".")
    heads = [".".join(steps[:at]).replace("*", "0") for at in range(len(steps), 0, -1)]
    return [(head, key(head), ".".join(steps[len(steps) - n :])) for n, head in enumerate(heads)]


def known_among(paths: Iterable[str]) -> Callable[[str], bool]:
    """Whether a column is one that some of these paths start with."""
    keys = {loose for path in paths for _, loose, _ in first_steps(path)} - {""}
    return lambda name: key(name) in keys


@functools.cache
def _needed_names(rule: str) -> list[set[str]]:
    paths = (path for path, _, wanted in conditions(rule) if wanted and not path.startswith(OUTER))
    return [{loose for _, loose, _ in first_steps(path)} for path in paths]


class Fields(ABC):
    """`outer` holds the records that these were found in, and `outer_rows` each one's row there."""

    outer: "Fields | None" = None
    outer_rows: Ints

    def __init__(self, rows: int, names: Iterable[str]) -> None:
        self.rows, self.names = rows, list(names)
        self._spellings: dict[str, list[str]] = {}
        for name in self.names:
            self._spellings.setdefault(key(name), []).append(name)
        self._joined: dict[str, _Inside] = {}
        self._entered: dict[str, _Inside] = {}

    @abstractmethod
    def _values(self, names: list[str]) -> Values: ...

    @abstractmethod
    def _present(self, names: list[str]) -> Bools: ...

    @abstractmethod
    def _taken(self, rows: Ints) -> Self: ...

    def within(self, outer: "Fields", rows: Ints) -> Self:
        self.outer, self.outer_rows = outer, rows
        return self

    def take(self, rows: Ints) -> Self:
        """These records, given in rising order."""
        if len(rows) == self.rows:
            return self
        taken = self._taken(rows)
        return taken.within(self.outer, self.outer_rows[rows]) if self.outer else taken

    @functools.cached_property
    def inner_paths(self) -> list[str]:
        """The paths into a sample's dictionaries and lists, such as `by.name` and `talk.0.text`."""
        return [*_inner_paths(self.take(np.arange(0, self.rows, self.rows // SAMPLED_ROWS + 1)))]

    def attach(self, name: str, entries: "Fields", index: Ints) -> None:
        """Give each record one more field: the entry at its `index`, unless that is -1."""
        self._joined[name] = _Inside(entries, index)

    def column(self, path: str) -> pa.Array | None:
        """The single value that each record has at a path, or None if no record has the path."""
        values, index = self._find(path)
        column = _as_arrow(values) if isinstance(values, list) else values
        if column is None or index is None:
            return column
        return column.take(pa.array(index, mask=index < 0))

    def containers(self, path: str) -> list[Any]:
        """What each record holds at a path, where that may be a dictionary or a list."""
        values, index = self._find(path)
        if values is None or not (found := as_list(values)):
            return [None] * self.rows
        if index is None:
            return found
        return _at([*found, None], index.tolist())

    def has(self, path: str) -> Bools:
        """Which records have this field, even as a null."""
        present = np.zeros(self.rows, bool)
        for names, inside, rest in self._ways(path):
            if inside is None:
                present |= self._present(names)
            elif inside.fields.rows:
                present |= inside.fields.has(rest)[inside.index] & (inside.index >= 0)
        return present

    def may_meet(self, rule: str) -> bool:
        """Whether the names that a rule needs are here at all, which is quick to tell."""
        return not any(map(self._spellings.keys().isdisjoint, _needed_names(rule)))

    def meet(self, rule: str) -> Bools:
        """Which records meet every condition of a layout's rule."""
        met = np.ones(self.rows, bool)
        for path, pattern, wanted in conditions(rule):
            if pattern is None:
                met &= self.has(path) == wanted
            elif (column := self.column(path)) is not None:
                met &= matches(as_text(column), f"(?i)^(?:{pattern})$") == wanted
            else:
                met &= not wanted
            if not met.any():
                break
        return met

    def spelling(self, path: str) -> str:
        """A path as the file spells it."""
        names, rest = next(iter(self._columns_on(path)), ([path], ""))
        return path if rest else names[0]

    def _columns_on(self, path: str) -> list[tuple[list[str], str]]:
        """The columns that a path may start with, the exact spelling first, and what is left."""
        return [
            (sorted(self._spellings[loose], key=head.__ne__), rest)
            for head, loose, rest in first_steps(path)
            if loose in self._spellings
        ]

    def _ways(self, path: str) -> Iterator[tuple[list[str], "_Inside | None", str]]:
        """Each first step of a path: the columns that it ends at, or the records that it enters."""
        step, _, rest = path.partition(".")
        if step == OUTER and self.outer:
            yield [], _Inside(self.outer, self.outer_rows), rest
        elif step in self._joined:
            yield [], self._joined[step], rest
        else:
            for names, rest in self._columns_on(path):
                if rest and names[0] not in self._entered:
                    self._entered[names[0]] = _inside(as_list(self._values(names)))
                yield names, self._entered[names[0]] if rest else None, rest

    def _find(self, path: str) -> tuple[Values | None, Ints | None]:
        """The values at a path and, unless each record has one, each record's place in them."""
        for names, inside, rest in self._ways(path):
            values, index = (
                (self._values(names), None) if inside is None else inside.fields._find(rest)
            )
            if values is None:
                continue
            if inside is not None and index is not None:
                return values, np.where(inside.index < 0, -1, index[inside.index])
            return values, None if inside is None else inside.index
        return None, None


@dataclass(frozen=True)
class _Inside:
    """The records that others hold, and for each of those others its own one's row, or -1."""

    fields: "Fields | _Lists"
    index: Ints


@final
class Table(Fields):
    """Arrow columns. Every row has every field."""

    def __init__(self, rows: int, columns: Mapping[str, pa.Array]) -> None:
        super().__init__(rows, columns)
        self.columns = columns

    def _values(self, names: list[str]) -> Values:
        return self.columns[names[0]]

    def _present(self, names: list[str]) -> Bools:
        return np.ones(self.rows, bool)

    def _taken(self, rows: Ints) -> "Table":
        return Table(len(rows), {name: each.take(rows) for name, each in self.columns.items()})


@final
class Records(Fields):
    """Dictionaries, as JSON gives them."""

    def __init__(self, records: Sequence[dict[str, Any]]) -> None:
        first = records[0] if records else {}
        others = set().union(*records).difference(first)
        super().__init__(len(records), [*first, *sorted(others)])
        self.records = records

    def _values(self, names: list[str]) -> Values:
        values = list(map(dict.get, self.records, repeat(names[0])))
        for name in names[1:]:
            pairs = zip(values, self.records, strict=True)
            values = [record.get(name) if value is None else value for value, record in pairs]
        return values

    def _present(self, names: list[str]) -> Bools:
        each = (map(dict.__contains__, self.records, repeat(name)) for name in names)
        return np.any([_flags(found) for found in each], axis=0)

    def _taken(self, rows: Ints) -> "Records":
        return Records(_at(self.records, rows.tolist()))


@final
class _Structs(Fields):
    """Records that were decoded into one msgspec type. There a null is the same as no field."""

    def __init__(self, rows: int, columns: Mapping[str, list[Any]]) -> None:
        nulls = [None] * rows
        self._columns = {name: each for name, each in columns.items() if each != nulls}
        super().__init__(rows, self._columns)

    def _values(self, names: list[str]) -> Values:
        return self._columns[names[0]]

    def _present(self, names: list[str]) -> Bools:
        return _flags(map(is_not, self._columns[names[0]], repeat(None)))

    def _taken(self, rows: Ints) -> "_Structs":
        places = rows.tolist()
        return _Structs(len(rows), {name: _at(it, places) for name, it in self._columns.items()})


class _Lists:
    """A list for each record. Its fields are positions, the types of entries, and `*`."""

    def __init__(self, lists: list[list[Any]]) -> None:
        self.rows = len(lists)
        self._entries = list(chain.from_iterable(lists))
        self._sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        self._owners = np.repeat(np.arange(len(lists)), self._sizes)
        self._inside = _inside(self._entries)

    def has(self, path: str) -> Bools:
        values, index = self._find(path)
        return np.full(self.rows, values is not None) if index is None else index >= 0

    def _find(self, path: str) -> tuple[Values | None, Ints | None]:
        step, _, rest = path.partition(".")
        values, index = self._inside.fields._find(rest) if rest else (self._entries, None)
        if values is None:
            return None, None
        places = self._inside.index if rest else np.arange(len(self._entries))
        places = places if index is None else np.where(places < 0, -1, index[places])
        if step == "*":
            texts = as_text(_as_arrow(values) if isinstance(values, list) else values)
            texts = texts.take(pa.array(places, mask=places < 0))
            return spaced(texts, self._owners, self.rows), None
        if step.isdigit():
            starts = np.cumsum(self._sizes) - self._sizes
            chosen = np.flatnonzero(np.arange(len(places)) - starts[self._owners] == int(step))
        elif isinstance(entries := self._inside.fields, Fields) and (
            kinds := entries.column("type")
        ):
            typed = mask(pc.equal(as_text(kinds), step))[self._inside.index]
            chosen = np.flatnonzero(typed & (self._inside.index >= 0))[::-1]
        else:
            return None, None
        found = np.full(self.rows, -1)
        found[self._owners[chosen]] = places[chosen]
        return values, found


def fields_of(records: Sequence[Any]) -> Fields:
    """Of dictionaries, or of structs of one type."""
    if not records or type(records[0]) is dict:
        return Records(records)
    names = records[0].__struct_encode_fields__
    cells: list[Any] = functools.reduce(iadd, map(msgspec.structs.astuple, records), [])
    return _Structs(len(records), {name: cells[at :: len(names)] for at, name in enumerate(names)})


def records_in(values: list[Any]) -> tuple[Fields, Ints]:
    """The records that some values are, or list, and for each the row of its value."""
    entries, rows = values, np.arange(len(values))
    if list in set(map(type, values)):
        lists = [each if type(each) is list else (each,) for each in values]
        entries, rows = list(chain.from_iterable(lists)), np.repeat(rows, list(map(len, lists)))
    held = _flags(map(isinstance, entries, repeat((dict, msgspec.Struct))))
    return fields_of(list(compress(entries, held.tobytes()))), rows[held]


def _inner_paths(fields: Fields, depth: int = 2) -> Iterator[str]:
    for name in fields.names[:SAMPLED_COLUMNS] if depth else ():
        values = [each[:20] if type(each) is list else each for each in fields.containers(name)]
        inner, _ = records_in(values)
        start = name + ".0" * (list in set(map(type, values)))
        yield from (f"{start}.{path}" for path in (*inner.names, *_inner_paths(inner, depth - 1)))


def _at(values: Sequence[Any], places: list[int]) -> list[Any]:
    return [values[place] for place in places]


def _flags(found: Iterable[bool]) -> Bools:
    return np.frombuffer(bytearray(found), bool)


def _inside(values: list[Any]) -> _Inside:
    """The records among some values or, if there are none, the lists."""
    kinds = set(map(type, values))
    if str in kinds:
        values = [nested(each) if type(each) is str else each for each in values]
        kinds = set(map(type, values))
    kind = next((each for each in kinds if issubclass(each, dict | msgspec.Struct)), list)
    if kinds == {kind} and kind is not list:
        return _Inside(fields_of(values), np.arange(len(values)))
    held = _flags(map(is_, map(type, values), repeat(kind)))
    if kind is list:
        held &= _flags(map(bool, values))
    inner = list(compress(values, held.tobytes()))
    fields = _Lists(inner) if inner and kind is list else fields_of(inner)
    return _Inside(fields, np.where(held, np.cumsum(held) - 1, -1))


def as_list(values: Values) -> list[Any]:
    """The dictionaries and lists in a column, including those that its cells spell out."""
    if isinstance(values, list):
        return values
    if pa.types.is_nested(values.type):
        return values.to_pylist()
    if values.type != pa.string() or not (spelled := matches(values, _SPELLS_CONTAINER)).any():
        return []
    encoded = pc.if_else(spelled, values, "").dictionary_encode()
    distinct = list(map(nested, encoded.dictionary.to_pylist()))
    return _at(distinct, encoded.indices.to_numpy().tolist())


def _as_arrow(values: list[Any]) -> pa.Array:
    with contextlib.suppress(pa.ArrowTypeError):
        return pa.array(values, pa.string(), from_pandas=False)
    if (kind := arrow_type(set(map(type, values)))) is not None:
        with contextlib.suppress(OverflowError):
            return pa.array(values, kind)
    return pa.array(list(map(_single_value, values)), pa.string())


def _single_value(value: Any) -> str | None:
    if type(value) is dict and len(value) == 1 and next(iter(value)).startswith("$"):
        return _single_value(*value.values())  # as MongoDB exports dates and long numbers
    if type(value) is list:
        # Telegram gives a text with bold words or links as a list of its pieces.
        pieces: list[Any] = [each.get("text") if type(each) is dict else each for each in value]
        is_text = any(type(each) is dict and "type" in each for each in value)
        return "".join(pieces) if is_text and all(type(p) is str for p in pieces) else None
    return str(value) if isinstance(value, str | int | float) else None


def is_given(column: pa.Array) -> Bools:
    """Which cells hold something."""
    return mask(pc.not_equal(column, "") if pa.types.is_string(column.type) else column.is_valid())
