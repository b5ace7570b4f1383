"""Pieces of input that can be sent to a worker, and how files are cut into them."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ..errors import InputError
from ..formats import plain
from .containers import Container, identify, json_chunks, table_pieces
from .fields import key
from .files import InputFile
from .headers import Header, Sheet, Wanted, spellings
from .options import ReadOptions
from .recognition import table_format, wanted_columns
from .sheets import open_parquet, parquet_header, read_frame, read_row_groups, row_bytes
from .streams import BLOCK_BYTES, HEAD_BYTES, MAX_RECORD_BYTES, open_content, too_long
from .times import date_order

ONLY_IDS = "holds a list of ids, not posts; fetch the posts first, as with `twarc2 hydrate`"


@dataclass(frozen=True)
class Block:
    """Part of one file. Its `content` is JSON text, rows of a table, or where to find either."""

    name: str
    index: int  # its place among the file's blocks
    size: int  # in bytes
    container: Container
    content: "bytes | Sheet | _Lines | _RowGroups"
    options: ReadOptions
    notes: tuple[str, ...] = ()

    def fetch(self) -> "Block":
        """The same block, needing no more access to files."""
        if isinstance(self.content, bytes | Sheet):
            return self
        return replace(self, content=self.content.read())


@dataclass(frozen=True)
class _Lines:
    """The lines that start within a range of bytes."""

    file: InputFile
    start: int
    stop: int

    def read(self) -> bytes:
        with self.file.open() as stream:
            start, stop = self.start, self.stop
            if start:
                stream.seek(start - 1)
                start += len(stream.readline(stop - start + 1)) - 1
            if start >= stop:
                return b""
            stream.seek(stop - 1)
            stop += len(stream.readline(MAX_RECORD_BYTES)) - 1
            if stop < self.stop:
                raise InputError(f"{self.file.name}: the file shrank while it was being read")
            if stop - self.stop + 1 >= MAX_RECORD_BYTES:
                raise too_long(self.file.name)
            stream.seek(start)
            return stream.read(stop - start)


@dataclass(frozen=True)
class _RowGroups:
    file: InputFile
    groups: range
    wanted: Wanted

    def read(self) -> Sheet:
        with open_parquet(self.file.name, self.file.location) as parquet:
            return read_row_groups(self.file.name, parquet, self.wanted, self.groups)


def split(
    file: InputFile, options: ReadOptions, size: int = BLOCK_BYTES
) -> Generator[Block, None, None]:
    """Cut a file into blocks of about `size` bytes, reading only as far as they are asked for."""
    with open_content(file, options.encoding) as content:
        container = identify(content)
        direct = file.shared and content.verbatim and file.size > min(size, HEAD_BYTES)
        if container == "empty":
            yield Block(
                file.name, 0, 0, container, b"", options, (*content.notes, "the file is empty")
            )
        elif container == "JSON Lines" and direct:
            for index, start in enumerate(range(0, file.size, size)):
                lines = _Lines(file, start, min(start + size, file.size))
                yield Block(file.name, index, lines.stop - start, container, lines, options)
        elif container in ("JSON", "JSON Lines"):
            chunks = json_chunks(content, container == "JSON Lines", size)
            for index, (text, last) in enumerate(chunks):
                notes = tuple(content.notes) if last else ()
                yield Block(file.name, index, len(text), container, text, options, notes)
        elif container == "Parquet" and direct and (blocks := _row_groups(file, options, size)):
            yield from blocks
        else:
            wanted = wanted_columns(options.columns)
            yield from _filled(table_pieces(content, container, wanted, size), container, options)


def split_frame(frame: Any, options: ReadOptions, size: int = BLOCK_BYTES) -> Iterator[Block]:
    """Cut a pandas, Polars or Arrow table into blocks of about `size` bytes."""
    return _filled(read_frame(frame, wanted_columns(options.columns), size), "data frame", options)


def _filled(sheets: Iterator[Sheet], container: Container, options: ReadOptions) -> Iterator[Block]:
    names = spellings(plain.ALIASES, options.columns)
    wanted = wanted_columns(options.columns)
    for index, sheet in enumerate(sheets):
        _require_text(sheet.name, sheet.header, wanted)
        if options.date_order is None:
            # A 31st in one block settles the dates of the whole block and of those after it.
            for name in [*names["time"], *names["source_created"]]:
                if name in sheet.fields and (order := date_order(sheet.fields.columns[key(name)])):
                    options = msgspec.structs.replace(options, date_order=order)
                    break
        yield Block(sheet.name, index, sheet.size, container, sheet, options, tuple(sheet.notes))


def _require_text(name: str, header: Header, wanted: Wanted) -> None:
    if table_format(header.keys):
        return wanted.refuse_twins(name, header)
    if len(header.names) == 1 and wanted.lacking(header):
        only = key(header.names[0])
        if only.isdigit() or only in map(key, ("id", *plain.ALIASES["id"])):
            raise InputError(f"{name}: {ONLY_IDS}")
    return wanted.require(name, header)


def _row_groups(file: InputFile, options: ReadOptions, size: int) -> list[Block]:
    """Runs of row groups; none if a group is so large that it has to be streamed."""
    wanted = wanted_columns(options.columns)
    with open_parquet(file.name, file.location) as parquet:
        _require_text(file.name, parquet_header(parquet, wanted), wanted)
        groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
        sizes = [group.num_rows * row_bytes(group) for group in groups]
    if not sizes or max(sizes) > 3 * size:
        return []
    blocks: list[Block] = []
    first = total = 0
    for after, each in enumerate(sizes, 1):
        total += each
        if total >= size or after == len(sizes):
            run = _RowGroups(file, range(first, after), wanted)
            blocks.append(Block(file.name, len(blocks), total, "Parquet", run, options))
            first, total = after, 0
    return blocks
