"""From a format's draft to the columns of `schema.POSTS`."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools
from ..formats.base import Draft
from ..schema import POSTS
from .cells import (
    FORMULA_ERROR,
    NOBODY,
    as_flag,
    as_number,
    as_text,
    is_empty,
    joined,
    mask,
    tidy,
    without,
)
from .identifiers import content_ids, read_ids
from .options import ReadOptions
from .times import as_time

ROUNDED_IDS = (
    "ids were rounded by a spreadsheet or a float column (such as 1.44072E+18), so posts are told"
    " apart by their content and some links between them are lost; export the ids as text"
)
_SCORE_RANGES = {"attitude": (-1, 1), "uncertainty": (0, 1), "independence": (0, 1)}
_NO_LANGUAGE = pa.array(["", "und", "unknown", "zxx", "qam", "qct", "qht", "qme", "qst"])


@dataclass
class Conformed:
    posts: pa.Table  # every row of the draft
    faults: dict[int, str]  # the rows that cannot be used, and why
    notes: list[str]
    blank: Bools  # rows of a table with no id, source, time or text


def conform(draft: Draft, rows: int, from_cells: bool, options: ReadOptions) -> Conformed:
    """`from_cells` says that the draft is from a CSV file or a workbook."""
    given = {
        name: draft[name] for name in POSTS.names if name in draft and not is_empty(draft[name])
    }
    columns: dict[str, pa.Array] = {}
    faults: dict[int, str] = {}
    notes: list[str] = []

    def refuse(name: str, unread: Bools, expected: str) -> None:
        if unread.any():
            cells = as_text(given[name].filter(unread)).fill_null("").to_pylist()
            for row, cell in zip(np.flatnonzero(unread).tolist(), cells, strict=True):
                faults[row] = f"{name} {cell[:60]!r} is not {expected}"

    rounded = np.zeros(rows, bool)
    for name, cells in given.items():
        unread = None
        if name == "time":
            columns[name], unreadable = as_time(cells, options)
            refuse(name, unreadable, "a date or time")
        elif name in _SCORE_RANGES:
            low, high = _SCORE_RANGES[name]
            scores, unreadable = as_number(cells)
            outside = mask(pc.less(scores, low)) | mask(pc.greater(scores, high))
            refuse(name, unreadable | outside, f"a number from {low} to {high}")
            columns[name] = scores
        elif name in ("id", "reply_to", "repost_of", "quote_of", "source_id"):
            ids, lost = read_ids(cells, from_cells)
            notes += [ROUNDED_IDS] * bool(lost.any())
            columns[name] = ids if name == "id" else without(ids, lost)
            rounded = lost if name == "id" else rounded
        elif name == "source_created":
            columns[name], unread = as_time(cells, options)
        elif name == "source_followers":
            columns[name], unread = _counts(cells)
        else:
            columns[name] = _SIMPLE[name](cells)
        if unread is not None and unread.any():
            notes.append(f"some values of {name} could not be read and were left empty")

    if from_cells and "text" in columns:
        ruined = mask(pc.equal(columns["text"], FORMULA_ERROR))
        refuse("text", ruined, "the post: a spreadsheet took it for a formula")
    for each in POSTS:
        if each.name not in columns:
            columns[each.name] = pa.nulls(rows, each.type)
    if columns["text"].null_count:
        columns["text"] = columns["text"].fill_null("")
    if columns["source"].null_count:
        columns["source"] = pc.coalesce(columns["source"], columns["source_id"])
    blank = np.zeros(rows, bool)
    if from_cells and columns["id"].null_count:
        blank = mask(pc.equal(columns["text"], ""))
        for name in ("id", "source", "time", "repost_of"):
            blank &= mask(columns[name].is_null())
    if columns["id"].null_count or rounded.any():
        ids, hashes = columns["id"], content_ids(columns)
        columns["id"] = pc.coalesce(pc.if_else(rounded, joined(ids, "~", hashes), ids), hashes)
        built = rounded & mask(pc.match_substring_regex(columns["url"], r"(0|\+\d\d)$"))
        columns["url"] = without(columns["url"], built)
    table = pa.Table.from_arrays([columns[name] for name in POSTS.names], schema=POSTS)
    return Conformed(
        table, {row: why for row, why in faults.items() if not blank[row]}, notes, blank
    )


def _counts(cells: pa.Array) -> tuple[pa.Array, Bools]:
    numbers, unread = as_number(cells, whole=True)
    unread |= mask(pc.less(numbers, 0)) | mask(pc.greater(numbers, 1e15))
    return without(numbers, unread).cast(pa.int64(), safe=False), unread


def _sources(cells: pa.Array) -> pa.Array:
    names = tidy(cells, names=True)
    return without(names, mask(pc.is_in(names, NOBODY)))


def _links(cells: pa.Array) -> pa.Array:
    links = pc.ascii_trim_whitespace(as_text(cells))
    web = mask(pc.starts_with(links, "https://")) | mask(pc.starts_with(links, "http://"))
    return without(links, ~web)


def _languages(cells: pa.Array) -> pa.Array:
    """`en` for `en-GB`, and the first of several."""
    encoded = as_text(cells).dictionary_encode()
    codes = pc.replace_substring_regex(pc.utf8_lower(tidy(encoded.dictionary)), r"(?s)[-_|,].*", "")
    return without(codes, mask(pc.is_in(codes, _NO_LANGUAGE))).take(encoded.indices)


_SIMPLE = {
    "text": as_text,
    "source": _sources,
    "url": _links,
    "language": _languages,
    "source_verified": as_flag,
    "claim": lambda cells: tidy(cells, names=True),
}
