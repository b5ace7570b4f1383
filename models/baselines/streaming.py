"""Dynamic methods that pass once over the intervals, and never look ahead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import spans
from ..facts import Facts, pair_codes, ratio
from ..method import Method, Truths, scaled
from ..observations import Observations
from .voting import Vote


@dataclass(frozen=True)
class IntervalObservations:
    """One interval's observations, with its cells and sources numbered from 0."""

    interval: int
    facts: Facts
    cells: Ints  # their numbers in the whole table
    sources: Ints


def windows(observations: Observations) -> Iterator[IntervalObservations]:
    """The intervals that have reports, in order."""
    interval = observations.cell_interval[observations.cell]
    order = np.argsort(interval, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(interval[order])) + 1):
        sources, source = np.unique(observations.source[rows], return_inverse=True)
        cells, cell = np.unique(observations.cell[rows], return_inverse=True)
        facts = Facts.of(source, cell, observations.value[rows], len(sources))
        yield IntervalObservations(
            int(interval[rows[0]]), replace(facts, row=rows[facts.row]), cells, sources
        )


@dataclass(kw_only=True)
class IntervalVote(Vote):
    """The vote, taken afresh in each interval."""

    causal = True


@dataclass(kw_only=True)
class DynaTD(Method):
    """After Li et al., KDD 2015: a weighted mean that leans on the estimate before it.

    A source's weight is its precision under a Gamma(`alpha`, `beta`) prior, from a record that
    fades by `decay` each interval. Categories are averaged as one-hot vectors.
    """

    alpha: float = 2.0
    beta: float = 1.0
    decay: float = 0.9
    smoothing: float = 1.0  # the weight of the estimate before
    grid: ClassVar = {"smoothing": (0.0, 1.0, 5.0), "decay": (0.5, 0.9, 1.0)}
    causal = True

    def estimate(self, observations: Observations) -> Truths:
        # The state is each object's share for every value that it is ever given.
        slot, slot_object, slot_value = pair_codes(observations.object, observations.value)
        slots = np.bincount(slot_object)
        first_slot, state = np.cumsum(slots) - slots, np.zeros(len(slot_object))
        number = None if observations.numbers is None else observations.numbers[slot_value]
        count, error, seen = np.zeros((3, observations.n_sources))
        cells = len(observations.cell_object)
        values, probabilities, means = np.zeros(cells, np.int64), np.zeros(cells), np.zeros(cells)

        for window in windows(observations):
            facts, who = window.facts, window.sources
            fading = self.decay ** np.maximum(window.interval - seen[who] - 1, 0)
            count[who], error[who] = count[who] * fading, error[who] * fading
            objects = observations.cell_object[window.cells]
            held, cell = spans(first_slot[objects], first_slot[objects] + slots[objects])
            given = np.searchsorted(held, slot[facts.row])

            mass = self.smoothing * state[held]
            mass += np.bincount(
                given, self._weight(count[who], error[who])[facts.source], len(held)
            )
            share = state[held] = mass / np.bincount(cell, mass)[cell]
            if number is None:
                distance = 1 - 2 * share + np.bincount(cell, share**2)[cell]
            else:
                mean = means[window.cells] = np.bincount(cell, share * number[held])
                distance = (number[held] - mean[cell]) ** 2
            best = np.lexsort((distance, cell))[np.cumsum(slots[objects]) - slots[objects]]
            values[window.cells], probabilities[window.cells] = slot_value[held[best]], share[best]

            count[who] = self.decay * count[who] + facts.activity
            error[who] = self.decay * error[who] + facts.by_source(distance[given])
            seen[who] = window.interval
        return Truths(
            values=values,
            probabilities=probabilities,
            reliability=scaled(self._weight(count, error)),
            numbers=None if number is None else means,
        )

    def _weight(self, count: Floats, error: Floats) -> Floats:
        return ratio(2 * self.alpha - 2 + count, 2 * self.beta + error)
