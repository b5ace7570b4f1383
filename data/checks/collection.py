"""Files of checks in any of the formats, read into one table."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from ..errors import InputError
from ..folder import read_record
from ..reading.containers import pieces_of
from ..reading.fields import Table, key
from ..reading.files import InputFile
from ..reading.json_records import COMMENT, Broken, load
from ..reading.options import ReadOptions
from ..reading.pieces import Piece
from ..reading.streams import BLOCK_BYTES, MAX_RECORD_BYTES, open_content
from ..reading.tables import Column, read_table
from ..reading.times import SwappableDates, as_time
from ..schema import CHECKS
from . import community_notes
from .claim_review import Check, checks_in, scripts_in
from .files import CheckFiles
from .own_checks import OWN_DESK, checked_claims
from .ratings import meanings_of

Pieces = Iterator[Piece]  # of one file
_COLUMNS = (
    Column("claim", ("claimReviewed", "claim_text", "statement")),
    Column(
        "rating",
        ("textualRating", "reviewRating.alternateName", "verdict", "ruling", "label"),
        required=False,
    ),
    Column("url", ("link", "review_url"), required=False),
    Column("title", ("headline",), required=False),
    Column("publisher", ("publisher.name",), required=False),
    Column("date", ("datePublished", "reviewDate", "published"), required=False),
)
_KNOWN = {
    key(name)
    for name in chain(community_notes.COLUMNS, *((each.name, *each.aliases) for each in _COLUMNS))
}
_STRAY_DATES = 0.01  # A scraped table has a few cells of nonsense. Those checks count as undated.
_NOTHING_FOUND = re.compile(r'(\{\s*("claims":\s*\[\]\s*)?\}\s*)+')  # the API's replies then
_TIMES = ("date", "claimed")


@dataclass
class Collection:
    checks: pa.Table = field(default_factory=CHECKS.empty_table)
    skipped: Counter[str] = field(default_factory=Counter)  # the other records, by the reason


def read_checks(sources: CheckFiles, options: ReadOptions | None = None) -> Collection:
    """Each check once, in an order that the files' own does not change."""
    options, skipped = options or ReadOptions(), Counter[str]()
    tables, notes, history = [CHECKS.empty_table()], [], []
    for file in sources.files:
        own = replace(options, encoding=_encoding_of(file, options.encoding))
        head = next(_pieces(file, own.encoding))
        if _has(head, community_notes.NOTES):
            notes.append(_pieces(file, own.encoding))
        elif _has(head, community_notes.HISTORY):
            history.append(_pieces(file, own.encoding))
        elif (table := _read_file(file, head, own)) is not None:
            tables.append(table)
        elif file.optional:
            skipped["files that hold no checks"] += 1
        else:
            raise InputError(
                f"{file.name}: no fact-checks found. It must hold ClaimReview, a reply of the Fact "
                "Check Tools API, Community Notes, or a table of claim, rating and url"
            )
    if notes or history:
        found, skipped["notes not rated helpful"] = _read_notes(notes, history)
        tables.append(_completed(found))
    for folder in sources.results:
        desk = {"publisher": OWN_DESK + read_record(folder)["name"]}
        tables.append(
            _of_rows([desk | c | {"title": c.get("note")} for c in checked_claims(folder)])
        )

    checks = pa.concat_tables(tables)
    usable = checks.filter(pc.field("claim").is_valid() | pc.field("post_id").is_valid())
    distinct = usable.group_by(CHECKS.names).aggregate([]).cast(CHECKS)
    skipped["checks that name no claim"] = len(checks) - len(usable)
    skipped["repeated checks"] = len(usable) - len(distinct)
    if not len(checks) and skipped["files that hold no checks"]:
        raise InputError(f"no fact-checks found in {sources.files[0].name} or the files beside it")
    order = [(name, "ascending") for name in CHECKS.names]
    return Collection(distinct.sort_by(order).combine_chunks(), +skipped)


def _encoding_of(file: InputFile, named: str) -> str:
    """The encoding that the user named may be only that of the posts."""
    with open_content(file, "utf-8") as content:
        if content.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-16"
        if named != "utf-8":
            try:
                content.whole().decode()
            except UnicodeError:
                return named
    return "utf-8"


