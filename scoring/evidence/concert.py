"""Groups of accounts that post in concert.

A burst is a run of posts that say the same thing, each within a minute of the last. Any popular
claim has bursts, but not of the same people: accounts are in concert when they make up much of one
burst and then, together, much of another on a different thing.
"""

import numpy as np

from ...data.arrays import Ints
from ...data.grouping import factorize, group_order

_GAP, _LONGEST = 60, 600  # seconds within a burst, and of a burst
_ACCOUNTS = 4  # fewer are often newsrooms that break the same stories
_SHARE = 0.5  # of the smaller burst


def concert_groups(source: Ints, said: Ints, seconds: Ints, sources: int) -> Ints:
    """Each source's group, numbered from 0, or -1. Posts are in time order.

    `said` is a small code, equal for posts that take the same side on the same claim.
    """
    order = group_order(said, int(said.max(initial=0)) + 1)
    opens = np.ones(len(order), np.bool_)
    opens[1:] = (np.diff(said[order]) != 0) | (np.diff(seconds[order]) > _GAP)
    opens[1:] |= np.diff(seconds[order] // _LONGEST) != 0
    burst = np.empty(len(order), np.int64)
    burst[order] = np.cumsum(opens) - 1
    size = np.bincount(burst)

    repeats = np.bincount(source, minlength=sources) > 1
    rows = np.flatnonzero((size >= _ACCOUNTS)[burst] & repeats[source])
    rows = rows[factorize(burst[rows] << 32 | source[rows])[1]]
    rows = rows[group_order(source[rows], sources)]
    # Only an account's successive bursts are paired, which keeps the work linear.
    one, other = rows[:-1], rows[1:]
    paired = (source[one] == source[other]) & (said[one] != said[other])
    who, one, other = source[one[paired]], burst[one[paired]], burst[other[paired]]
    pair, first = factorize(np.minimum(one, other) << 32 | np.maximum(one, other))
    needed = np.maximum(_ACCOUNTS, _SHARE * np.minimum(size[one], size[other]))
    together = np.bincount(pair)[pair] >= needed
    return _joined(who[together], who[first[pair[together]]], sources)


def _joined(one: Ints, other: Ints, sources: int) -> Ints:
    group = np.full(sources, -1, np.int32)
    if len(one):
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        links = coo_array((np.ones(len(one)), (one, other)), shape=(sources, sources))
        members = np.unique(one)
        component = connected_components(links, directed=False)[1][members]
        group[members] = factorize(component.astype(np.int64))[0]
    return group
