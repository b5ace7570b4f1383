"""JSON records in the groups of their layouts. Of a platform's own, only the fields that are read
are decoded, which on raw tweets is far quicker."""

import functools
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import msgspec
import numpy as np

from ..arrays import Ints
from ..formats.layout import OUTER, known_layouts
from .fields import Records, fields_of, key
from .json_records import ANY, Broken, load
from .options import ReadOptions
from .recognition import LayoutGroup, recognise

_SAMPLE = 23  # records; a prime, so that they do not fall in step with a stream's rhythm
_WORTHWHILE_BYTES = 1 << 19
RecordKind = tuple[int, tuple[str, ...]]  # a layout's identity, and where its records lie


def json_groups(
    texts: Sequence[bytes], outer: Any, options: ReadOptions
) -> tuple[list[LayoutGroup], dict[int, str]]:
    """The records' groups, and why each of the other records is broken."""

    def recognised(roots: Ints, decoder: Any) -> tuple[list[LayoutGroup], dict[int, str]]:
        records = load(texts if len(roots) == len(texts) else [texts[at] for at in roots], decoder)
        broken = {}
        if Broken in set(map(type, records)):
            pairs = zip(roots.tolist(), records, strict=True)
            broken = {root: each.reason for root, each in pairs if type(each) is Broken}
            roots = roots[~np.isin(roots, [*broken])]
            records = [each for each in records if type(each) is not Broken]
        fields = fields_of(records)
        if outer:
            fields.within(Records([outer]), np.zeros(len(records), np.int64))
        return recognise(fields, roots, options), broken

    groups, roots = list[LayoutGroup](), np.arange(len(texts))
    if not outer and (projection := _projection(texts, options)):
        decoder, served = projection
        groups, broken = recognised(roots, decoder)
        odd = [each.roots for each in groups if _kind(each) not in served]
        roots = np.unique(np.concatenate([np.array([*broken], np.int64), *odd]))
        groups = [each.without(roots) for each in groups if _kind(each) in served]
    others, broken = recognised(roots, ANY)
    return [each for each in groups + others if each.fields.rows], broken


def _kind(group: LayoutGroup) -> RecordKind:
    return id(group.layout), group.place


def _projection(texts: Sequence[bytes], options: ReadOptions) -> tuple[Any, set[RecordKind]] | None:
    """A decoder for the kinds of record in a sample, if they spell each field as declared."""
    if options.columns or options.keep or sum(map(len, texts)) < _WORTHWHILE_BYTES:
        return None
    count = min(_SAMPLE, len(texts) // 10)
    loaded = load([texts[len(texts) * at // count] for at in range(count)])
    if not (sample := [each for each in loaded if type(each) is dict]):
        return None
    groups = recognise(Records(sample), np.arange(len(sample)), options)
    if not all(g.layout and (g.layout.exact or g.layout.skip) and all(g.place) for g in groups):
        return None
    served = set(map(_kind, groups))
    layouts, wanted = known_layouts(options.layouts), set[str]()
    for layout, place in ((each.layout, each.place) for each in groups if each.layout):
        # A platform's layouts that are tried earlier must still be told from this one.
        earlier = (each for each in takewhile(layout.__ne__, layouts) if each.name == layout.name)
        read = [*layout.paths(), *layout.records, *(p for each in earlier for p in each.signs())]
        wanted |= {_from_top(place, path) for path in read}
    paths = frozenset(wanted)
    if not all(_is_spelled_alike(record, "", _steps(paths)) for record in sample):
        return None
    return _decoder(paths, frozenset(".".join(place) for _, place in served)), served


def _from_top(place: tuple[str, ...], path: str) -> str:
    while path.startswith(OUTER + "."):
        place, path = place[:-1], path.partition(".")[2]
    return ".".join((*place, path))


@functools.lru_cache(maxsize=16)
def _steps(paths: frozenset[str]) -> dict[str, set[str]]:
    """Each beginning of a path, under its loose key."""
    steps: dict[str, set[str]] = {}
    for path in (each.replace(".*", "").split(".") for each in paths):
        for start in (".".join(path[:at]) for at in range(1, len(path) + 1)):
            steps.setdefault(key(start), set()).add(start)
    return steps


def _is_spelled_alike(record: dict[str, Any], prefix: str, steps: dict[str, set[str]]) -> bool:
    for name, value in record.items():
        if spellings := steps.get(key(path := prefix + name)):
            inner = value[0] if type(value) is list and value else value
            if path not in spellings or "." in name:
                return False
            if type(inner) is dict and not _is_spelled_alike(inner, path + ".", steps):
                return False
    return True


@functools.lru_cache(maxsize=16)
def _decoder(paths: frozenset[str], lists: frozenset[str]) -> msgspec.json.Decoder[Any]:
    def names_after(prefix: str) -> set[str]:
        return {
            path.removeprefix(prefix).split(".")[0] for path in paths if path.startswith(prefix)
        }

    def record_type(prefix: str) -> Any:
        attributes = {f"field{at}": name for at, name in enumerate(sorted(names_after(prefix)))}
        fields = [(each, field_type(prefix + name), None) for each, name in attributes.items()]
        return msgspec.defstruct("Record", fields, rename=attributes, gc=False)

    def field_type(path: str) -> Any:
        if not (names := names_after(path + ".")):
            return Any
        single = str | int | float | bool | None
        if names == {"*"}:
            return list[field_type(path + ".*")] | single  # type: ignore[misc]
        record = record_type(path + ".")
        # A list that is entered by position or by type is short, and is kept whole.
        return record | list[record if path in lists else Any] | single  # type: ignore[misc]

    return msgspec.json.Decoder(record_type(""))
