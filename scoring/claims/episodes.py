"""Claims live in time: "a suspect is held" can be false on Monday, and news again on Thursday.

A claim has a second episode if it was denied, died down, and then came back without its denials.
One that merely goes on spreading after a correction is still the claim that was corrected.
"""

import math

import numpy as np

from ...data.arrays import Bools, Ints

LEAST_DENIALS, LEAST_ASSERTIONS = 3, 5  # before the cut, and after it
_DENIED = 0.2  # the least share of denials before the cut; misread posts give less
_FALL = 3  # times, by which that share must fall after it
_HOUR = 3600 * 10**6
_LULL = 12 * _HOUR  # unless an outlet or a trusted source brings the claim back
_LONGEST_LULL = 14 * 24 * _HOUR  # what returns after weeks is the old hoax, going round again


def second_episode(time: Ints, denies: Bools, vouches: Bools) -> int | None:
    """Where the second episode starts among one claim's independent posts, which are in order.

    `vouches` marks the posts of outlets and trusted sources.
    """
    if len(denials := np.flatnonzero(denies)) < LEAST_DENIALS:
        return None
    # The cut is at the longest pause between the bulk of the denials and the bulk of what follows.
    start = int(denials[math.ceil(0.75 * (len(denials) - 1))])
    end = start + (len(time) - start) * 3 // 4
    if len(time) - start <= LEAST_ASSERTIONS:
        return None
    cut = start + 1 + int(np.argmax(np.diff(time[start : end + 1])))

    denied = denies[:cut].mean() >= max(_DENIED, _FALL * denies[cut:].mean())
    if not denied or denies[:cut].all() or np.count_nonzero(~denies[cut:]) < LEAST_ASSERTIONS:
        return None
    before, after = np.quantile(time[:cut], [0.25, 0.75]), np.quantile(time[cut:], [0.25, 0.75])
    least = 0 if (vouches & ~denies)[cut:].any() else _LULL
    return cut if max(np.ptp(before), least) < after[0] - before[1] <= _LONGEST_LULL else None
