"""Following replies to their thread's first post, and copies to their original."""

import numpy as np

from ...data.arrays import Ints


def chain_ends(pointer: Ints) -> Ints:
    """Where following `pointer` from each position ends. -1 ends a chain; a loop ends at its least.

    Each pass doubles the stride, so a chain 100,000 deep takes 17.
    """
    itself = np.arange(len(pointer), dtype=np.int32)
    end = np.where(pointer < 0, itself, pointer).astype(np.int32)
    least = np.minimum(itself, end)
    moving = np.flatnonzero(pointer[end] >= 0)
    for _ in range(len(pointer).bit_length()):
        reached = end[moving]
        least[moving] = np.minimum(least[moving], least[reached])
        end[moving] = end[reached]
        moving = moving[pointer[end[moving]] >= 0]
    end[moving] = least[end[moving]]
    return end
