"""API responses that only wrap their records, such as `{"statuses": [...]}`."""

from collections.abc import Iterator
from typing import Any

from .base import Inner, RecordFormat, Skip, dig, items

_WRAPPERS = ("statuses", "results", "tweets", "tweet", "posts", "feed", "items", "children", "data")


def read(record: Any) -> Iterator[Inner | Skip]:
    inner, names = dig(record, *_WRAPPERS), items(record, "columns")
    if inner == [] or (inner is None and dig(record, "errors")):
        yield Skip("page without results")
    elif isinstance(inner, list | dict):
        for each in inner if isinstance(inner, list) else [inner]:
            split = names and isinstance(each, list)  # pandas, with orient="split"
            yield Inner(dict(zip(map(str, names), each, strict=False)) if split else each)


def _read_columns(record: Any) -> Iterator[Inner]:
    """What pandas writes by default: for each column, its cells by row label."""
    if all(isinstance(column, dict) for column in record.values()):
        rows: dict[str, dict[str, Any]] = {}
        for name, cells in record.items():
            for label, cell in cells.items():
                rows.setdefault(label, {})[name] = cell
        yield from map(Inner, rows.values())


RESPONSES = RecordFormat("wrapped", [(name,) for name in (*_WRAPPERS, "errors")], read)
COLUMNS = RecordFormat("wrapped", [("text",)], _read_columns)
