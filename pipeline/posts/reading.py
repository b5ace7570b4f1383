"""The first stage: files to batches in the cache. A file that was read before is not read again."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ...data.arrays import Array, Hashes
from ...data.hashing import hash_strings
from ...data.reading.accounting import BlockCounts
from ...data.reading.blocks import Part, plan, split_frame
from ...data.reading.decoding import DecodedBlock, decode
from ...data.reading.files import InputFile
from ...data.reading.options import ReadOptions
from ...data.reading.posts import read
from ...data.reading.streams import MAX_RECORD_BYTES
from ...deploy.runner import Runner, call_later
from ..cache import Cache, Memo, key_of
from ..columns import joined
from . import order
from .records import hashes, times, without_empty_columns

_BATCH_POSTS = 50_000  # smaller batches are stored together
_SMALL_PART, _MOST_SMALL_PARTS = 2**20, 16
_READ, _LISTED = ".read", ".listed"


@dataclass(frozen=True)
class StoredBatch:
    key: str
    posts: int
    size: int  # in bytes
    times: tuple[int, int]  # the least and the greatest
    sample: Array  # of the posts' keys, from which the cuts are chosen
    columns: tuple[str, ...]


@dataclass
class Read:
    """What came of reading one part of the input."""

    key: str
    locations: set[str] = field(default_factory=set)
    files: list[dict[str, Any]] = field(default_factory=list)  # as run.json lists them
    batches: list[StoredBatch] = field(default_factory=list)
    # Each block's counts, and its rejects.
    tallies: list[tuple[BlockCounts, pa.Table]] = field(default_factory=list)
    deleted: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    complementary: bool = False
    lasting: bool = True  # whether a later run could find it again


def read_files(
    files: Sequence[InputFile], options: ReadOptions, cache: Cache, runner: Runner
) -> list[Read]:
    parts = _parts(files, options, cache)
    keys = [
        cache.owner
        + (_read_key(part, order.SAMPLED) if _is_stamped(part) else os.urandom(16).hex())
        for part in parts
    ]
    work = partial(read_part, cache, order.SAMPLED)
    tasks = [call_later("read", work, *pair) for pair in zip(keys, parts, strict=True)]
    # Only this process may hold what opens an address or a pipe.
    on_workers = runner.shared_filesystem and all(part.shared for part in parts)
    return (runner.compute if on_workers else runner.compute_here)("read", tasks)


def read_frame(frame: Any, options: ReadOptions, cache: Cache, runner: Runner) -> list[Read]:
    def read_block(block: Any) -> Read:
        return _stored(os.urandom(16).hex(), [decode(block)], cache, order.SAMPLED)

    tasks = [call_later("read", read_block, block) for block in split_frame(frame, options)]
    reads: list[Read] = runner.compute_here("read", tasks)
    for each in reads:
        each.lasting = False
    return reads


def read_part(cache: Cache, sampled: int, key: str, part: Part) -> Read:
    listing = key + _LISTED
    if (stretch := part.stretch) and part.container == "JSON Lines":
        unchanged = Memo(cache if _is_stamped(part) else None, key)
        key = cache.owner + unchanged(lambda: _read_key(_by_content(part, stretch), sampled))
    done: Read | None = cache.get(key + _READ)
    if not done or any(cache.get(batch.key) is None for batch in done.batches):
        done = _stored(key, read(part), cache, sampled)
        done.locations, done.lasting = {file.location for file in part.files}, _is_stamped(part)
        cache.put(key + _READ, done)
    if not part.start:
        known = cache.get(listing)
        done.files = known or _listed(part.files)
        if done.lasting and not known:
            cache.put(listing, done.files)
    return done


def _read_key(part: Part, sampled: int) -> str:
    fits = sorted((part.fits or {}).items())  # its keys are pairs, which JSON cannot hold
    return key_of("read", replace(part, fits=None), fits, sampled)


def _by_content(part: Part, stretch: range) -> Part:
    """A stretch stamped by its own lines, which stay as they are while their file grows."""
    (file,) = part.files
    with file.open() as stream:
        stream.seek(start := max(stretch.start - 1, 0))
        checksum = zlib.crc32(stream.read(stretch.stop - 1 - start))
        checksum = zlib.crc32(stream.readline(MAX_RECORD_BYTES), checksum)
    return replace(part, files=(replace(file, size=0, stamp=str(checksum)),), size=0)


def _listed(files: Iterable[InputFile]) -> list[dict[str, Any]]:
    return [{"name": file.name, "bytes": file.size, "sha256": file.sha256()} for file in files]


def forget(reads: Iterable[Read], cache: Cache) -> None:
    """Remove these from the cache, with whatever else was once read from the same files."""
    reads = list(reads)
    if locations := {location for each in reads for location in each.locations}:
        cached = (cache.get(path.name) for path in cache.folder.glob(f"*{_READ}"))
        reads += [each for each in cached if each and each.locations & locations]
    for each in reads:
        for key in (each.key + _READ, *(batch.key for batch in each.batches)):
            cache.discard(key)


def _is_stamped(part: Part) -> bool:
    return all(file.stamp for file in part.files)


def _parts(files: Sequence[InputFile], options: ReadOptions, cache: Cache) -> list[Part]:
    """Small files that shared a part in an earlier run do so again, if they are all still here."""
    place = {file: at for at, file in enumerate(files)}
    unplanned, parts = dict.fromkeys(files), []
    for file in files:
        part = cache.get(cache.owner + key_of("part", file, options)) if file in unplanned else None
        if part and all(member in unplanned for member in part.files):
            parts.append(part)
            for member in part.files:
                del unplanned[member]
    # A file added before each of many runs would otherwise be a task of its own for good.
    if len(small := [part for part in parts if part.size < _SMALL_PART]) >= _MOST_SMALL_PARTS:
        unplanned = dict.fromkeys(file for part in small for file in part.files) | unplanned
        parts = [part for part in parts if part.size >= _SMALL_PART]
    for part in (new := plan(sorted(unplanned, key=place.__getitem__), options)):
        if _is_stamped(part) and (len(part.files) > 1 or part.size < _SMALL_PART) and part.shared:
            cache.put(cache.owner + key_of("part", part.files[0], options), part)
    return parts + new


def _stored(key: str, batches: Iterable[DecodedBlock], cache: Cache, sampled: int) -> Read:
    done, deleted = Read(key), []

    def tables() -> Iterator[pa.Table]:
        for batch in batches:
            deleted.append(hash_strings(batch.tally.deleted))
            batch.tally.deleted.clear()
            done.tallies.append((batch.tally, batch.rejects))
            yield batch.posts

    for number, posts in enumerate(_packed(tables())):
        cache.put(name := f"{key}-{number}", posts)
        time, sample = times(posts), order.sample(posts, hashes(posts, "id"), sampled)
        span = int(time.min()), int(time.max())
        columns = tuple(posts.column_names)
        done.batches.append(StoredBatch(name, len(posts), posts.nbytes, span, sample, columns))
    done.deleted = np.concatenate([done.deleted, *deleted])
    return done


def _packed(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    pack: list[pa.Table] = []
    for table in tables:
        pack.append(table)
        if sum(map(len, pack)) >= _BATCH_POSTS:
            yield without_empty_columns(joined(pack))
            pack = []
    if sum(map(len, pack)):
        yield without_empty_columns(joined(pack))
