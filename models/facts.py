"""Observations as a graph of sources and facts, with the sums that every method is made of.

A fact is a value of a cell that at least one source gave. Nothing here is larger than the rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from ..data.arrays import Array, Floats, Ints

# Up to this many possible pairs a row, marking them in a table is quicker than sorting.
_DENSE_PAIRS_PER_ROW = 4


def pair_codes(major: Ints, minor: Ints) -> tuple[Ints, Ints, Ints]:
    """Number the distinct pairs in sorted order: each row's number, then each pair's two parts."""
    width = int(minor.max(initial=0)) + 1
    if width * (int(major.max(initial=0)) + 1) >= 2**63:  # a count can be its own code
        pairs, codes = np.unique(np.column_stack([major, minor]), axis=0, return_inverse=True)
        return codes, pairs[:, 0], pairs[:, 1]
    keys = major * width + minor
    size = int(keys.max(initial=0)) + 1
    if size <= _DENSE_PAIRS_PER_ROW * len(keys):
        seen = np.zeros(size, dtype=bool)
        seen[keys] = True
        distinct, codes = np.flatnonzero(seen), (np.cumsum(seen) - 1)[keys]
    else:
        distinct, codes = np.unique(keys, return_inverse=True)
    return codes, distinct // width, distinct % width


def _sorted_stably(keys: Ints) -> tuple[Ints, Ints]:
    """The keys in order, and their positions. Packed together they sort several times faster."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed = np.sort(keys << bits | np.arange(len(keys)))
    return packed >> bits, packed & ((1 << bits) - 1)


def ratio(top: Array, bottom: Array | float, otherwise: Array | float = 0.0) -> Floats:
    """`top / bottom`, and `otherwise` where the bottom is 0."""
    result = np.empty(np.broadcast(top, bottom).shape)
    result[...] = otherwise
    return np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))


@dataclass(frozen=True, eq=False)
class Facts:
    """One claim for each source and cell, sorted by cell, then source."""

    row: Ints  # per claim: its row among the observations
    source: Ints  # per claim
    fact: Ints  # per claim
    cell: Ints  # per fact; facts are sorted by cell, then value
    value: Ints  # per fact
    n_sources: int

    @classmethod
    def of(cls, source: Ints, cell: Ints, value: Ints, n_sources: int) -> Self:
        bits = n_sources.bit_length()
        keys, row = _sorted_stably(cell << bits | source)
        if (repeated := np.flatnonzero(keys[:-1] == keys[1:])).size:
            keys, row = np.delete(keys, repeated), np.delete(row, repeated)
        return cls(row, keys & ((1 << bits) - 1), *pair_codes(keys >> bits, value[row]), n_sources)

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def starts(self) -> Ints:
        """Each cell's first fact."""
        return np.flatnonzero(np.diff(self.cell, prepend=-1))

    @property
    def n_cells(self) -> int:
        return len(self.starts)

    @cached_property
    def claim_cell(self) -> Ints:
        return self.cell[self.fact]

    @cached_property
    def choices(self) -> Ints:
        """How many values each cell was given."""
        return np.bincount(self.cell)

    @cached_property
    def votes(self) -> Floats:
        """How many sources gave each fact."""
        return np.bincount(self.fact).astype(float)

    @cached_property
    def vote_shares(self) -> Floats:
        return self.votes / self.cell_total(self.votes)

    @cached_property
    def activity(self) -> Floats:
        """How many cells each source spoke of."""
        return np.bincount(self.source, minlength=self.n_sources).astype(float)

    @cached_property
    def _given(self) -> coo_array:
        claims = np.ones(len(self.fact)), (self.fact, self.source)
        return coo_array(claims, shape=(len(self), self.n_sources))

    @cached_property
    def _gave(self) -> coo_array:
        return self._given.T

    def by_source(self, per_claim: Array) -> Floats:
        return np.bincount(self.source, per_claim, self.n_sources).astype(float, copy=False)

    def by_fact(self, per_claim: Array) -> Floats:
        return np.bincount(self.fact, per_claim, len(self)).astype(float, copy=False)

    def by_cell(self, per_fact: Array) -> Floats:
        return np.bincount(self.cell, per_fact).astype(float, copy=False)

    def support(self, per_source: Array) -> Floats:
        """For each fact, the sum over the sources that gave it."""
        return np.atleast_1d(self._given @ per_source)

    def credit(self, per_fact: Array) -> Floats:
        """For each source, the sum over the facts that it gave."""
        return np.atleast_1d(self._gave @ per_fact)

    def cell_total(self, per_fact: Array) -> Floats:
        """For each fact, the sum over it and its rivals."""
        return self.by_cell(per_fact)[self.cell]

    def cell_max(self, per_fact: Array) -> Array:
        """For each fact, the largest of it and its rivals."""
        return np.maximum.reduceat(per_fact, self.starts)[self.cell]

    def shares(self, per_fact: Array) -> Floats:
        """Scaled to sum to 1 in each cell; the vote's shares where a cell has nothing."""
        return ratio(per_fact, self.cell_total(per_fact), self.vote_shares)

    def softmax(self, logs: Floats) -> Floats:
        return self.shares(np.exp(logs - self.cell_max(logs)))

    def ranks(self, per_fact: Array) -> Ints:
        """Each fact's place in its cell, from 0 for the highest. Ties go to the lowest value."""
        ranks = np.empty(len(self), dtype=np.int64)
        ranks[np.lexsort((-per_fact, self.cell))] = np.arange(len(self)) - self.starts[self.cell]
        return ranks

    def best(self, per_fact: Array) -> Ints:
        """Each cell's highest fact. Ties go to the most votes, then to the lowest value."""
        votes = np.where(per_fact == self.cell_max(per_fact), self.votes, 0.0)
        leaders = np.flatnonzero(votes == self.cell_max(votes))
        return leaders[np.diff(self.cell[leaders], prepend=-1) > 0]
