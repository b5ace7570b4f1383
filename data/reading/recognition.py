"""Send each record to the format that it is in."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ..arrays import Bools, Ints
from ..formats import (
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
from ..formats.base import ColumnFormat, Draft, Inner, Marks, Post, RecordFormat, Skip
from .cells import as_text
from .fields import NULL, Fields, key, undecodable
from .headers import Reject, Sheet, Wanted, listed, spellings
from .json_kernels import BROKEN
from .json_scan import FAULTS, Records, find_records, scan
from .streams import NOT_UTF8, REMARK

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
_ENVELOPES = (
    twitter_v1.NOTICES,
    twitter_v2.PAGES,
    x_graphql.RESPONSES,
    wrappers.RESPONSES,
    wrappers.COLUMNS,
)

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
    fields, lines, skipped = sheet.body(wanted_columns(chosen))
    found = Found(rejects=list(sheet.rejects), skipped=skipped)
    draft, name = plain.read(fields, chosen), plain.NAME
    if known := table_format(fields.columns):
        # What the format lacks, such as labels added by hand, is read as in a plain table.
        found_anyway = {
            ours: draft[ours]
            for ours, paths in known.paths.items()
            if ours in draft and not any(path in fields for path in paths)
        }
        draft, name = draft | _read_columns(known, fields, chosen) | found_anyway, known.name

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
    lines = records.spans[:, 2]
    while inner := _Sorter(records, lines, chosen, found).sort():
        text = b"\n".join(msgspec.json.encode(record) for _, record in inner)
        records, lines = find_records(text, by_line=True), lines[[row for row, _ in inner]]
    return found


class _Sorter:
    """Offers JSON records to one format after another, and puts what they hold into `found`."""

    def __init__(
        self, records: Records, lines: Ints, chosen: Mapping[str, str], found: Found
    ) -> None:
        self.records, self.lines, self.chosen, self.found = records, lines, chosen, found
        self.fields, self.faults = scan(records, _KNOWN_IN_JSON.union(chosen.values()))
        self.left = (self.faults == 0) & ~undecodable(self.fields)
        self.inner: list[tuple[int, Any]] = []

    def sort(self) -> list[tuple[int, Any]]:
        """Returns the records that were inside wrappers, each with its wrapper's row."""
        fields = self.fields
        for row in np.flatnonzero(~self.left).tolist():
            self._account_for_broken(row)
        for flat in _FLAT:
            if len(rows := self._claim(_marked(fields, flat.marks))):
                self._add(flat.name, _read_columns(flat, fields.take(rows), self.chosen), rows)
        has_text = np.zeros(fields.rows, bool)
        for name in spellings(plain.ALIASES, self.chosen)["text"]:
            has_text |= name in fields and fields.has(name, NULL)
        # No collector has a field called `time`, so other fields beside it are only extras.
        self._read_each(_NESTED, ~(has_text & fields.has("time")))
        if len(rows := self._claim(has_text)):
            self._add(plain.NAME, plain.read(fields.take(rows), self.chosen), rows)
        self._read_each(_ENVELOPES, self.left)
        for row in np.flatnonzero(self.left).tolist():
            self._reject_textless(row)
        return self.inner

    def _claim(self, matching: Bools) -> Ints:
        rows = np.flatnonzero(matching & self.left)
        self.left[rows] = False
        return rows

    def _add(self, name: str, draft: Draft, rows: Ints) -> None:
        records = self.records
        self.found.parts.append(Part(name, draft, self.lines[rows], lambda at: records[rows[at]]))

    def _read_each(self, formats: Iterable[RecordFormat], among: Bools) -> None:
        for known in formats:
            if (among & self.left).any():
                rows = self._claim(among & _marked(self.fields, known.marks)).tolist()
                if posts := [(row, post) for row in rows for post in self._read(known, row)]:
                    rows = np.array([row for row, _ in posts])
                    self._add(known.name, known.finish(_as_draft(posts)), rows)

    def _read(self, known: RecordFormat, row: int) -> Iterator[Post]:
        try:
            record = self.records.load(row)
        except ValueError as error:
            self._reject(row, NOT_UTF8 if isinstance(error, UnicodeError) else FAULTS[BROKEN])
            return
        entries = list(known.read(record))
        if not entries:
            self._reject_textless(row)
        for entry in entries:
            if isinstance(entry, Skip):
                self.found.skipped[entry.reason] += 1
                self.found.deleted += filter(None, [entry.deleted])
            elif isinstance(entry, Inner):
                self.inner.append((row, entry.record))
            elif entry["id"] is None and not entry["text"]:
                self._reject(row, "holds an entry with neither id nor text")
            else:
                yield entry

    def _account_for_broken(self, row: int) -> None:
        if REMARK.match(self.records[row]):
            self.found.skipped["comment"] += 1
        elif self.records[row].strip(b'" \r').isdigit():
            self._reject(row, BARE_ID)
        else:
            self._reject(row, FAULTS.get(self.faults[row], NOT_UTF8))

    def _reject_textless(self, row: int) -> None:
        self._reject(row, f"{NO_TEXT} among {listed(self.records.names(row))}")

    def _reject(self, row: int, reason: str) -> None:
        self.found.rejects.append(Reject(self.lines[row], reason, self.records[row]))


def _marked(fields: Fields, marks: Marks) -> Bools:
    marked = np.zeros(fields.rows, bool)
    for group in marks:
        if all(name in fields for name in group):
            marked |= np.all([fields.has(name) for name in group], axis=0)
    return marked


def _read_columns(known: ColumnFormat, fields: Fields, chosen: Mapping[str, str]) -> Draft:
    draft = known.finish({ours: fields.first(*paths) for ours, paths in known.paths.items()})
    return draft | {ours: fields.first(name) for ours, name in chosen.items() if name in fields}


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
