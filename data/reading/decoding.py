"""Turn a block of input into posts."""

import contextlib
import gc
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ..arrays import Bools, Ints
from ..errors import InputError
from ..formats.layout import Layout, plain_layout
from ..schema import REJECTS, with_kept
from .accounting import NO_TEXT, BlockCounts
from .cells import as_text, in_one_piece, is_empty
from .conforming import Conformer
from .drafting import Choices, Draft
from .fields import Records, Table
from .filters import apply_filters
from .guesses import judge_guesses, refuse_wordless
from .headers import listed
from .json_groups import json_groups
from .json_records import COMMENT, load
from .likeness import resembling
from .long_posts import with_long_posts
from .options import ReadOptions
from .pieces import Block, Piece, Reject
from .recognition import AS_READ, LayoutGroup, recognise

# One file's dates must not settle the order of day and month in another's.
_DAY_AND_MONTH = re.compile(rb'"\s*\d\d?[-./\\]+\d\d?[-./\\]')


@dataclass(frozen=True)
class DecodedBlock:
    """A decoded block. Each of its records is in `posts`, `rejects` or `tally.skipped`."""

    posts: pa.Table
    rejects: pa.Table  # `all_rejects` makes the line numbers count from the file's start
    tally: BlockCounts


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Records hold no cycles, and searching them for some would double the time that they take."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def decode(block: Block) -> DecodedBlock:
    """Turn a block into posts. A file that holds none raises `InputError`, or is a side file."""
    tally = BlockCounts(block.pieces[0].name, block.start, block.line_count)
    tables, rejects = [], []
    for pieces in _alike(block.pieces):
        reading = _Reading(pieces, block.options, tally)
        tables += reading.posts()
        rejects += reading.account()
    if tally.passed_over:
        names = sorted({PurePath(name).name for name in tally.passed_over})
        tally.notes.append(f"Side files that hold no posts were passed over: {listed(names)}")
    tables = tables or [with_kept(block.options.keep).empty_table()]
    posts, filtered = apply_filters(pa.concat_tables(tables), block.options)
    tally.skipped += filtered
    tally.notes = list(dict.fromkeys(tally.notes))
    rows = [dict(zip(REJECTS.names, each, strict=True)) for each in rejects]
    return DecodedBlock(posts.combine_chunks(), pa.Table.from_pylist(rows, REJECTS), tally)


