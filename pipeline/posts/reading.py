"""The first stage: files to stored batches. A file that was read before is not read again."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from ...data.reading.files import InputFile
from ...data.reading.options import ReadOptions
from ...data.reading.posts import Block, Tally, decode_all, split, split_frame
from ...deploy.runner import Runner
from ...scoring.classifiers.text_models import TextModels
from ..cache import Cache, key_of
from .batches import StoredBatch
from .digest import Digest, digest

T = TypeVar("T")
_SMALL = 2**20  # files under this many bytes share batches
_BATCH = 12 * 2**20


@dataclass
class Read:
    """What came of reading one large file, or several small ones."""

    key: str
    members: list[str]  # the files' keys
    files: list[dict[str, Any]] = field(default_factory=list)  # as run.json lists them
    batches: list[StoredBatch] = field(default_factory=list)
    accounts: list[tuple[Tally, pa.Table]] = field(default_factory=list)  # and rejects, by block


@dataclass(frozen=True)
class Reader:
    options: ReadOptions
    models: TextModels
    paper: bool
    cache: Cache
    runner: Runner
    threads: Executor

    def files(self, files: Sequence[InputFile]) -> list[Read]:
        unread = {self._key(file.stamp, file.name): file for file in files}
        reads = []
        for key in list(unread):
            # A group's first file points to the group, which serves only if all its files are here.
            group = self.cache.get(key) if key in unread else None
            read = self.cache.get(group) if group else None
            if read and unread.keys() >= set(read.members):
                reads.append(read)
                for member in read.members:
                    del unread[member]
        groups = [Read(key_of(members), members) for members in _groups(unread)]
        described = self.threads.map(_described, unread.values())
        self._fill([(read, self._blocks(read, unread)) for read in groups])
        by_key = dict(zip(unread, described, strict=True))
        for read in groups:
            read.files = [by_key[member] for member in read.members]
            self.cache.put(read.key, read)
            self.cache.put(read.members[0], read.key)
        return reads + groups

    def frame(self, frame: Any) -> Read:
        read = Read(self._key(None, ""), [])
        self._fill([(read, split_frame(frame, self.options))])
        return read

    def _key(self, stamp: str | None, name: str) -> str:
        content = stamp or os.urandom(16).hex()
        return key_of("read", content, name, self.options, self.models.fingerprint, self.paper)

    def _blocks(self, read: Read, files: dict[str, InputFile]) -> Iterator[Block]:
        for member in read.members:
            yield from split(files[member], self.options)

    def _fill(self, reads: list[tuple[Read, Iterable[Block]]]) -> None:
        by_key = {read.key: read for read, _ in reads}
        tasks = (
            (self.cache.entry(read.key) / str(number), blocks)
            for read, stream in reads
            for number, blocks in enumerate(_packed(stream, lambda block: block.size))
        )
        work = partial(_digest, self.models, self.paper)
        for batch, accounts in self.runner.map("read", tasks, work, load=_fetch, store=_store):
            by_key[batch.path.parent.name].batches.append(batch)
            by_key[batch.path.parent.name].accounts.extend(accounts)


def _described(file: InputFile) -> dict[str, Any]:
    return {"name": file.name, "bytes": file.size, "sha256": file.sha256()}


def _groups(files: dict[str, InputFile]) -> Iterator[list[str]]:
    """The keys of each large file alone, and of small ones by the batch."""
    yield from ([key] for key, file in files.items() if file.size >= _SMALL)
    small = (key for key, file in files.items() if file.size < _SMALL)
    yield from _packed(small, lambda key: files[key].size)


def _packed(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    pack, size = [], 0
    for item in items:
        pack.append(item)
        size += size_of(item)
        if size >= _BATCH:
            yield pack
            pack, size = [], 0
    if pack:
        yield pack


Accounts = list[tuple[Tally, pa.Table]]


def _fetch(task: tuple[Path, list[Block]]) -> tuple[Path, list[Block]]:
    return task[0], [block.fetch() for block in task[1]]


def _digest(
    models: TextModels, paper: bool, task: tuple[Path, list[Block]]
) -> tuple[Path, Digest, Accounts]:
    batches = decode_all(task[1])
    posts = pa.concat_tables(batch.posts for batch in batches).combine_chunks()
    return task[0], digest(posts, models, paper), [(b.tally, b.rejects) for b in batches]


def _store(result: tuple[Path, Digest, Accounts]) -> tuple[StoredBatch, Accounts]:
    path, digested, accounts = result
    return StoredBatch.store(path, digested), accounts
