"""How far a post is its author's own report. Only the post and earlier ones decide it."""

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, group_order

# A copy that may still be a witness: the first repost of a missing original, or a reply so short
# that two people could choose the same words.
DOUBTFUL = 0.5


def independence(family: Ints, copy: Bools, doubtful: Bools, copy_weight: float) -> Floats:
    """1 for an original. Its k-th copy has `copy_weight / k`: a thousand weigh as ten would.

    `family` names the post from which each descends. Posts are in time order.
    """
    copies = np.flatnonzero(copy & ~doubtful)
    copies = copies[group_order(family[copies], len(family))]
    code, first = factorize(family[copies].astype(np.int64))
    scores = np.where(doubtful, DOUBTFUL, 1.0)
    scores[copies] = copy_weight / (np.arange(len(copies)) - first[code] + 1)
    return scores
