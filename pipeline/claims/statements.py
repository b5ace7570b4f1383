"""Which post states each claim: its most typical one that plainly asserts it."""

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.arrays import Floats, Hashes, Ints
from ...data.grouping import best_in_group, factorize, factorize_pairs, positions
from ...deploy.runner import share
from ...scoring.claims.wording import fitness, unfitness
from ..cache import Memo
from ..columns import Columns, best_rows, joined, table_of, whole
from ..flow import combined, each, once
from ..posts.records import column
from ..posts.texts import Texts
from ..recall import recalled
from ..schemas import NUMBER, PORTABLE_TEXTS, WEIGHT, declare
from .assignment import Claims

_SHORTLIST = 24  # texts of a claim, in each slice, whose wording is looked at
_DECISIVE = 10  # more than all other merits together

# A row for each claim. A tracked sentence has the rank -1.
STATEMENTS = declare(
    PORTABLE_TEXTS,
    claim=NUMBER,
    rank=pa.int64(),
    fitness=WEIGHT,
    text=pa.string(),
    given_id=pa.string(),  # the post's own `claim`
)


def tracked_statements(sentences: tuple[str, ...], texts: Texts) -> pa.Table:
    count = len(sentences)
    return table_of(
        STATEMENTS,
        texts.portable(np.arange(count)),
        claim=np.arange(count, dtype=np.int32),
        rank=np.full(count, -1),
        fitness=np.full(count, np.inf),
        text=pa.array(sentences, pa.string()),
        given_id=pa.nulls(count, pa.string()),
    )


def find_statements(
    slices: tuple[Bag, ...], claims: Claims, settled: Delayed, chosen: Hashes, memo: Memo
) -> Delayed:
    """`slices` are the records, the drafted posts, the texts, the authors and the assignment.

    `settled` are statements that stand as they are. `chosen` are the texts that close reading found
    to state their claims.
    """
    proposed = each(propose_statements, *slices, share((claims, chosen)), memo=memo)
    return once(list_statements, combined(proposed, _fittest), settled)


def propose_statements(
    records: pa.Table,
    posts: pa.Table,
    texts: Texts,
    authors: pa.Table,
    assigned: pa.Table,
    known: tuple[Claims, Hashes],
    memo: Memo,
) -> pa.Table:
    claims, stating = known
    claim, founds = Columns(assigned).claim, Columns(assigned).founds
    # Each text once in each claim, by the first of its posts that was itself clustered.
    rows = np.flatnonzero(claim >= 0)
    rows = rows[factorize_pairs(claim[rows], (2 * Columns(posts).text_row + founds)[rows])[1]]
    columns, claim = Columns(posts), claim[rows]
    merit = fitness(
        texts.scores.take(columns.text_row[rows]),
        columns.similarity[rows] / np.maximum(claims.similarity[claim], 1e-6),
        columns.family_size[rows] / claims.posts[claim],
        columns.is_reply[rows],
        columns.is_repost[rows],
    )
    merit += _DECISIVE * (positions(columns.text_hash[rows], stating) >= 0)
    merit -= 2 * _DECISIVE * ~founds[rows]  # it has only followed another to its claim
    group, first = factorize(claim.astype(np.int64))
    best = best_in_group(group, merit, len(first), _SHORTLIST)
    listed = np.sort(best[best >= 0])
    contested = listed[claims.posts[claim[listed]] > 1]

    def worded(some: Ints) -> Floats:
        def judge(new: Ints) -> Floats:
            return unfitness(whole(records["text"].take(rows[some[new]])))

        return recalled(memo, judge, columns.text_hash[rows[some]], Columns(texts.table).text_hash)

    # Wording only takes from merit, so a text that is behind its claim's leader even then has lost.
    leads = best[group[contested], 0] == contested
    merit[contested[leads]] -= worded(contested[leads])
    close = contested[~leads & (merit[contested] >= merit[best[group[contested], 0]])]
    merit[close] -= worded(close)
    chosen = listed[best_in_group(group[listed], merit[listed], len(first))[:, 0]]
    rows = rows[chosen]
    return table_of(
        STATEMENTS,
        texts.portable(columns.text_row[rows]),
        claim=claim[chosen],
        rank=Columns(authors).rank[rows],
        fitness=merit[chosen],
        text=records["text"].take(rows),
        given_id=column(records, "claim").take(rows),
    )


def _fittest(proposed: pa.Table) -> pa.Table:
    return best_rows(proposed, ["claim"], Columns(proposed).fitness, 1)


def list_statements(proposed: pa.Table, settled: pa.Table) -> pa.Table:
    statements = _fittest(joined([settled, proposed]))
    return statements.take(np.argsort(Columns(statements).claim))
