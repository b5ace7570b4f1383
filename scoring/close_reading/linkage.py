"""Average-link clustering that asks about few pairs: those of groups that lie near each other."""

import heapq
from collections.abc import Callable

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import best_in_group, factorize
from .likeness import centres

_NEIGHBOURS = 6
_SAMPLES = 8  # pairs of members that stand for a pair of groups
_ROWS_AT_ONCE = 512


def agglomerate(
    groups: Ints,
    meaning: Floats,
    lots: Floats,
    belong_together: Callable[[Ints, Ints], Floats],
    threshold: float,
    rounds: int = 4,
) -> Ints:
    """Merge `groups` while the mean of `belong_together` over their members reaches `threshold`.

    The members with the highest `lots` stand for a group. Groups are numbered by their first.
    """
    for _ in range(rounds):
        groups = factorize(groups.astype(np.int64))[0]
        size = np.bincount(groups)
        if len(size) < 2:
            break
        centre = centres(groups, meaning)
        first, second = _distinct_pairs(nearest(centre, centre, _NEIGHBOURS + 1))
        members = best_in_group(groups, lots, len(size), _SAMPLES)
        asked = np.minimum(size[first] * size[second], _SAMPLES)
        pair, turn = np.nonzero(np.arange(_SAMPLES) < asked[:, None])
        ours, theirs = size[first[pair]], size[second[pair]]
        shift = turn // np.lcm(ours, theirs)  # once the two have cycled together, no pair repeats
        chances = belong_together(
            members[first[pair], turn % ours], members[second[pair], (turn + shift) % theirs]
        )
        mean = np.bincount(pair, chances) / asked
        groups = average_link(size, first, second, mean, threshold)[groups]
    return factorize(groups.astype(np.int64))[0]


def nearest(queries: Floats, among: Floats, count: int) -> Ints:
    """For each query, the `count` rows of `among` with the greatest cosine, nearest first."""
    # Whole numbers this small are summed exactly, in whatever order the library adds them.
    queries, among = (np.rint(1024 * vectors).astype(np.float32) for vectors in (queries, among))
    count = min(count, len(among))
    found = [np.empty((0, count), np.int64)]
    for start in range(0, len(queries), _ROWS_AT_ONCE):
        cosines = queries[start : start + _ROWS_AT_ONCE] @ among.T
        best = np.empty((len(cosines), count), np.int64)
        for place in range(count):
            best[:, place] = cosines.argmax(axis=1)
            cosines[np.arange(len(cosines)), best[:, place]] = -np.inf
        found.append(best)
    return np.concatenate(found)


def average_link(size: Ints, first: Ints, second: Ints, mean: Floats, threshold: float) -> Ints:
    """The group into which each is merged. Pairs that are not listed count as 0."""
    sizes, into = size.tolist(), np.arange(len(size))
    links: list[dict[int, float]] = [{} for _ in sizes]
    queue = []
    for one, other, link in zip(first.tolist(), second.tolist(), mean.tolist(), strict=True):
        links[one][other] = links[other][one] = link
        if link >= threshold:
            queue.append((-link, one, other))
    heapq.heapify(queue)
    while queue:
        negated, one, other = heapq.heappop(queue)
        if links[one].get(other) != -negated:
            continue
        share = sizes[one] / (sizes[one] + sizes[other])
        ours, theirs = links[one], links[other]
        links[one], links[other] = {}, {}
        for third in (ours.keys() | theirs.keys()) - {one, other}:
            link = share * ours.get(third, 0) + (1 - share) * theirs.get(third, 0)
            links[third].pop(other, None)
            links[one][third] = links[third][one] = link
            if link >= threshold:
                heapq.heappush(queue, (-link, min(one, third), max(one, third)))
        sizes[one] += sizes[other]
        into[other] = one
    while (into[into] != into).any():
        into = into[into]
    return into


def _distinct_pairs(neighbours: Ints) -> tuple[Ints, Ints]:
    own = np.repeat(np.arange(len(neighbours)), neighbours.shape[1])
    pairs = np.sort(np.stack([own, neighbours.ravel()]), axis=0)
    first, second = np.divmod(np.unique(pairs[0] * len(neighbours) + pairs[1]), len(neighbours))
    return first[first != second], second[first != second]
