"""How many posts of each kind every claim has."""

from functools import partial

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.arrays import Bools
from ...data.grouping import factorize, lookup, positions
from ..columns import Columns, summed, table_of
from ..flow import combined, each, once
from ..schemas import declare

_KINDS = (
    *("posts", "posts_for", "posts_against", "questions"),
    *("copies", "reposts", "direct_replies", "foreign"),
)
# A row for each claim, and a last one for the posts on none.
TALLIES = declare(claim=pa.int64(), **dict.fromkeys(_KINDS, pa.int64()))
_add = partial(summed, keys=["claim"], totals=_KINDS)


def tally_claims(scored: Bag, posts: Bag, claims: int) -> Delayed:
    return once(list_tallies, combined(each(tally_slice, scored, posts), _add), claims=claims)


def tally_slice(scored: pa.Table, posts: pa.Table) -> pa.Table:
    columns, own = Columns(scored), Columns(posts)
    # A denial that answers another reply may be a mere argument, so it counts as a question does.
    objects = columns.is_aside & (columns.attitude < -0.5)
    asks = (columns.asks > 0.5) & (columns.attitude >= 0)
    left_out = columns.is_aside | columns.fixed | columns.ignored | columns.copy
    kinds: dict[str, Bools | slice] = {
        "posts": slice(None),
        "posts_for": columns.attitude > 0,
        "posts_against": columns.attitude < 0,
        "questions": (asks | objects) & ~(columns.ignored | columns.copy),
        "copies": columns.copy,
        "reposts": own.is_repost,
        "direct_replies": columns.is_reply & ~left_out,
        "foreign": own.foreign > 0,  # with any sign of another language
    }
    claim = columns.claim.astype(np.int64)
    code, first = factorize(claim)
    counts = {name: np.bincount(code[rows], minlength=len(first)) for name, rows in kinds.items()}
    return table_of(TALLIES, claim=claim[first], **counts)


def list_tallies(tallies: pa.Table, claims: int) -> pa.Table:
    claim, counted = np.append(np.arange(claims), -1), Columns(tallies)
    row = positions(claim, counted.claim)
    counts = {name: lookup(getattr(counted, name), row, 0) for name in _KINDS}
    return table_of(TALLIES, claim=claim, **counts)
