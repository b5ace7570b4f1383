"""Columns that have none of the usual names, found by what they hold."""

import re
from collections.abc import Iterator

import pyarrow as pa

from ..formats.layout import Likeness, plain_layout
from .cells import as_text, distinct, matches
from .fields import Fields, key

SENTENCE = r"(\pL[\pL\pM]*[[:punct:]]* ){3}|[\p{Han}\p{Hiragana}\p{Thai}]{6}"
_ROWS, _COLUMNS = 999, 200  # that are looked at


def resembling(fields: Fields, ours: str, by_content_alone: bool = True) -> tuple[str, ...]:
    """The columns that are like one of ours, by the first of its likenesses that finds any."""
    rows = min(fields.rows, _ROWS)
    for like in plain_layout().resembles.get(ours, ()):
        if by_content_alone or not like.sole:
            found = tuple(
                name for name, cells in _samples(fields, like) if _fits(cells, like, rows)
            )
            if len(found) == 1 or (found and not like.sole):
                return found
    return ()


def wordiest(fields: Fields) -> str | None:
    """The column that reads most like posts, if any does."""
    shares = {
        name: matches(cells, SENTENCE).sum() / min(fields.rows, _ROWS)
        for name, cells in _samples(fields, Likeness(SENTENCE))
    }
    return max(shares, key=shares.__getitem__) if max(shares.values(), default=0) > 0.3 else None


def _samples(fields: Fields, like: Likeness) -> Iterator[tuple[str, pa.Array]]:
    names = [name for name in fields.names if re.search(like.name, key(name))]
    for name in names[:_COLUMNS] if fields.rows else ():
        cells = None if re.search(like.unless, key(name)) else fields.column(name)
        if cells is not None:
            yield name, as_text(cells[:_ROWS]).drop_null()


def _fits(cells: pa.Array, like: Likeness, rows: int) -> bool:
    varied = not like.varied or 2 * distinct(cells) > rows
    return varied and 2 * matches(cells, like.content or SENTENCE).sum() > len(cells)
