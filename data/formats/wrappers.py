"""API responses that only wrap their records, such as `{"statuses": [...]}`."""

from collections.abc import Iterator
from typing import Any

from .base import Inner, RecordFormat, Skip, dig

_WRAPPERS = ("statuses", "results", "tweets", "tweet", "posts", "feed", "items", "children", "data")


def read(record: Any) -> Iterator[Inner | Skip]:
    inner = dig(record, *_WRAPPERS)
    if inner == []:
        yield Skip("page without results")
    elif isinstance(inner, list | dict):
        yield from map(Inner, inner if isinstance(inner, list) else [inner])


RESPONSES = RecordFormat("wrapped", [(name,) for name in _WRAPPERS], read)
