"""A quick look at input files, before a run."""

import contextlib
import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Hashes
from ..errors import InputError
from ..hashing import NULL_HASH, hash_strings
from .blocks import Block, split
from .cells import is_empty
from .decoding import Batch, Tally, all_rejects, decode
from .files import InputFile
from .headers import Sheet
from .json_scan import find_records
from .options import ReadOptions
from .posts import check_options, refuse_unreadable

QUICK_BYTES = 256 << 20
SHOWN_PROBLEMS = 5


@dataclass
class Overview:
    """What the files hold, as far as they were read."""

    files: int = 0  # those that were opened
    whole: bool = True
    containers: Counter[str] = field(default_factory=Counter)  # files of each kind
    formats: Counter[str] = field(default_factory=Counter)  # posts in each format
    columns: dict[str, None] = field(default_factory=dict)  # the files' own, in order
    filled: set[str] = field(default_factory=set)  # ours that have a value somewhere
    posts: int = 0
    duplicates: int = 0
    deleted: int = 0
    sources: int = 0
    reposts: int = 0
    replies: int = 0
    rejected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    span: tuple[dt.datetime, ...] = ()  # the first and last time
    example: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    rejects: list[str] = field(default_factory=list)  # the first few
    refusals: list[str] = field(default_factory=list)  # what would stop a run


def inspect_files(
    files: Sequence[InputFile], options: ReadOptions, limit: int | None = QUICK_BYTES
) -> Overview:
    """Read about `limit` bytes in all, shared among the files, or everything if it is None."""
    check_options(options)
    overview = Overview()
    keys: list[Hashes] = [np.empty((4, 0), np.uint64)]
    batches: list[tuple[Tally, pa.Table]] = []
    used = 0
    for file in files:
        if limit and used >= limit:
            overview.whole = False
            break
        share = limit and used + (limit - used) // min(8, len(files) - overview.files)
        overview.files += 1
        try:
            with contextlib.closing(split(file, options)) as blocks:
                for block in blocks:
                    if share and used >= share and block.size:
                        overview.whole = False
                        break
                    used += block.size
                    batch = _take_in(overview, block.fetch())
                    keys.append(_keys(batch.posts))
                    batches.append((batch.tally, batch.rejects[:SHOWN_PROBLEMS]))
        except InputError as error:
            overview.refusals.append(str(error))
    deleted = [each for tally, _ in batches for each in tally.deleted]
    _count(overview, np.concatenate(keys, axis=1), hash_strings(deleted))
    overview.rejects = [
        "{file}, line {line}: {reason}".format(**reject)
        for reject in all_rejects(batches)[:SHOWN_PROBLEMS].to_pylist()
    ]
    return overview


def _take_in(overview: Overview, block: Block) -> Batch:
    batch = decode(block)
    posts = batch.posts
    if block.index == 0:
        overview.containers[block.container] += 1
        overview.columns |= dict.fromkeys(_own_columns(block))
        refuse_unreadable(batch)
    overview.formats += batch.tally.formats
    overview.skipped += batch.skipped
    overview.rejected += len(batch.rejects)
    overview.notes += [note for note in batch.notes if note not in overview.notes[-5:]]
    overview.filled |= {name for name in posts.column_names if not is_empty(posts[name])}
    if not is_empty(posts["time"]):
        times = [*overview.span, *pc.min_max(posts["time"]).as_py().values()]
        overview.span = min(times), max(times)
    if overview.example is None and len(posts):
        overview.example = posts[:1].to_pylist()[0]
    return batch


def _own_columns(block: Block) -> list[str]:
    if isinstance(block.content, bytes):
        records = find_records(block.content, block.container != "JSON")
        return records.names(0) if len(records.spans) else []
    return (
        list(filter(None, block.content.header.names)) if isinstance(block.content, Sheet) else []
    )


def _keys(posts: pa.Table) -> Hashes:
    account = pc.coalesce(posts["source_id"], posts["source"])
    columns = posts["id"], account, posts["repost_of"], posts["reply_to"]
    return np.stack([hash_strings(column) for column in columns])


def _count(overview: Overview, keys: Hashes, deleted: Hashes) -> None:
    distinct = keys[:, np.unique(keys[0], return_index=True)[1]]
    _, accounts, originals, parents = distinct[:, ~np.isin(distinct[0], deleted)]
    overview.posts = len(accounts)
    overview.duplicates = keys.shape[1] - distinct.shape[1]
    overview.deleted = distinct.shape[1] - overview.posts
    overview.sources = len(np.unique(accounts[accounts != NULL_HASH]))
    overview.reposts = int((originals != NULL_HASH).sum())
    overview.replies = int((parents != NULL_HASH).sum())
