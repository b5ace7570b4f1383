"""How much each report counts beside the others on its claim. Reports are in time order."""

from collections.abc import Iterable

import numpy as np

from ...data.arrays import Array, Bools, Floats, Hashes, Ints
from ...data.grouping import factorize, factorize_pairs, positions, rank_in_group
from ...data.hashing import mix

_POINTS = 2**20  # weights are summed as whole numbers, so that no order of sums can matter


def share_so_far(claim: Ints, weight: Floats, claims: int) -> Floats:
    """For each report, the share of its claim's weight that was in by then; 1 if it has none."""
    whole = np.round(weight * _POINTS).astype(np.int64)
    total = np.bincount(claim, whole, claims)[claim]
    so_far = rank_in_group(claim, claims, whole) + whole
    return np.divide(so_far, total, out=np.ones(len(claim)), where=total > 0)


def echoes(claim: Ints, denies: Bools, link: Hashes, lines: Array, group: Ints) -> Ints:
    """For each report, how many on its side had the same origin before it.

    An origin is a link, one of the `lines` that `origin_marks` gives, or a group in concert.
    """
    # People who deny a report apart may all quote its words and its link.
    shared, link = mix(link, claim.astype(np.int64)), link.copy()
    link[denies] *= positions(shared[denies], shared[~denies & (link != 0)]) < 0
    marks: Iterable[Array] = (link, group + 1, *(lines.T * ~denies))
    side, echo = 2 * claim.astype(np.int64) + denies, np.zeros(len(claim), np.int64)
    for mark in marks:
        marked = np.flatnonzero(mark)
        code, first = factorize(mix(mark[marked].astype(np.uint64), side[marked]))
        echo[marked] = np.maximum(echo[marked], rank_in_group(code, len(first)))
    return echo


def witnesses(source: Ints, claim: Ints, credibility: Floats, independent: Bools) -> Bools:
    """Each source's last independent report on each claim, unless it later changed sides."""
    pair, first = factorize_pairs(source, claim)
    side, last = np.empty(len(first), np.bool_), np.full(len(first), -1)
    side[pair] = credibility > 0
    standing = np.flatnonzero(independent & ((credibility > 0) == side[pair]))
    last[pair[standing]] = standing
    return np.bincount(last[last >= 0], minlength=len(pair)) > 0


def shared_out(post: Ints, strength: Floats, size: Ints) -> Floats:
    """The part of each denial that falls on its claim, which has so large a `size`.

    A post has one denial to give. If it fits several claims, they are likely versions of one
    rumour, and the smallest must not bear all that is said against the whole.
    """
    fit = strength * (1 + size)
    return strength * fit / np.bincount(post, fit)[post]
