"""Near copies, found exactly: word sets at a Jaccard distance under 0.1 from an earlier one.

Words are numbered rarest first. Two such sets differ in under a tenth of their words, so they
share two of their first few words. Each distinct set is filed under those pairs, and is compared
only with the earlier sets filed beside it. Long sets, with too many pairs, use single words.
"""

import numpy as np
from numba import njit

from ...data.arrays import Bools, Ints
from ...data.grouping import factorize, group_order
from ..text.terms import Terms

_LONG = 40
_ODD = 0x2545F4914F6CDD1D


def first_near_copy(words: Terms, shared_from: int = 0, part: int = 0, parts: int = 1) -> Ints:
    """For each set, the first earlier set that it copies, or -1. Empty sets copy nothing.

    Words numbered under `shared_from` are known to occur in one set only. Given one of `parts_of`
    the sets, it finds the copies that are that part's to find.
    """
    whole, sketch, sizes = *np.zeros((2, len(words)), np.int64), words.sizes
    _summarize(words.offsets, words.entries, whole, sketch)
    equal, distinct = factorize(whole)
    rows = distinct[sizes[distinct] >= 10]  # under ten words, only an equal set is near enough

    most = 2 * int(np.minimum(sizes[rows], 16 + sizes[rows] // 10).sum())
    owner, key, tight = np.empty(most, np.int32), np.empty(most, np.int64), np.empty(most, np.bool_)
    count = _file(words.offsets, words.entries, rows, shared_from, part, parts, owner, key, tight)
    bucket, firsts = factorize(key[:count])
    order = group_order(bucket, len(firsts))
    owner, itself = owner[order], np.arange(len(words), dtype=np.int32)
    filed = owner, bucket[order], tight[order], sketch[owner]
    _compare(words.offsets, words.entries, *filed, original := itself.copy())
    original = original[distinct[equal]]
    return np.where((original < itself) & (sizes > 0), original, -1)


def parts_of(words: Terms, shared_from: int, parts: int) -> list[Ints]:
    """Overlapping groups of sets, such that a set and its near copy are together in one of them."""
    spare = (words.sizes - 1) // 10
    member = np.zeros((parts, len(words)), np.bool_)
    rows = np.flatnonzero(spare >= 0)
    for place in range(int(spare.max(initial=0)) + 1):
        rows = rows[spare[rows] >= place]
        word = words.entries[words.offsets[rows] + place] >> 1
        member[word % parts, rows] |= word >= shared_from
    return [np.flatnonzero(part).astype(np.int32) for part in member]


@njit(cache=True, nogil=True)
def _summarize(offsets: Ints, entries: Ints, whole: Ints, sketch: Ints) -> None:
    """Each set's hash, and its words as 64 bits: two sets differ in no fewer words than bits."""
    for row in range(len(whole)):
        key, bits = 1, 0
        for at in range(offsets[row], offsets[row + 1]):
            key = (key + entries[at]) * _ODD
            key ^= key >> 29 & 0x7FFFFFFFF
            bits ^= 1 << (entries[at] * _ODD >> 40 & 63)
        whole[row], sketch[row] = key, bits


@njit(cache=True, nogil=True)
def _file(
    offsets: Ints,
    entries: Ints,
    rows: Ints,
    shared_from: int,
    part: int,
    parts: int,
    owner: Ints,
    key: Ints,
    tight: Bools,
) -> int:
    """A filing is tight if under 1 in 19 of the set's words were passed over to reach it.

    Of two near copies, at least one is tight under the first words that they share.
    """
    count = 0
    for row in rows:
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        spare = (size - 1) // 10  # how many of its words a near copy can lack
        for first in range(start, start + spare + 1):
            if entries[first] >> 1 < shared_from or (entries[first] >> 1) % parts != part:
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
    offsets: Ints,
    entries: Ints,
    owner: Ints,
    bucket: Ints,
    tight: Bools,
    sketch: Ints,
    original: Ints,
) -> None:
    tight_filings = np.empty(len(owner), np.int32)
    opening, tights = 0, 0
    for filed in range(len(owner)):
        if bucket[filed] != bucket[opening]:
            opening, tights = filed, 0
        row, candidates = owner[filed], filed - opening if tight[filed] else tights
        most = (offsets[row + 1] - offsets[row] - 1) // 9 if candidates else 0
        for earlier in range(candidates):
            at = np.uint64(opening + earlier if tight[filed] else tight_filings[earlier])
            if owner[at] >= original[row]:
                break
            bits = sketch[at] ^ sketch[filed]
            for _ in range(min(most, 64)):
                bits &= bits - 1
            if bits:
                continue
            other = owner[at]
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
        tight_filings[tights] = filed
        tights += tight[filed]
