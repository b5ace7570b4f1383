"""Send each record to the format that it is in."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from .arrays import Bools, Ints
from .cells import as_text, is_empty
from .fields import NULL, Fields, key, undecodable
from .formats import (
    bluesky,
    gnip,
    mastodon,
    plain,
    reddit,
    twarc_csv,
    twitter_v1,
    twitter_v2,
    twitwi,
    twscrape,
    wrappers,
    x_graphql,
)
from .formats.base import ColumnFormat, Draft, Inner, Marks, Post, RecordFormat, Skip
from .headers import Reject, Sheet, Wanted, listed, spellings
from .json_scan import FAULTS, Records, find_records, scan
from .streams import NOT_UTF8

# Each is tried in order. A record with a field of text is a plain post before it is an envelope.
_FLAT = (twitter_v1.TWEETS, reddit.POSTS, twitwi.TWEETS, twitwi.BLUESKY_POSTS, twscrape.TWEETS)
_IN_TABLES = (*_FLAT, twarc_csv.EARLY_TWEETS, twarc_csv.TWEETS)
_NESTED = (
    twitter_v2.FLATTENED,
    gnip.ACTIVITIES,
    bluesky.VIEWS,
    bluesky.JETSTREAM,
    mastodon.STATUSES,
)
_ENVELOPES = (twitter_v1.NOTICES, twitter_v2.PAGES, x_graphql.RESPONSES, wrappers.RESPONSES)

_KNOWN = frozenset(plain.ALIASES).union(
    *plain.ALIASES.values(),
    *(paths for each in _IN_TABLES for paths in (*each.marks, *each.paths.values())),
)
_KNOWN_IN_JSON = _KNOWN.union(*(marks for each in _NESTED + _ENVELOPES for marks in each.marks))
NO_TEXT = "no text field"
BARE_ID = "an id, not a post"


@dataclass
class Part:
    """The posts of one format in a block."""

    format: str
    draft: Draft
    lines: Ints
    record: Callable[[int], bytes]  # a row as the file has it


@dataclass
class Found:
    """What a block's records turned out to be."""

    parts: list[Part] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    deleted: list[str] = field(default_factory=list)


def wanted_columns(chosen: Mapping[str, str]) -> Wanted:
    """Every column that some format of table reads."""
    texts = spellings(plain.ALIASES, chosen)["text"]
    return Wanted(_KNOWN.union(chosen.values()), {"text": texts})


def recognise_sheet(sheet: Sheet, chosen: Mapping[str, str]) -> Found:
    found = Found(rejects=list(sheet.rejects))
    fields, lines, repeats = sheet.body()
    found.skipped += Counter({"repeated header": repeats})
    draft, name = plain.read(fields, chosen), plain.NAME
    if known := table_format(fields.columns):
        # What the format lacks, such as labels added by hand, is read as in a plain table.
        own = _read_columns(known, fields, chosen)
        name = known.name
        draft |= {ours: own[ours] for ours in own if ours not in draft or not is_empty(own[ours])}

    def record(row: int) -> bytes:
        cells = {name: as_text(column[row : row + 1]) for name, column in fields.columns.items()}
        return msgspec.json.encode({name: cell[0].as_py() for name, cell in cells.items()})

    found.parts.append(Part(name, draft, lines, record))
    return found


def table_format(keys: Collection[str]) -> ColumnFormat | None:
    for each in _IN_TABLES:
        if any(all(key(name) in keys for name in group) for group in each.marks):
            return each
    return None


def recognise_json(records: Records, chosen: Mapping[str, str]) -> Found:
    found = Found()
    _sort_records(records, records.spans[:, 2], chosen, found)
    return found


def _sort_records(records: Records, lines: Ints, chosen: Mapping[str, str], found: Found) -> None:
    fields, faults = scan(records, _KNOWN_IN_JSON.union(chosen.values()))
    left = (faults == 0) & ~undecodable(fields)
    for row in np.flatnonzero(~left):
        reason = FAULTS.get(faults[row], NOT_UTF8)
        if records[row].strip(b'" \r').isdigit():
            reason = BARE_ID
        found.rejects.append(Reject(lines[row], reason, records[row]))

    def claim(matching: Bools) -> Ints:
        rows = np.flatnonzero(matching & left)
        left[rows] = False
        return rows

    def add(name: str, draft: Draft, rows: Ints) -> None:
        found.parts.append(Part(name, draft, lines[rows], lambda at: records[rows[at]]))

    inner: list[tuple[int, Any]] = []

    def read_each(formats: tuple[RecordFormat, ...]) -> None:
        for each in formats:
            if left.any() and len(rows := claim(_marked(fields, each.marks))):
                posts = _read_records(each, records, rows, lines, found, inner)
                if posts:
                    add(each.name, each.finish(_as_draft(posts)), np.array([at for at, _ in posts]))

    for flat in _FLAT:
        if len(rows := claim(_marked(fields, flat.marks))):
            add(flat.name, _read_columns(flat, fields.take(rows), chosen), rows)
    read_each(_NESTED)
    texts = [name for name in spellings(plain.ALIASES, chosen)["text"] if name in fields]
    if len(rows := claim(np.any([fields.has(name, NULL) for name in texts], axis=0))):
        add(plain.NAME, plain.read(fields.take(rows), chosen), rows)
    read_each(_ENVELOPES)
    found.rejects += [_textless(records, row, lines) for row in np.flatnonzero(left)]
    if inner:
        text = b"\n".join(msgspec.json.encode(record) for _, record in inner)
        _sort_records(find_records(text, True), lines[[row for row, _ in inner]], chosen, found)


def _marked(fields: Fields, marks: Marks) -> Bools:
    marked = np.zeros(fields.rows, bool)
    for group in marks:
        if all(name in fields for name in group):
            marked |= np.all([fields.has(name) for name in group], axis=0)
    return marked


def _read_columns(known: ColumnFormat, fields: Fields, chosen: Mapping[str, str]) -> Draft:
    draft = known.finish({ours: fields.first(*paths) for ours, paths in known.paths.items()})
    return draft | {ours: fields.first(name) for ours, name in chosen.items() if name in fields}


def _read_records(
    known: RecordFormat,
    records: Records,
    rows: Ints,
    lines: Ints,
    found: Found,
    inner: list[tuple[int, Any]],
) -> list[tuple[int, Post]]:
    posts = []
    for row in rows.tolist():
        try:
            record = records.load(row)
        except ValueError as error:
            reason = NOT_UTF8 if isinstance(error, UnicodeError) else "not valid JSON"
            found.rejects.append(Reject(lines[row], reason, records[row]))
            continue
        entries = list(known.read(record))
        if not entries:
            found.rejects.append(_textless(records, row, lines))
        for entry in entries:
            if isinstance(entry, Skip):
                found.skipped[entry.reason] += 1
                found.deleted += filter(None, [entry.deleted])
            elif isinstance(entry, Inner):
                inner.append((row, entry.record))
            else:
                posts.append((row, entry))
    return posts


def _textless(records: Records, row: int, lines: Ints) -> Reject:
    return Reject(lines[row], f"{NO_TEXT} among {listed(records.names(row))}", records[row])


def _as_draft(posts: list[tuple[int, Post]]) -> Draft:
    draft = {}
    for name in {name for _, post in posts for name in post}:
        cells = [post.get(name) for _, post in posts]
        try:
            draft[name] = pa.array(cells, pa.string())
        except pa.ArrowTypeError:
            texts = [None if isinstance(cell, dict | list | None) else str(cell) for cell in cells]
            draft[name] = pa.array(texts, pa.string())
    return draft