def _pieces(file: InputFile, encoding: str) -> Pieces:
    with open_content(file, encoding) as content:
        if _NOTHING_FOUND.fullmatch(opening := content.opening().strip()):
            yield Piece(file.name, "JSON", [b"{}"], np.ones(1, np.int64), len(opening))
        elif opening.startswith("<"):
            page = content.extend(b"", MAX_RECORD_BYTES)[0]
            found = list(scripts_in(page))
            lines = np.array([line for line, _ in found], np.int64)
            yield Piece(file.name, "JSON", [script for _, script in found], lines, len(page))
        else:
            yield from pieces_of(content, lambda name: key(name) in _KNOWN, BLOCK_BYTES)
        if content.notes:
            raise InputError(f"{file.name}: the compressed file is cut off")


def _has(head: Piece, columns: Sequence[str]) -> bool:
    names = head.content.names if isinstance(head.content, Table) else ()
    return {key(name) for name in columns} <= set(map(key, names))


def _read_file(file: InputFile, head: Piece, options: ReadOptions) -> pa.Table | None:
    """None if it is no file of checks."""
    if isinstance(head.content, Table):
        names = head.content.names
    else:
        first = next((each for each in load(head.content[:2]) if isinstance(each, dict)), None)
        names = [name for name in first or () if name != "claimReviewed"]
        if not _is_table(names) and not head.refusal:
            pieces = _pieces(file, options.encoding)
            found = pa.concat_tables(_of_rows(_reviews(piece)) for piece in pieces)
            return found if len(found) or first == {} else None
    return _read_table(file, options) if _is_table(names) else None


def _read_table(file: InputFile, options: ReadOptions) -> pa.Table:
    table = read_table(file, _COLUMNS, options)
    if "date" in table.column_names:
        try:
            dates, unread = as_time(table["date"].combine_chunks(), options)
        except SwappableDates as error:
            raise InputError(f"{file.name}: {error}") from None
        if unread.sum() > _STRAY_DATES * len(table):
            row = table.slice(unread.argmax(), 1).to_pylist()[0]
            raise InputError(
                f"{file.name}, line {row['line']}: date {row['date'][:60]!r} is not clearly a "
                "time; write it like 2024-01-31"
            )
        table = table.drop_columns("date").append_column("date", dates)
    return _completed(table)


def _is_table(names: Iterable[str]) -> bool:
    given = set(map(key, names))
    claim, rating, url = (given & set(map(key, (c.name, *c.aliases))) for c in _COLUMNS[:3])
    return bool(claim and (rating or url))


def _reviews(piece: Piece) -> list[Check]:
    assert isinstance(piece.content, list)
    found: list[Check] = []
    for record, line in zip(load(piece.content), piece.lines, strict=True):
        if isinstance(record, Broken) and record.reason != COMMENT:
            raise InputError(f"{piece.name}, line {line}: {record.reason}")
        found += checks_in(record)
    return found


def _read_notes(notes: list[Pieces], history: list[Pieces]) -> tuple[pa.Table, int]:
    if not (notes and history):
        raise InputError(
            f"{next((notes or history)[0]).name}: Community Notes need both the notes and the "
            "noteStatusHistory file, which says which are rated helpful; name the folder of both"
        )
    return community_notes.helpful_notes(chain(*history), chain(*notes))


def _of_rows(rows: Sequence[Check]) -> pa.Table:
    names = [name for name in CHECKS.names if name != "holds"]
    columns = {name: pa.array([row.get(name) for row in rows], pa.string()) for name in names}
    return _completed(pa.table(columns | {name: _times(columns[name]) for name in _TIMES}))


def _times(written: pa.Array) -> pa.Array:
    """A feed has many publishers' spellings and nobody can mend it, so an unclear date is none."""
    try:
        return as_time(written, ReadOptions())[0]
    except SwappableDates:
        unclear = pc.match_substring_regex(written, r"\b\d\d?[-/ ]\d\d?[-/ ]\d")
        return as_time(pc.if_else(unclear, None, written), ReadOptions())[0]


def _completed(table: pa.Table) -> pa.Table:
    """With every column of `CHECKS`. A check that names no publisher gets its link's site."""
    columns = {
        each.name: table[each.name].combine_chunks().cast(each.type)
        if each.name in table.column_names
        else pa.nulls(len(table), each.type)
        for each in CHECKS
    }
    if "holds" not in table.column_names:
        columns["holds"] = meanings_of(columns["rating"])
    site = pc.extract_regex(columns["url"], r"^https?://(?:www\.)?(?P<site>[^/?#]+)")
    columns["publisher"] = pc.coalesce(columns["publisher"], pc.struct_field(site, "site"))
    return pa.table(columns, CHECKS)
