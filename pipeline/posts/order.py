"""The order of posts, and where it is cut into slices.

The cuts are posts, chosen by the hashes of their ids. So the data alone decides them: later posts,
another clock, or other files and workers leave them where they are.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Hashes, Ints
from ...data.grouping import lookup
from ...data.identity import id_order
from .records import has, hashes, times

SAMPLED = 1024  # one post in so many may become a cut
SAMPLES_PER_SLICE = 128
_KEY = np.dtype([("time", ">u8"), ("repost", "?"), ("number", ">u8"), ("id", ">u8")])
KEY = f"S{_KEY.itemsize}"
_SIGN = np.uint64(1 << 63)


def order_columns(records: pa.Table, ids: Hashes) -> list[Array]:
    """By time, then id. Within one instant a repost follows its original, whatever their ids."""
    repost = has(records, "repost_of") | pc.starts_with(records["text"], "RT @").to_numpy()
    return [times(records), repost, id_order(records["id"]), ids]


def order_keys(records: pa.Table) -> Array:
    """Bytes that sort as the posts do."""
    time, *others = order_columns(records, hashes(records, "id"))
    keys = np.empty(len(records), _KEY)
    for name, values in zip(_KEY.names or (), [time.view(np.uint64) ^ _SIGN, *others], strict=True):
        keys[name] = values
    return keys.view(KEY)


def time_of(keys: Array) -> Ints:
    return (keys.view(_KEY)["time"] ^ _SIGN).view(np.int64)


def sample(records: pa.Table, ids: Hashes, one_in: int) -> Array:
    """The keys of the posts that may become cuts."""
    return order_keys(records.take(np.flatnonzero(ids % np.uint64(one_in) == 0)))


def cuts_among(samples: Array) -> Array:
    """The key of the first post of every slice but the first."""
    return np.unique(samples)[SAMPLES_PER_SLICE::SAMPLES_PER_SLICE]


def slice_numbers(records: pa.Table, cuts: Array) -> Ints:
    time, cut_times = times(records), time_of(cuts)
    number = np.searchsorted(cut_times, time, "right")
    tied = np.flatnonzero((number > 0) & (time == lookup(cut_times, number - 1)))
    number[tied] = np.searchsorted(cuts, order_keys(records.take(tied)), "right")
    return number
