"""Near copies, found exactly: word sets at a Jaccard distance under 0.1 from an earlier one.

Words are numbered rarest first. Two such sets differ in under a tenth of their words, so they
share two of their first few words. Each set is filed under those pairs, and is compared in full
only with the earlier sets filed beside it. Long sets, with too many pairs, use single words.
"""

import numpy as np
from numba import njit

from ..data.arrays import Ints
from ..data.grouping import factorize, group_order
from .terms import Terms

_LONG = 40


def first_near_copy(words: Terms, shared_from: int = 0) -> Ints:
    """For each set, the first earlier set that it copies, or -1. Empty sets copy nothing.

    Words numbered under `shared_from` are known to occur in one set only.
    """
    owner, signature = signatures(words, shared_from)
    return first_match(words, owner, signature)


def signatures(words: Terms, shared_from: int) -> tuple[Ints, Ints]:
    """Sets in order, each with the keys that it is filed under."""
    most = int(np.minimum(words.sizes, 16 + words.sizes // 10).sum()) * 2
    owner, signature = np.empty(most, np.int32), np.empty(most, np.int64)
    count = _sign(words.offsets, words.entries, 2 * shared_from, owner, signature)
    return owner[:count], signature[:count]


def first_match(words: Terms, owner: Ints, signature: Ints) -> Ints:
    bucket, firsts = factorize(signature)
    order = group_order(bucket, len(firsts))
    original = np.full(len(words), len(words), np.int32)
    _compare(words.offsets, words.entries, owner[order], bucket[order], original)
    return np.where(original < len(words), original, -1)


@njit(cache=True, nogil=True)
def _sign(offsets: Ints, entries: Ints, shared_from: int, owner: Ints, signature: Ints) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        size = end - start
        spare = (size - 1) // 10  # how many of its words a near copy can lack
        if size and not spare:
            # Up to nine words only an equal set is near enough. Ten can also lie within eleven.
            key = size
            for at in range(start, end):
                key = (key ^ entries[at]) * 0x2545F4914F6CDD1D
                key ^= key >> 29 & 0x7FFFFFFFF
            owner[count], signature[count] = row, key
            count += entries[start] >= shared_from
        for first in range(start, start + (spare + 1) * (size >= 10)):
            if entries[first] < shared_from:
                continue
            if size > _LONG:
                owner[count], signature[count] = row, entries[first]
                count += 1
            if 9 * size < 10 * _LONG:
                for second in range(first + 1, start + spare + 2):
                    owner[count] = row
                    signature[count] = np.int64(entries[second]) << 32 | entries[first]
                    count += 1
    return count


@njit(cache=True, nogil=True)
def _compare(offsets: Ints, entries: Ints, owner: Ints, bucket: Ints, original: Ints) -> None:
    opening = 0
    for filed in range(len(owner)):
        if bucket[filed] != bucket[opening]:
            opening = filed
        row = owner[filed]
        for earlier in range(opening, filed):
            other = owner[earlier]
            if other >= min(row, original[row]):
                break
            a, a_end, b, b_end = offsets[row], offsets[row + 1], offsets[other], offsets[other + 1]
            # Distance under 0.1 means that fewer than 1 in 19 of all their words are unshared.
            allowed = (a_end - a + b_end - b - 1) // 19
            while a < a_end and b < b_end and allowed >= 0:
                left, right = entries[a], entries[b]
                allowed -= left != right
                a += left <= right
                b += right <= left
            if allowed >= a_end - a + b_end - b:
                original[row] = other
