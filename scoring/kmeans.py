"""Streaming K-means under weighted Jaccard distance, with no K given.

A centroid holds the share of its members that use each term. An item joins the nearest centroid
if that is near enough, and otherwise starts one. Each term remembers only the last few centroids
that used it, and only the likeliest of those are measured, so an item's cost is bounded.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from ..data.arrays import Floats, Ints
from ..data.grouping import factorize
from .terms import Terms

_CENTROID_TERMS = 32
_REMEMBERED = 16
_MEASURED = 8


@dataclass(frozen=True)
class Vectors:
    """Texts or centroids: for each, its terms and how many of its members use them."""

    offsets: Ints
    terms: Ints
    weights: Floats  # of each entry's term
    counts: Floats
    members: Floats
    total: Floats  # the weight of all its members' terms, the forgotten ones too

    def __len__(self) -> int:
        return len(self.members)

    @staticmethod
    def of_texts(sets: Terms, term_weights: Floats) -> "Vectors":
        terms = sets.entries >> 1
        weights = term_weights[terms].astype(np.float32)
        total = np.diff(np.append(0, np.cumsum(weights, dtype=np.float64))[sets.offsets])
        ones = np.ones(len(terms), np.float32), np.ones(len(sets), np.float32)
        return Vectors(sets.offsets, terms, weights, *ones, total.astype(np.float32))

    def take(self, rows: Ints) -> "Vectors":
        sizes = self.offsets[rows + 1] - self.offsets[rows]
        offsets = np.append(0, np.cumsum(sizes))
        at = np.repeat(self.offsets[rows] - offsets[:-1], sizes) + np.arange(offsets[-1])
        entries = self.terms[at], self.weights[at], self.counts[at]
        return Vectors(offsets, *entries, self.members[rows], self.total[rows])

    @staticmethod
    def concatenate(parts: "list[Vectors]") -> "Vectors":
        offsets = np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]))
        names = ("terms", "weights", "counts", "members", "total")
        return Vectors(offsets, *(np.concatenate([getattr(p, n) for p in parts]) for n in names))


def cluster(items: Vectors, threshold: float) -> tuple[Ints, Vectors]:
    """One pass in order: each item's cluster, and the centroids."""
    labels = np.full(len(items), -1, np.int32)
    return labels, _run(items, labels, 0, len(items), threshold)[1]


def reassign(
    items: Vectors, current: Ints, centroids: Vectors, threshold: float
) -> tuple[Ints, Floats]:
    """Each item's nearest centroid, which do not move, and its similarity to it.

    An item near none keeps its `current` one, which may be -1. Later centroids are found first.
    """
    fixed = len(centroids)
    labels = np.concatenate([np.arange(fixed), current]).astype(np.int32)
    both = Vectors.concatenate([centroids, items])
    similarity, _ = _run(both, labels, fixed, fixed, threshold)
    return labels[fixed:], similarity[fixed:]


def _run(
    items: Vectors, labels: Ints, given: int, learn: int, threshold: float
) -> tuple[Floats, Vectors]:
    local, first = factorize(items.terms.astype(np.int64))
    names, weights = items.terms[first], items.weights[first]
    terms = np.zeros((learn, _CENTROID_TERMS), np.int32)
    counts = np.zeros((learn, _CENTROID_TERMS), np.float32)
    members, total = np.zeros(learn, np.float32), np.zeros(learn, np.float32)
    similarity = np.zeros(len(items), np.float32)
    recent = np.full((len(first), _REMEMBERED), -1, np.int32)
    found = _stream(
        items.offsets, local, items.counts, items.members, items.total,
        weights, given, learn, threshold, recent,
        terms, counts, members, total, labels, similarity,
    )  # fmt: skip
    used = counts[:found] > 0
    kept = terms[:found][used]
    offsets = np.append(0, np.cumsum(used.sum(axis=1)))
    entries = names[kept], weights[kept], counts[:found][used]
    return similarity, Vectors(offsets, *entries, members[:found].copy(), total[:found].copy())


