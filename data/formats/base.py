"""What a format declares, and what its reader gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

# Columns named as in `schema.POSTS`, still in the file's own types and spellings.
Draft = dict[str, pa.Array]
Post = dict[str, Any]  # one row of a draft
# A record is in a format if it has all the fields of any one group.
Marks = Sequence[Sequence[str]]


class Skip(NamedTuple):
    """A record that is no post."""

    reason: str
    deleted: str | None = None  # the id of a post that it withdraws


class Inner(NamedTuple):
    """A record inside a wrapper, to be recognised afresh."""

    record: Any


@dataclass(frozen=True)
class ColumnFormat:
    """One post in each record, at fixed paths: read a column at a time, from JSON or a table."""

    name: str
    marks: Marks
    paths: Mapping[str, Sequence[str]]  # a column of the draft -> where to look, best first
    finish: Callable[[Draft], Draft]


@dataclass(frozen=True)
class RecordFormat:
    """JSON with lists to walk: read a record at a time."""

    name: str
    marks: Marks
    read: Callable[[Any], Iterator[Post | Skip | Inner]]
    finish: Callable[[Draft], Draft] = dict


def dig(record: Any, *paths: str) -> Any:
    """The value at the first of these dotted paths that has one, else None."""
    for path in paths:
        value = record
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def items(record: Any, path: str) -> list[Any]:
    """The list at a path, or an empty one."""
    value = dig(record, path)
    return value if isinstance(value, list) else []
