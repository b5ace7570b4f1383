"""Streaming K-means over the workers: cluster slices of the stream, merge them, and reassign."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import lookup
from ...deploy.runner import Runner
from ...scoring.claims.kmeans import Vectors, cluster, nearest
from ...scoring.text.terms import Terms

# The data alone cuts the stream, so the number of workers cannot change a claim.
_TEXTS_PER_SLICE = 50_000
_LARGEST = 3_000  # centroids that every slice is shown, beside its own


@dataclass(frozen=True)
class Stream:
    """Texts in time order. Only the founders start or move a cluster; the others may join one."""

    sets: Terms
    hours: Floats
    founder: Bools

    def vectors(self, rows: Ints, weights: Floats) -> Vectors:
        return Vectors.of_texts(self.sets.take(rows), weights, self.hours[rows])


def cluster_texts(
    stream: Stream, weights: Floats, threshold: float, runner: Runner
) -> tuple[Ints, Floats]:
    """Each text's cluster or -1, and its similarity to that cluster's centroid."""
    size = len(stream.sets)
    if not stream.founder.any():
        return np.full(size, -1, np.int32), np.zeros(size, np.float32)
    slices = np.split(np.arange(size), range(_TEXTS_PER_SLICE, size, _TEXTS_PER_SLICE))
    founders = [rows[stream.founder[rows]] for rows in slices]

    one_pass = partial(cluster, weights=weights, threshold=threshold)
    vectors = (stream.vectors(rows, weights) for rows in founders)
    passes = list(runner.map("cluster", vectors, one_pass, total=len(slices)))
    found = Vectors.concatenate([centroids for _, centroids in passes])
    ((merged, centroids),) = runner.map("merge clusters", [found], one_pass)
    labels, first = np.full(size, -1, np.int32), 0
    for rows, (local, own) in zip(founders, passes, strict=True):
        labels[rows], first = merged[first + local], first + len(own)
    del passes, found

    by_size = np.argsort(centroids.members, kind="stable")
    rank = lookup(np.argsort(by_size), labels)
    largest = np.arange(len(by_size))[-_LARGEST:]
    shown = [np.union1d(rank[rows], largest) for rows in founders]

    def tasks() -> Iterator[tuple[Vectors, Ints, Vectors]]:
        for rows, ranks in zip(slices, shown, strict=True):
            current = np.where(rank[rows] < 0, -1, np.searchsorted(ranks, rank[rows]))
            yield stream.vectors(rows, weights), current, centroids.take(by_size[ranks])

    similarity = np.zeros(size, np.float32)
    results = runner.map(
        "reassign", tasks(), partial(_reassign, weights, threshold), total=len(slices)
    )
    for rows, ranks, (place, near) in zip(slices, shown, results, strict=True):
        labels[rows], similarity[rows] = lookup(by_size[ranks], place), near
    return labels, similarity


def _reassign(
    weights: Floats, threshold: float, task: tuple[Vectors, Ints, Vectors]
) -> tuple[Ints, Floats]:
    return nearest(*task, weights, threshold)
