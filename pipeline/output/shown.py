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


def scored_batches(stored: Sequence[StoredBatch], scored: Scored, each: Each) -> list[ScoredBatch]:
    ends = np.cumsum([batch.posts for batch in stored])
    rank = np.full(ends[-1], -1, np.int32)
    rank[scored.corpus.row] = np.arange(len(scored.corpus.row), dtype=np.int32)

    def joined(index: int) -> ScoredBatch:
        ranks = rank[ends[index] - stored[index].posts : ends[index]]
        rows = np.flatnonzero(ranks >= 0).astype(np.int32)
        return ScoredBatch(stored[index], rows, ranks[rows], scored.posts.take(ranks[rows]))

    return [batch for batch in each(joined, range(len(stored))) if len(batch.rows)]


@dataclass(frozen=True)
class Shown:
    """The strings of some posts."""

    posts: pa.Table  # id, source, time, url, claim, text, link
    row: Ints  # of each post in that table; -1 for those not fetched

    def of(self, posts: Ints, column: str) -> pa.ChunkedArray:
        """One column's value for each of `posts`; null for -1."""
        return self.posts[column].take(pa.array(self.row[posts], mask=posts < 0))


def fetch(
    batches: Sequence[ScoredBatch], scored: Scored, posts: Ints, each: Each, only: str | None = None
) -> Shown:
    """All that is shown of `posts`, or `only` one of their own columns."""
    wanted = np.zeros(len(scored.copy), np.bool_)
    wanted[posts[posts >= 0]] = True

    def pick(batch: ScoredBatch) -> tuple[pa.Table, Ints]:
        strings, places = batch.stored.strings(), np.flatnonzero(wanted[batch.rank])
        table = (strings.posts.select([only]) if only else strings.posts).take(batch.rows[places])
        if not only:
            text = table["text"]
            table = table.drop_columns("text").append_column("text", strings.texts.take(text))
            table = table.append_column("link", strings.links.take(text))
        return table, batch.rank[places]

    tables, ranks = zip(*each(pick, batches), strict=True)
    row = np.full(len(wanted), -1, np.int32)
    row[np.concatenate(ranks)] = np.arange(sum(map(len, ranks)), dtype=np.int32)
    return Shown(pa.concat_tables(tables).combine_chunks(), row)


def handles(
    batches: Sequence[ScoredBatch], scored: Scored, sources: Ints | slice, each: Each
) -> pa.ChunkedArray:
    """What each of `sources` was called in its first post."""
    posts = scored.corpus.accounts["first_post"][sources]
    return fetch(batches, scored, posts, each, "source").of(posts, "source")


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
