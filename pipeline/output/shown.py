"""Back from numbers to words: the strings of chosen posts, fetched from the stored batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...data import schema
from ...data.arrays import Bools, Ints
from ...data.pseudonyms import Pseudonyms
from ...data.results import parquet_bytes
from ..claims.textwork import Scored
from ..posts.batches import PostScores, ScoredBatch, StoredBatch
from ..posts.corpus import Each
from ..posts.digest import Strings


def scored_batches(stored: Sequence[StoredBatch], scored: Scored) -> list[ScoredBatch]:
    ends = np.cumsum([batch.posts for batch in stored])
    rank = np.full(ends[-1], -1, np.int32)
    rank[scored.corpus.row] = np.arange(len(scored.corpus.row), dtype=np.int32)
    batches = []
    for batch, ranks in zip(stored, np.split(rank, ends[:-1]), strict=True):
        rows = np.flatnonzero(ranks >= 0).astype(np.int32)
        if len(rows):
            batches.append(ScoredBatch(batch, rows, ranks[rows], scored.posts.take(ranks[rows])))
    return batches


@dataclass(frozen=True)
class Shown:
    """The strings of some posts, and the handle of every source."""

    posts: pa.Table  # id, source, time, url, claim, text, link
    row: Ints  # of each post in that table; -1 for those not fetched
    handles: pa.ChunkedArray

    def of(self, posts: Ints, column: str) -> pa.ChunkedArray:
        """One column's value for each of `posts`; null for -1."""
        return self.posts[column].take(pa.array(self.row[posts], mask=posts < 0))


def fetch(batches: Sequence[ScoredBatch], scored: Scored, posts: Ints, each: Each) -> Shown:
    wanted, opens_source = np.zeros((2, len(scored.copy)), np.bool_)
    wanted[posts[posts >= 0]] = opens_source[scored.corpus.accounts["first_post"]] = True

    def pick(batch: ScoredBatch) -> tuple[pa.Table, Ints, pa.ChunkedArray, Ints]:
        strings = batch.strings()
        rows, firsts = np.flatnonzero(wanted[batch.rank]), np.flatnonzero(opens_source[batch.rank])
        table = strings.posts.take(rows)
        text = table["text"]
        table = table.drop_columns("text").append_column("text", strings.texts.take(text))
        table = table.append_column("link", strings.links.take(text))
        return (
            table,
            batch.rank[rows],
            strings.posts["source"].take(firsts),
            batch.scores.source[firsts],
        )

    tables, ranks, handles, sources = zip(*each(pick, batches), strict=True)
    row = np.full(len(wanted), -1, np.int32)
    row[np.concatenate(ranks)] = np.arange(sum(map(len, ranks)))
    by_source = np.empty(scored.corpus.sources, np.int32)
    by_source[np.concatenate(sources)] = np.arange(len(by_source))
    names = pa.concat_arrays([chunk for part in handles for chunk in part.chunks])
    return Shown(
        pa.concat_tables(tables).combine_chunks(), row, pa.chunked_array([names.take(by_source)])
    )


Part = tuple[Strings, PostScores, Bools]


def load_part(task: tuple[ScoredBatch, Bools]) -> Part:
    return task[0].strings(), task[0].scores, task[1]


def encode_part(claim_ids: pa.Array, pseudonyms: Pseudonyms | None, part: Part) -> pa.Buffer:
    """One part of `posts.parquet`."""
    strings, scores, copy = part
    columns = {name: strings.posts[name] for name in strings.posts.column_names} | vars(scores)
    columns |= {
        "source": strings.posts["source"],
        "text": strings.texts.take(strings.posts["text"]),
        "claim_id": claim_ids.take(pa.array(scores.claim, mask=scores.claim < 0)),
        "credibility": scores.credibility,
        "copy": copy,
    }
    table = pa.Table.from_pydict(columns, schema.SCORED_POSTS)
    return parquet_bytes(pseudonyms.table(table) if pseudonyms else table)
