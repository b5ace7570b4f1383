"""Reuse row by row, for work on a slice of which later posts change only which rows are wanted."""

from collections.abc import Callable

import numpy as np

from ..data.arrays import Array, Hashes, Ints
from ..data.grouping import positions
from .cache import Memo

_MOST_ROWS = 2**18  # in one entry; the oldest make way


def recalled(memo: Memo, compute: Callable[[Ints], Array], keys: Hashes, scope: Array) -> Array:
    """`compute(rows)` for all the rows of `keys`, though it is given only those with new keys.

    A row's key must decide its value. Calls with the same `scope` share what they have learned.
    """
    if not memo.cache or not len(keys):
        return compute(np.arange(len(keys)))
    name = memo.key(scope)
    known, values = memo.cache.get(name) or (keys[:0], keys[:0])
    row = positions(keys, known)
    if len(new := np.flatnonzero(row < 0)):
        row[new] = len(known) + np.arange(len(new))
        values = np.append(values, compute(new)) if len(known) else compute(new)
        memo.cache.put(name, (np.append(known, keys[new])[-_MOST_ROWS:], values[-_MOST_ROWS:]))
    return values[row]