@njit(cache=True, nogil=True)
def _stream(
    offsets: Ints,
    item_terms: Ints,
    item_counts: Floats,
    item_members: Floats,
    item_total: Floats,
    weights: Floats,
    given: int,
    learn: int,
    threshold: float,
    recent: Ints,
    terms: Ints,
    counts: Floats,
    members: Floats,
    total: Floats,
    labels: Ints,
    similarity: Floats,
) -> int:
    """The first `given` items are centroids already. Only the first `learn` move a centroid."""
    share = np.zeros(len(weights), np.float32)
    promise, used = np.zeros(len(members), np.float32), np.zeros(len(members), np.int32)
    met, likeliest = np.zeros(len(members) + 1, np.int32), np.zeros(_MEASURED + 2, np.int32)
    found = given
    for item in range(len(labels)):
        start, end, nearest = offsets[item], offsets[item + 1], labels[item]
        if item >= given:
            meetings = 0
            for at in range(start, end):
                term = np.uint32(item_terms[at])
                share[term] = item_counts[at] / item_members[item]
                weight = weights[term] * share[term]
                for slot in range(_REMEMBERED):
                    centroid = recent[term, slot]
                    if centroid < 0:
                        break
                    met[np.uint32(meetings)] = centroid
                    meetings += promise[np.uint32(centroid)] == 0
                    promise[np.uint32(centroid)] += weight
            own = item_total[item] / item_members[item]

            # No centroid can be near enough on less than this much shared weight.
            chosen, bar = 0, 0.999 * threshold * own
            for meeting in range(meetings):
                centroid = met[meeting]
                if promise[np.uint32(centroid)] > bar:
                    place = chosen
                    while place and promise[likeliest[place - 1]] < promise[centroid]:
                        likeliest[place] = likeliest[place - 1]
                        place -= 1
                    likeliest[place], chosen = centroid, min(chosen + 1, _MEASURED)
                    if chosen == _MEASURED:
                        bar = promise[likeliest[chosen - 1]]
            for meeting in range(meetings):
                promise[np.uint32(met[meeting])] = 0
            likeliest[chosen] = nearest

            for place in range(chosen + (nearest >= 0)):
                centroid, shared = np.uint32(likeliest[place]), np.float32(0)
                each = np.float32(1) / members[centroid]
                for slot in range(used[centroid]):
                    term = np.uint32(terms[centroid, slot])
                    shared += weights[term] * min(share[term], counts[centroid, slot] * each)
                jaccard = shared / (own + total[centroid] * each - shared)
                if jaccard > similarity[item] and (jaccard >= threshold or place == chosen):
                    nearest, similarity[item] = centroid, jaccard
            for at in range(start, end):
                share[item_terms[at]] = 0
            if nearest < 0 and item < learn:
                nearest, found = found, found + 1
            labels[item] = nearest
        if item >= learn:
            continue

        members[nearest] += item_members[item]
        total[nearest] += item_total[item]
        for at in range(start, end):
            term, slot = np.uint32(item_terms[at]), 0
            while slot < used[nearest] and terms[nearest, slot] != term:
                slot += 1
            if slot == _CENTROID_TERMS:  # full: the least used term gives way
                slot -= 1
                if counts[nearest, slot] > item_counts[at]:
                    continue
                counts[nearest, slot] = 0
            used[nearest] = max(used[nearest], slot + 1)
            count = counts[nearest, slot] + item_counts[at]
            while slot and counts[nearest, slot - 1] <= count:
                terms[nearest, slot] = terms[nearest, slot - 1]
                counts[nearest, slot] = counts[nearest, slot - 1]
                slot -= 1
            terms[nearest, slot], counts[nearest, slot] = term, count

            moved = nearest
            for slot in range(_REMEMBERED):
                recent[term, slot], moved = moved, recent[term, slot]
                if moved == nearest or moved < 0:
                    break
    return found
