"""Grouping and joining integer keys in linear time."""

import numpy as np
from numba import njit

from .arrays import Array, Hashes, Ints, for_kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)


def factorize(keys: Array) -> tuple[Ints, Ints]:
    """Number 64-bit keys by first appearance: each key's code, and each code's first position."""
    codes, first = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    count = _factorize(_bits(keys), _slots(len(keys)), codes, first)
    return codes, first[:count].copy()


def factorize_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """`factorize` for pairs of numbers from 0 to 2**31."""
    return factorize(first.astype(np.int64) << 32 | second)


def positions(keys: Array, among: Array) -> Ints:
    """Where each key first stands in `among`, or -1."""
    kind = np.result_type(keys, among)
    keys, among = (_bits(array.astype(kind, copy=False)) for array in (keys, among))
    if len(among) <= 4 * len(keys):
        return _positions(keys, among)
    # A table of the fewer is quicker to fill and to search.
    wanted = np.flatnonzero(_positions(among, keys) >= 0).astype(np.int32)
    return lookup(wanted, _positions(keys, among[wanted]))


def _positions(keys: Hashes, among: Hashes) -> Ints:
    found = np.empty(len(keys), np.int32)
    _find(keys, among, _slots(len(among) + min(len(keys), len(among))), found)
    return found


def group_order(codes: Ints, groups: int) -> Ints:
    """A stable argsort of codes from 0 up to `groups`."""
    order = np.empty(len(codes), np.int32)
    _counting_sort(for_kernel(codes, np.int32), np.zeros(groups + 1, np.int32), order)
    return order


def best_in_group(codes: Ints, scores: Array, groups: int, keep: int = 1) -> Ints:
    """For each group, the positions of its `keep` highest scores, best first, padded with -1.

    A tie goes to the earlier position. Codes of -1 belong to no group.
    """
    best = np.full((groups, keep), -1, np.int32)
    _best(for_kernel(codes, np.int32), for_kernel(scores, np.float64), best)
    return best


def rank_in_group(codes: Ints, groups: int, weights: Array | None = None) -> Ints:
    """For each position, how many earlier ones are in its group, or their whole-number weight."""
    before = np.empty(len(codes), np.int64)
    weights = for_kernel(np.ones(len(codes)) if weights is None else weights, np.int64)
    _running_sums(for_kernel(codes, np.int32), weights, np.zeros(groups, np.int64), before)
    return before


def lookup(values: Array, index: Ints, missing: float = -1) -> Array:
    """`values[index]`, with `missing` where the index is -1."""
    if len(values) > index.size:  # Then a copy of them would cost the most.
        return np.where(index == -1, np.array(missing, values.dtype), values[index])
    return np.append(values, np.array(missing, values.dtype))[index]


def spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every position from each start up to its end, and the row that it came from."""
    sizes = ends - starts
    row = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(row)) + (starts - np.cumsum(sizes) + sizes)[row], row


class RunningTotals:
    """Sums of amounts within groups, up to any time. Groups and times are numbers from 0."""

    def __init__(self, group: Ints, time: Ints, amounts: Array) -> None:
        self._span = int(time.max(initial=0)) + 1
        keys = group.astype(np.int64) * self._span + time
        order = np.argsort(keys)
        self._keys, self._sums = keys[order], np.append(0, np.cumsum(amounts[order]))

    def until(self, group: Ints, time: Ints) -> Array:
        """Each group's sum up to and including its time."""
        start = group.astype(np.int64) * self._span
        end = np.searchsorted(self._keys, start + np.minimum(time, self._span - 1), "right")
        return self._sums[end] - self._sums[np.searchsorted(self._keys, start)]


def _bits(keys: Array) -> Hashes:
    return for_kernel(keys.view(np.uint64), np.uint64)


def _slots(keys: int) -> Ints:
    """An empty hash table. A slot that is taken holds its key's position, plus one."""
    return np.zeros(1 << max(4, int(keys * 1.5).bit_length()), np.int32)


@njit(cache=True, nogil=True, inline="always")
def _slot_of(key: np.uint64, keys: Hashes, slots: Ints) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    slot = ((key ^ key >> np.uint64(32)) * _ODD >> np.uint64(32)) & mask
    while slots[slot] and keys[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@njit(cache=True, nogil=True)
def _find(keys: Hashes, among: Hashes, slots: Ints, found: Ints) -> None:
    for row in range(len(among) - 1, -1, -1):
        slots[_slot_of(among[row], among, slots)] = row + 1
    for row in range(len(keys)):
        found[row] = slots[_slot_of(keys[row], among, slots)] - 1


@njit(cache=True, nogil=True)
def _factorize(keys: Hashes, slots: Ints, codes: Ints, first: Ints) -> int:
    count = 0
    for row in range(len(keys)):
        slot = _slot_of(keys[row], keys, slots)
        if slots[slot]:
            codes[row] = codes[slots[slot] - 1]
        else:
            slots[slot], codes[row], first[count] = row + 1, count, row
            count += 1
    return count


@njit(cache=True, nogil=True)
def _counting_sort(codes: Ints, starts: Ints, order: Ints) -> None:
    for code in codes:
        starts[code + 1] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(codes)):
        order[starts[codes[row]]] = row
        starts[codes[row]] += 1


@njit(cache=True, nogil=True)
def _best(codes: Ints, scores: Array, best: Ints) -> None:
    for row in range(len(codes)):
        group = codes[row]
        place = best.shape[1] if group >= 0 else 0
        while place and (
            best[group, place - 1] < 0 or scores[best[group, place - 1]] < scores[row]
        ):
            place -= 1
            if place + 1 < best.shape[1]:
                best[group, place + 1] = best[group, place]
            best[group, place] = row


@njit(cache=True, nogil=True)
def _running_sums(codes: Ints, weights: Ints, sums: Ints, before: Ints) -> None:
    for row in range(len(codes)):
        before[row] = sums[codes[row]]
        sums[codes[row]] += weights[row]