def _alike(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """Small JSON files that begin with the same fields are read as one, which is far quicker."""
    together: dict[Any, list[Piece]] = {}
    for piece in pieces:
        kind: Any = id(piece)
        if isinstance(piece.content, list) and piece.fits is None and len(pieces) > 1:
            first = load(piece.content[:1])
            if first and type(first[0]) is dict and piece.outer is None:
                alone = any(map(_DAY_AND_MONTH.search, piece.content))
                kind = kind if alone else tuple("#" if n.isdigit() else n for n in first[0])
        together.setdefault(kind, []).append(piece)
    return iter(together.values())


class _Reading:
    """Pieces that are read as one. A root is one of their records, numbered through all of them."""

    def __init__(self, pieces: list[Piece], options: ReadOptions, tally: BlockCounts) -> None:
        self.pieces, self.options, self.tally = pieces, options, tally
        self.owner = np.repeat(np.arange(len(pieces)), [len(each.lines) for each in pieces])
        self.lines = np.concatenate([each.lines for each in pieces])
        self.rejects = [list(each.rejects) for each in pieces]
        self.recognised = np.zeros(len(pieces), bool)
        self.unknown: list[LayoutGroup] = []
        self.texts = list(chain(*(p.content for p in pieces if isinstance(p.content, list))))

    def posts(self) -> list[pa.Table]:
        tables, roots = [], []
        groups = self._groups()
        for group in groups:
            layout = group.layout or self._by_content(group, alone=len(groups) == 1)
            if layout is None:
                self.unknown.append(group)
                continue
            self.recognised[self.owner[group.roots]] = True
            if layout.reject:
                self._reject(group.roots, layout.reject)
            elif layout.skip:
                self._skip(group, layout)
            elif layout.holds_posts:
                try:
                    posts, kept = self._posts_of(group, layout)
                except InputError as error:
                    name = self.pieces[self.owner[group.roots[0]]].name
                    raise type(error)(f"{name}: {error}") from None
                tables.append(posts)
                roots.append(group.roots[kept])
        if len(tables) < 2:
            return tables
        return [pa.concat_tables(tables).take(np.argsort(np.concatenate(roots), kind="stable"))]

    def account(self) -> list[tuple[str, int, str, str]]:
        """The rejected records of all files but the side files, which are counted."""
        for group in self.unknown:
            if isinstance(group.fields, Records):
                for row, names in enumerate(group.fields.records):
                    self._reject(group.roots[row : row + 1], f"{NO_TEXT} among {listed([*names])}")
            elif self.recognised.any() or self.pieces[0].fits is not None:
                self._reject(group.roots, f"{NO_TEXT} among {listed(group.fields.names)}")
        # Files that are read as one are too small to judge by their sentences.
        rows, unknown = [], [group.fields for group in self.unknown] * (len(self.pieces) == 1)
        for at, piece in enumerate(self.pieces):
            barren = piece.fits is None and not self.recognised[at]
            if not (barren and self.tally.pass_over(piece, self.rejects[at], unknown)):
                rows += self.tally.close(piece, self.rejects[at])
        return rows

    def _groups(self) -> list[LayoutGroup]:
        if isinstance(table := self.pieces[0].content, Table):
            return recognise(table, np.arange(table.rows), self.options)
        groups, broken = json_groups(self.texts, self.pieces[0].outer, self.options)
        for root, reason in broken.items():
            if reason == COMMENT:
                self.tally.skipped[COMMENT] += 1
            else:
                self._reject(np.array([root]), reason)
        return groups

    def _by_content(self, group: LayoutGroup, alone: bool) -> Layout | None:
        """A file that the user named holds posts if just one of its columns holds sentences."""
        piece, fields = self.pieces[0], group.fields
        if piece.fits is None:
            named = not piece.optional and "text" not in self.options.columns
            tabular = alone and min(fields.rows, len(fields.names)) > 1
            texts = resembling(fields, "text") if named and tabular else ()
        else:
            texts = tuple(
                path for (ours, path), fit in piece.fits.items() if fit and ours == "text"
            )
        for path in (path for path in texts if fields.has(path).any()):
            note = f"{path!r} was taken for the text, as the only column of sentences"
            self.tally.notes.append(f"{piece.name}: {note}")
            return plain_layout()
        return None

    def _skip(self, group: LayoutGroup, layout: Layout) -> None:
        self.tally.skipped[layout.skip] += group.fields.rows
        if layout.columns:
            draft = Choices(group, layout, ReadOptions(), False, {}).draft({})
            notices = Conformer(layout, group.fields.rows, False, self.options).typed(draft)
            self.tally.deleted += notices["deleted"].drop_null().to_pylist()
            self.tally.deleted_sources += notices["deleted_source"].drop_null().to_pylist()

    def _posts_of(self, group: LayoutGroup, layout: Layout) -> tuple[pa.Table, Bools]:
        """The group's posts, and which of its records they are."""
        piece, tally = self.pieces[self.owner[group.roots[0]]], self.tally
        tabular = not piece.container.startswith("JSON")
        choices, fits = Choices(group, layout, self.options, tabular, piece.fits), piece.fits
        if fits is None:
            fits = judge_guesses(choices, self.options) if choices.guessed else {}
            tally.fits |= {
                guess: fit and tally.fits.get(guess, True) for guess, fit in fits.items()
            }
        draft = choices.draft(fits)
        from_cells = piece.container in ("CSV", "Excel")
        conformer = Conformer(layout, group.fields.rows, from_cells, self.options)
        posts, blank = conformer.posts(draft)
        read = Table(len(posts), {name: in_one_piece(posts[name]) for name in ("id", "text")})
        group.fields.attach(AS_READ, read, np.arange(len(posts)))  # for the posts inside them
        if piece.long_posts:
            posts = with_long_posts(posts, Records(piece.long_posts), self.options)
        guessed = [name for name in ("text", "title") if name in draft.guessed]
        if piece.fits is None and guessed and "claim" not in draft.columns:
            own = posts["text"].filter(posts["repost_of"].is_null().to_numpy() & ~blank)
            refuse_wordless(own.combine_chunks(), draft.origins[guessed[0]], group.fields)
        kept = ~blank
        for row, reason in conformer.faults.items():
            if kept[row]:
                self._reject(group.roots[row : row + 1], reason)
                kept[row] = False
        tally.skipped["empty row"] += int(blank.sum())
        tally.formats[layout.name] += int(kept.sum())
        tally.notes += [f"{piece.name}: {note}" for note in conformer.notes]
        tally.names = tally.names or group.fields.names
        self._note_columns(draft, posts)
        return posts if kept.all() else posts.filter(kept), kept

    def _note_columns(self, draft: Draft, posts: pa.Table) -> None:
        columns, origins = self.tally.columns, draft.origins
        self.tally.named |= draft.named
        origins["text"] = origins.get("title", []) + origins.get("text", [])
        origins.setdefault("time", origins.get("claimed", []))
        origins.setdefault("source", origins.get("source_id", []))
        for ours in posts.column_names:
            if origins.get(ours) and not is_empty(posts[ours]):
                earlier = columns[ours].split(", ") if ours in columns else []
                columns[ours] = ", ".join(dict.fromkeys(earlier + origins[ours]))

    def _reject(self, roots: Ints, reason: str) -> None:
        table = self.pieces[0].content
        for root in roots.tolist():
            record = _row_text(table, root) if isinstance(table, Table) else self.texts[root]
            self.rejects[self.owner[root]].append(Reject(self.lines[root], reason, record))


def _row_text(table: Table, row: int) -> bytes:
    cells = {name: as_text(each[row : row + 1])[0].as_py() for name, each in table.columns.items()}
    return msgspec.json.encode(cells)
