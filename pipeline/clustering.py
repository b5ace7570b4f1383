"""Streaming K-means over the workers: cluster slices of the stream, merge them, and reassign."""

from functools import partial

import numpy as np

from ..data.arrays import Floats, Ints
from ..deploy.runner import Runner
from ..scoring.kmeans import Vectors, cluster, reassign
from ..scoring.terms import Terms

# The data alone cuts the stream, so the number of workers cannot change a claim.
_TEXTS_PER_SLICE = 40_000
_LARGEST = 1_000  # centroids that every slice is shown, beside its own


def cluster_texts(
    sets: Terms, weights: Floats, threshold: float, runner: Runner
) -> tuple[Ints, Floats]:
    """Each set's cluster, and its similarity to that cluster's centroid."""
    if not len(sets):
        return np.empty(0, np.int32), np.empty(0, np.float32)
    slices = np.split(np.arange(len(sets)), range(_TEXTS_PER_SLICE, len(sets), _TEXTS_PER_SLICE))

    def vectors(rows: Ints) -> Vectors:
        return Vectors.of_texts(sets.take(rows), weights)

    one_pass = partial(cluster, threshold=threshold)
    passes = list(runner.map("cluster", map(vectors, slices), one_pass, total=len(slices)))
    found = Vectors.concatenate([centroids for _, centroids in passes])
    ((merged, centroids),) = runner.map("merge clusters", [found], one_pass)
    merged_by_slice = np.split(merged, np.cumsum([len(centroids) for _, centroids in passes]))
    current = [merged[labels] for merged, (labels, _) in zip(merged_by_slice, passes, strict=False)]
    del passes, found

    by_size = np.argsort(centroids.members, kind="stable")
    size_rank = np.argsort(by_size)
    shown = [np.union1d(size_rank[labels], size_rank[by_size[-_LARGEST:]]) for labels in current]
    tasks = (
        (vectors(rows), np.searchsorted(ranks, size_rank[labels]), centroids.take(by_size[ranks]))
        for rows, labels, ranks in zip(slices, current, shown, strict=True)
    )
    results = list(runner.map("reassign", tasks, partial(_reassign, threshold), total=len(slices)))
    labels = [by_size[ranks][nearest] for ranks, (nearest, _) in zip(shown, results, strict=True)]
    return np.concatenate(labels), np.concatenate([similarity for _, similarity in results])


def _reassign(threshold: float, task: tuple[Vectors, Ints, Vectors]) -> tuple[Ints, Floats]:
    return reassign(*task, threshold)
