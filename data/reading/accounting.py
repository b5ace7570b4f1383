"""Account for each record that is no post, and for each file that holds none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ..errors import InputError
from ..formats.layout import plain_layout
from ..schema import REJECTS
from .fields import Fields, Table
from .headers import UNNAMED, listed
from .json_records import BARE_ID, NOT_AN_OBJECT
from .likeness import resembling, wordiest
from .pieces import Fits, Piece, Reject
from .streams import CUT_OFF, NOT_UTF8

REJECT_BYTES = 2000  # how much of a rejected record is kept
NO_TEXT = "no text field"
_SIDE_FILE = "side file"
_ONLY_IDS = "holds a list of ids, not posts; fetch the posts first, as with `twarc2 hydrate`"
_ABOUT_ACCOUNTS = ("description", "bio", "about", "biography")


@dataclass
class BlockCounts:
    """All that a batch says about its block, but for the posts and the rejects."""

    file: str
    index: int  # the block's place in the file
    lines: int  # to add to the line numbers of the file's later blocks
    formats: Counter[str] = field(default_factory=Counter)  # posts in each layout, before filters
    skipped: Counter[str] = field(default_factory=Counter)  # records that are no posts, by reason
    deleted: list[str] = field(default_factory=list)  # ids of posts that the stream withdraws
    deleted_sources: list[str] = field(default_factory=list)  # as in `source_id`
    columns: dict[str, str] = field(default_factory=dict)  # ours -> the file's that gave it
    named: set[str] = field(default_factory=set)  # of the columns that the user named, those found
    names: list[str] = field(default_factory=list)  # all the columns of the first posts
    notes: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)  # each side file, and why
    fits: Fits = field(default_factory=dict)

    def pass_over(self, piece: Piece, rejects: list[Reject], unknown: Sequence[Fields]) -> bool:
        """Whether a file in which nothing was recognised is a side file. It may only be broken."""
        if not (why := _lack(piece, rejects, unknown)):
            return False
        if not piece.optional or any(map(_may_be_posts, unknown)):
            raise InputError(f"{piece.name}: {why}")
        self.passed_over[piece.name] = why
        self.skipped[_SIDE_FILE] += 1 + piece.beside
        return True

    def close(self, piece: Piece, rejects: list[Reject]) -> list[tuple[str, int, str, str]]:
        """Count what a piece held beside posts, and give its rejects as rows of `REJECTS`."""
        undecodable = [each.line for each in rejects if each.reason == NOT_UTF8]
        if piece.fits is None and len(undecodable) > len(piece.lines) / 100:
            raise InputError(f"{piece.name}, line {min(undecodable)}: {NOT_UTF8}")
        self.skipped.update({**piece.skipped, _SIDE_FILE: piece.beside})
        last = max([0, *piece.lines[-1:], *(each.line for each in rejects)])
        cut = any(each.reason == CUT_OFF and each.line == last for each in rejects)
        notes = piece.notes or ["the file is cut off in mid-record; what it holds was read"] * cut
        self.notes += [f"{piece.name}: {note}" for note in notes]
        return [
            (piece.name, int(line), reason, text[:REJECT_BYTES].decode(errors="replace").rstrip())
            for line, reason, text in sorted(rejects)
        ]


def _lack(piece: Piece, rejects: list[Reject], unknown: Sequence[Fields]) -> str:
    wordy = wordiest(unknown[0]) if unknown else None
    advice = "name it with --column text=NAME" + (f", perhaps {wordy!r}" if wordy else "")
    if not isinstance(table := piece.content, Table):
        usual = Counter(each.reason for each in rejects).most_common(1)[0][0] if rejects else ""
        if usual.startswith(NO_TEXT):
            return f"{usual}; {advice}"
        others = {BARE_ID: _ONLY_IDS, NOT_AN_OBJECT: 'holds no JSON objects, such as {"text": …}'}
        return others.get(usual, piece.refusal)
    if any(table.column(name) is not None for name in plain_layout().choices("text")):
        return ""  # it has no rows
    cells = [cell for column in table.columns.values() for cell in column[:9].to_pylist()]
    if len(table.names) == 1 and all(str(cell).isdigit() for cell in cells):
        return _ONLY_IDS
    if table.names[:1] == [f"{UNNAMED}1"]:
        return f"no text column, as the first row is no header; {advice}"
    return f"no text column among {listed(table.names)}; {advice}"


def _may_be_posts(fields: Fields) -> bool:
    """Sentences with times beside them are no side file, whatever their column is called."""
    times = (*plain_layout().choices("time"), *resembling(fields, "time"))
    dated = fields.rows > 1 and any(fields.has(path).any() for path in times)
    return dated and not (wordiest(fields) or "bio").lower().endswith(_ABOUT_ACCOUNTS)


def all_rejects(batches: Iterable[tuple[BlockCounts, pa.Table]]) -> pa.Table:
    """One table from the tally and the rejects of every batch, with true line numbers."""
    tables = [REJECTS.empty_table()]
    lines_before: Counter[str] = Counter()
    for tally, rejects in sorted(batches, key=lambda each: (each[0].file, each[0].index)):
        if len(rejects):
            lines = rejects["line"].to_numpy() + lines_before[tally.file]
            tables.append(rejects.set_column(1, "line", pa.array(lines)))
        lines_before[tally.file] += tally.lines
    return pa.concat_tables(tables).sort_by([("file", "ascending"), ("line", "ascending")])
