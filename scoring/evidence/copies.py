"""Near copies, found exactly: word sets at a Jaccard distance under 0.1 from an earlier one.

Words are numbered rarest first. Two such sets differ in under a tenth of their words, so they
share two of their first few words. Each set is filed under those pairs, and is compared in full
only with the earlier sets filed beside it. Long sets, with too many pairs, use single words.
"""

import numpy as np
from numba import njit

from ...data.arrays import Bools, Ints
from ...data.grouping import factorize, group_order
from ..text.terms import Terms

_LONG = 40


def first_near_copy(words: Terms, shared_from: int = 0) -> Ints:
    """For each set, the first earlier set that it copies, or -1. Empty sets copy nothing.

    Words numbered under `shared_from` are known to occur in one set only.
    """
    most = 2 * int(np.minimum(words.sizes, 16 + words.sizes // 10).sum())
    owner, key, tight = np.empty(most, np.int32), np.empty(most, np.int64), np.empty(most, np.bool_)
    count = _file(words.offsets, words.entries, 2 * shared_from, owner, key, tight)
    bucket, firsts = factorize(key[:count])
    order = group_order(bucket, len(firsts))
    original = np.full(len(words), len(words), np.int32)
    _compare(words.offsets, words.entries, owner[order], bucket[order], tight[order], original)
    return np.where(original < len(words), original, -1)


def parts_of(words: Terms, shared_from: int, parts: int) -> list[Ints]:
    """Overlapping groups of sets, such that a set and its near copy are together in one of them."""
    spare = (words.sizes - 1) // 10
    member = np.zeros((parts, len(words)), np.bool_)
    rows = np.flatnonzero(spare >= 0)
    for place in range(int(spare.max(initial=0)) + 1):
        rows = rows[spare[rows] >= place]
        word = words.entries[words.offsets[rows] + place] >> 1
        member[word % parts, rows] |= word >= shared_from
    return [np.flatnonzero(part) for part in member]


@njit(cache=True, nogil=True)
def _file(offsets: Ints, entries: Ints, shared: int, owner: Ints, key: Ints, tight: Bools) -> int:
    """A filing is tight if under 1 in 19 of the set's words were passed over to reach it.

    Of two near copies, at least one is tight under the first words that they share.
    """
    count = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        size = end - start
        spare = (size - 1) // 10  # how many of its words a near copy can lack
        if 0 < size < 10 and entries[start] >= shared:  # only an equal set is near enough
            whole = size
            for at in range(start, end):
                whole = (whole ^ entries[at]) * 0x2545F4914F6CDD1D
                whole ^= whole >> 29 & 0x7FFFFFFFF
            owner[count], key[count], tight[count] = row, whole, True
            count += 1
        for first in range(start, start + (spare + 1) * (size >= 10)):
            if entries[first] < shared:
                continue
            if size > _LONG:
                owner[count], key[count] = row, entries[first]
                tight[count] = 19 * (first - start) < size
                count += 1
            if 9 * size < 10 * _LONG:
                for second in range(first + 1, start + spare + 2):
                    owner[count], key[count] = row, np.int64(entries[second]) << 32 | entries[first]
                    tight[count] = 19 * (second - start - 1) < size
                    count += 1
    return count


@njit(cache=True, nogil=True)
def _compare(
    offsets: Ints, entries: Ints, owner: Ints, bucket: Ints, tight: Bools, original: Ints
) -> None:
    tight_owner = np.empty(len(owner), np.int32)
    opening, tights = 0, 0
    for filed in range(len(owner)):
        if bucket[filed] != bucket[opening]:
            opening, tights = filed, 0
        row = owner[filed]
        for earlier in range(filed - opening if tight[filed] else tights):
            other = owner[opening + earlier] if tight[filed] else tight_owner[earlier]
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
        tight_owner[tights] = row
        tights += tight[filed]
