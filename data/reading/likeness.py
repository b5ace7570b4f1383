"""Columns that have none of the usual names, found by what they hold."""

import re
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from ..formats.layout import Likeness, plain_layout
from .cells import as_text, distinct, matches
from .fields import SAMPLED_COLUMNS, SAMPLED_ROWS, Fields, key

SENTENCE = r"(\pL[\pL\pM]*[[:punct:]]* ){3}|[\p{Han}\p{Hiragana}\p{Thai}]{6}"
TEXT = re.compile(r"(?i)(full_?|raw_?)?(text|content|body|message|caption)$")  # a path's end


def resembling(fields: Fields, ours: str, by_content_alone: bool = True) -> tuple[str, ...]:
    """The columns that are like one of ours, by the first of its likenesses that finds any."""
    for like in plain_layout().resembles.get(ours, ()):
        found = alike(fields, like) if by_content_alone or not like.sole else ()
        if len(found) == 1 or (found and not like.sole):
            return found
    return ()


def alike(fields: Fields, like: Likeness) -> tuple[str, ...]:
    return tuple(
        path
        for path, cells in _samples(fields, like)
        if 2 * matches(cells, like.content or SENTENCE).sum() > len(cells)
        and (not like.varied or 2 * distinct(cells) > min(fields.rows, SAMPLED_ROWS))
    )


def wordiest(fields: Fields) -> str | None:
    """The column that reads most like posts, if any does."""
    shares = {
        name: matches(cells, SENTENCE).sum() / min(fields.rows, SAMPLED_ROWS)
        for name, cells in _samples(fields, Likeness(SENTENCE))
    }
    return max(shares, key=shares.__getitem__) if max(shares.values(), default=0) > 0.3 else None


def _samples(fields: Fields, like: Likeness) -> Iterator[tuple[str, pa.Array]]:
    paths = fields.names * (like.place != "inside")
    if like.place != "top":
        posts = tuple(p[: p.rfind(".") + 1] for p in fields.inner_paths if TEXT.search(p))
        others = posts * (like.place == "own")
        paths += [p for p in fields.inner_paths if ".0." not in p and not p.startswith(others)]
    named = (path for path in paths if re.search(like.name, key(path)))
    for path in islice(named, SAMPLED_COLUMNS if fields.rows else 0):
        cells = None if re.search(like.unless, key(path)) else fields.column(path)
        if cells is not None:
            yield path, as_text(cells[:SAMPLED_ROWS]).drop_null()
