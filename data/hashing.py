"""Stable 64-bit hashes of Arrow strings.

Ids, accounts and texts are compared by hash. Among 20 million of them, the chance that any two
collide is about one in 100,000.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numba import njit

from .arrays import Array, Hashes, Ints

NULL_HASH = np.uint64(0)
_ODD = np.uint64(0x9E3779B97F4A7C15)


def string_buffers(strings: pa.Array | pa.ChunkedArray) -> tuple[Ints, Array]:
    """The offsets and bytes of Arrow strings, with the types that the kernels are compiled for."""
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.combine_chunks()
    strings = strings.cast(pa.large_string())
    _, offsets, data = strings.buffers()
    first = strings.offset
    bounds = np.frombuffer(offsets or bytes(8), np.int64)[first : first + len(strings) + 1]
    return bounds.copy(), np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)


def hash_strings(strings: pa.Array | pa.ChunkedArray | Sequence[str]) -> Hashes:
    """One hash for each string; `NULL_HASH` for a null or empty one."""
    if not isinstance(strings, pa.Array | pa.ChunkedArray):
        strings = pa.array(strings, pa.string())
    offsets, data = string_buffers(strings.fill_null("") if strings.null_count else strings)
    hashes = np.zeros(len(strings), np.uint64)
    _hash_spans(offsets, data, hashes)
    return hashes


def mix(first: Array, second: Array) -> Hashes:
    """A hash of each pair of 64-bit values."""
    mixed = first.view(np.uint64) * _ODD
    mixed ^= mixed >> np.uint64(32)
    return (mixed + second.view(np.uint64)) * _ODD


@njit(cache=True, nogil=True)
def _hash_spans(offsets: Ints, data: Array, hashes: Hashes) -> None:
    for row in range(len(hashes)):
        at, end = offsets[row], offsets[row + 1]
        state = np.uint64(end - at)
        while at < end:
            word = np.uint64(0)
            if at + 8 <= end:
                for byte in range(8):
                    word |= np.uint64(data[np.uint64(at + byte)]) << np.uint64(8 * byte)
            else:
                for byte in range(end - at):
                    word |= np.uint64(data[np.uint64(at + byte)]) << np.uint64(8 * byte)
            state = (state * _ODD ^ word) * _ODD
            state = (state ^ state >> np.uint64(32)) * _ODD
            state ^= state >> np.uint64(29)
            at += 8
        hashes[row] = state
