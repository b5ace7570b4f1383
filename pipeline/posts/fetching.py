"""Back from numbers to words: the records of a few chosen posts."""

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.arrays import Ints
from ..columns import Columns, find_sorted
from ..flow import combined, each, once
from .records import column

_SHOWN = ("id", "source", "time", "text", "url")


def fetch(records: Bag, posts: Bag, ranks: Delayed) -> Delayed:
    """A table for `shown`, with the posts of these ranks."""
    return combined(each(pick_posts, records, posts, once(np.sort, ranks)))


def pick_posts(records: pa.Table, posts: pa.Table, ranks: Ints) -> pa.Table:
    """`ranks` are in ascending order."""
    rows = own = Columns(posts).rank
    if len(own):
        start, end = np.searchsorted(ranks, [own[0], own[-1] + 1])
        rows = np.unique(ranks[start:end] - own[0])
    return pa.table({"rank": own[rows]} | {n: column(records, n).take(rows) for n in _SHOWN})


def shown(fetched: pa.Table, ranks: Ints) -> pa.Table:
    """The id, source, time, text and url of each of `ranks`; nulls for -1."""
    rows = find_sorted(ranks, Columns(fetched).rank)
    return fetched.select(_SHOWN).take(pa.array(rows, mask=rows < 0))


def ranks_in(*tables: pa.Table) -> Ints:
    return np.concatenate([Columns(table).rank for table in tables])
