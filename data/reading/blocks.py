"""Share files out among tasks, and cut each task's share into blocks."""

import contextlib
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from ..errors import InputError
from ..formats.layout import plain_layout
from .containers import identify, json_piece, pieces_of
from .decoding import DecodedBlock, decode
from .fields import Table
from .files import InputFile
from .json_records import lines_of, load
from .options import ReadOptions
from .pieces import Block, Container, Fits, Piece
from .recognition import known_columns
from .sheets import group_sizes, open_parquet, read_frame, read_parquet
from .streams import BLOCK_BYTES, MAX_RECORD_BYTES, open_content, too_long
from .times import SwappableDates, date_order

HEAD_BYTES = 1 << 18  # of a file, by which its columns are judged
_BLOCKS_PER_PART = 2
_FILES_PER_PART = 2000


@dataclass(frozen=True)
class Part:
    """What one task reads: some small files, one large file, or a stretch of one."""

    files: tuple[InputFile, ...]
    options: ReadOptions
    size: int  # as stored
    block_bytes: int = BLOCK_BYTES
    stretch: range | None = None  # bytes of JSON Lines, or row groups of Parquet
    container: Container = "other"  # with `fits`, what the head of a stretch's file showed
    fits: Fits | None = None

    @property
    def start(self) -> int:
        return self.stretch.start if self.stretch else 0

    @property
    def shared(self) -> bool:
        """Whether a worker on the same file system can read it."""
        return all(file.shared for file in self.files)


def plan(files: Sequence[InputFile], options: ReadOptions, size: int = BLOCK_BYTES) -> list[Part]:
    """Parts of a few blocks of `size` bytes, where the files can be cut. It reads only heads."""
    parts, small, total = [], list[InputFile](), 0
    for file in files:
        if file.size > size // 16:
            parts += _stretches(file, options, size) or [Part((file,), options, file.size, size)]
            continue
        small.append(file)
        total += file.size
        if total >= size or len(small) == _FILES_PER_PART:
            parts.append(Part(tuple(small), options, total, size))
            small, total = [], 0
    return parts + [Part(tuple(small), options, total, size)] * bool(small)


