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
from ..hashing import NULL_HASH, hash_strings, mix
from .accounting import BlockCounts, all_rejects
from .blocks import blocks, plan
from .cells import is_empty
from .decoding import DecodedBlock, decode
from .files import InputFile
from .options import ReadOptions
from .pieces import Block
from .posts import check, check_options

QUICK_BYTES = 256 << 20
SHOWN_PROBLEMS = 5


@dataclass
class Overview:
    """What the files hold, as far as they were read."""

    whole: bool = True
    containers: dict[str, str] = field(default_factory=dict)  # the kind of each file
    formats: Counter[str] = field(default_factory=Counter)  # posts in each format
    names: dict[str, None] = field(default_factory=dict)  # the files' own columns, in order
    columns: dict[str, str] = field(default_factory=dict)  # ours -> the files' that gave it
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
    try:
        check(files, options)
    except InputError as error:
        overview.refusals.append(str(error))
    keys: list[Hashes] = [np.empty((5, 0), np.uint64)]
    batches: list[tuple[BlockCounts, pa.Table]] = []
    parts, used = plan(files, options), 0
    for at, part in enumerate(parts):
        if limit and used >= limit:
            overview.whole = False
            break
        share = limit and used + (limit - used) // min(8, len(parts) - at)
        try:
            with contextlib.closing(blocks(part)) as stream:
                for block in stream:
                    if share and used >= share and block.size:
                        overview.whole = False
                        break
                    used += block.size
                    batch = _take_in(overview, block)
                    keys.append(_keys(batch.posts))
                    batches.append((batch.tally, batch.rejects[:SHOWN_PROBLEMS]))
        except InputError as error:
            overview.refusals += [str(error)] * (str(error) not in overview.refusals)
    deleted = [each for tally, _ in batches for each in tally.deleted]
    _count(overview, np.concatenate(keys, axis=1), hash_strings(deleted))
    overview.rejects = [
        "{file}, line {line}: {reason}".format(**reject)
        for reject in all_rejects(batches)[:SHOWN_PROBLEMS].to_pylist()
    ]
    return overview


def _take_in(overview: Overview, block: Block) -> DecodedBlock:
    batch = decode(block)
    posts, tally = batch.posts, batch.tally
    read = [piece for piece in block.pieces if piece.name not in tally.passed_over]
    overview.containers |= {piece.name: piece.container for piece in read}
    overview.names |= dict.fromkeys(filter(None, tally.names))
    overview.columns = tally.columns | overview.columns
    overview.formats += tally.formats
    overview.skipped += tally.skipped
    overview.rejected += len(batch.rejects)
    overview.notes += [note for note in tally.notes if note not in overview.notes[-5:]]
    overview.filled |= {name for name in posts.column_names if not is_empty(posts[name])}
    if not is_empty(posts["time"]):
        times = [*overview.span, *pc.min_max(posts["time"]).as_py().values()]
        overview.span = min(times), max(times)
    if overview.example is None and len(posts):
        overview.example = posts[:1].to_pylist()[0]
    return batch


def _keys(posts: pa.Table) -> Hashes:
    account = pc.coalesce(posts["source_id"], posts["source"])
    retweets = pc.if_else(pc.starts_with(posts["text"], "RT @"), posts["id"], posts["repost_of"])
    moment = pc.coalesce(posts["time"].cast(pa.int64()).cast(pa.string()), posts["text"])
    columns = posts["id"], account, retweets, posts["reply_to"], moment
    return np.stack([hash_strings(column) for column in columns])


def _count(overview: Overview, keys: Hashes, deleted: Hashes) -> None:
    same = mix(mix(keys[0], keys[1]), keys[4])  # two posts may have one id
    distinct = keys[:, np.unique(same, return_index=True)[1]]
    _, accounts, originals, parents, _ = distinct[:, ~np.isin(distinct[0], deleted)]
    overview.posts = len(accounts)
    overview.duplicates = keys.shape[1] - distinct.shape[1]
    overview.deleted = distinct.shape[1] - overview.posts
    overview.sources = len(np.unique(accounts[accounts != NULL_HASH]))
    overview.reposts = int((originals != NULL_HASH).sum())
    overview.replies = int((parents != NULL_HASH).sum())