def _stretches(file: InputFile, options: ReadOptions, size: int) -> list[Part]:
    step = _BLOCKS_PER_PART * size
    if not file.shared or file.member is not None or file.companions:
        return []
    with open_content(file, options.encoding) as content:
        container = identify(content)[0] if content.verbatim else None
    if container == "JSON Lines" and file.size > step and b"\n" in content.head:
        stretches = [range(at, min(at + step, file.size)) for at in range(0, file.size, step)]
    elif container == "Parquet":
        with open_parquet(file.name, file.location) as parquet:
            sizes = np.array(group_sizes(parquet), np.int64)
        cuts = np.unique((np.cumsum(sizes) - sizes) // step, return_index=True)[1].tolist()
        stretches = list(itertools.starmap(range, itertools.pairwise([*cuts, len(sizes)])))
    else:
        return []
    if len(stretches) < 2:
        return []
    head = head_of(file, options)[0]
    options, fits = _ordered(head, options), _fits(head, options)
    if fits is None:  # a side file, of which only the head is read
        return []
    share = file.size // len(stretches)
    return [Part((file,), options, share, size, each, container, fits) for each in stretches]


def blocks(part: Part) -> Generator[Block, None, None]:
    """A part in bounded blocks that need no access to its files."""
    if part.stretch:
        yield from _blocks_of_stretch(part, part.stretch)
        return
    small: list[Piece] = []
    for file in part.files:
        with contextlib.closing(_pieces(file, part.options, part.block_bytes)) as pieces:
            for block in _judged(pieces, part.options):
                if block.pieces[0].fits is not None:
                    yield block
                    continue
                small += block.pieces
                if len(small) % 64 == 0 and sum(each.size for each in small) > part.block_bytes:
                    yield Block(small, part.options)
                    small = []
    if small:
        yield Block(small, part.options)


def split_frame(frame: Any, options: ReadOptions, size: int = BLOCK_BYTES) -> Iterator[Block]:
    """Cut a pandas, Polars or Arrow table into blocks of about `size` bytes."""
    return _judged(read_frame(frame, known_columns(options), size), options)


def head_of(file: InputFile, options: ReadOptions) -> tuple[Piece, bool]:
    """A file's first records, and whether it holds no more."""
    with contextlib.closing(_pieces(file, options, HEAD_BYTES)) as pieces:
        return next(pieces), next(pieces, None) is None


def _pieces(file: InputFile, options: ReadOptions, size: int) -> Generator[Piece, None, None]:
    beside = [record for other in file.companions for record in _records(other, options)]
    outer = beside[0] if beside else None
    long_posts = [record["noteTweet"] for record in beside if "noteTweet" in record]
    with open_content(file, options.encoding) as content:
        for at, piece in enumerate(pieces_of(content, known_columns(options), size)):
            piece.optional, piece.outer, piece.long_posts = file.optional, outer, long_posts
            piece.beside = 0 if at else file.passed_over
            piece.notes += content.notes
            yield piece


def _records(file: InputFile, options: ReadOptions) -> Iterator[dict[str, Any]]:
    for piece in _pieces(file, options, BLOCK_BYTES):
        if isinstance(piece.content, list):
            yield from (record for record in load(piece.content) if isinstance(record, dict))


def _judged(pieces: Iterator[Piece], options: ReadOptions) -> Iterator[Block]:
    """A file's pieces as blocks, all read as its head shows that they should be."""
    first, second = next(pieces), next(pieces, None)
    if second is None:
        yield Block([first], options)
        return
    options, fits = _ordered(first, options), _fits(_head(first), options)
    if fits is None:
        yield Block([_head(first)], options)
        return
    for piece in itertools.chain([first, second], pieces):
        options = _ordered(piece, options)
        yield Block([replace(piece, fits=fits)], options)


def _head(piece: Piece) -> Piece:
    if isinstance(piece.content, Table):
        rows = np.arange(0, len(piece.lines), len(piece.lines) // 2000 + 1)
        return replace(piece, content=piece.content.take(rows), lines=piece.lines[rows])
    sizes = np.cumsum([len(each) for each in piece.content[:2000]])
    count = int(np.searchsorted(sizes, HEAD_BYTES)) + 1
    return replace(piece, content=piece.content[:count], lines=piece.lines[:count])


def decode_head(head: Piece, options: ReadOptions) -> DecodedBlock:
    """With no filters, and no stop for dates whose order may yet show further on."""
    options = msgspec.structs.replace(options, since=None, until=None, match=(), language=())
    try:
        return decode(Block([head], options))
    except SwappableDates:
        return decode(Block([head], msgspec.structs.replace(options, date_order="day-first")))


def _fits(head: Piece, options: ReadOptions) -> Fits | None:
    """None for a side file."""
    tally = decode_head(head, options).tally
    return None if tally.passed_over else tally.fits


def _ordered(piece: Piece, options: ReadOptions) -> ReadOptions:
    """A 31st in one piece of a table settles the dates of the whole piece and of those after it."""
    if options.date_order or not isinstance(piece.content, Table):
        return options
    paths = [options.columns.get("time", "")]
    paths += [path for ours in ("time", "source_created") for path in plain_layout().choices(ours)]
    columns = (piece.content.column(path) for path in paths if path)
    orders = (date_order(column) for column in columns if column is not None)
    return msgspec.structs.replace(options, date_order=next(filter(None, orders), None))


def _blocks_of_stretch(part: Part, stretch: range) -> Iterator[Block]:
    (file,), options, fits = part.files, part.options, part.fits
    if part.container == "Parquet":
        with open_parquet(file.name, file.location) as parquet:
            known = known_columns(options)
            for piece in read_parquet(file.name, parquet, known, part.block_bytes, stretch):
                yield Block([replace(piece, fits=fits)], _ordered(piece, options))
    else:
        for start in stretch[:: part.block_bytes]:
            text = _lines_within(file, start, min(start + part.block_bytes, stretch.stop))
            records, lines, count = lines_of(text)
            piece = json_piece(file.name, part.container, records, lines, len(text))
            piece.fits, piece.beside = fits, file.passed_over * (start == 0)
            yield Block([piece], options, start, count)


def _lines_within(file: InputFile, start: int, stop: int) -> bytes:
    """The lines that start within a range of bytes."""
    with file.open() as stream:
        if start:
            stream.seek(start - 1)
            start += len(stream.readline(stop - start + 1)) - 1
        if start >= stop:
            return b""
        stream.seek(stop - 1)
        rest = len(stream.readline(MAX_RECORD_BYTES))
        if not rest:
            raise InputError(f"{file.name}: the file shrank while it was being read")
        if rest == MAX_RECORD_BYTES:
            raise too_long(file.name)
        stream.seek(start)
        return stream.read(stop - 1 + rest - start)
