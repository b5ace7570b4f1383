"""Each text as a set: of its words, for finding copies, or of its content stems, for claims."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from ...data.arrays import Bools, Hashes, Ints, for_kernel
from ...data.grouping import factorize


@dataclass(frozen=True)
class Terms:
    """Set `i` is `entries[offsets[i]:offsets[i + 1]]`, in ascending order.

    An entry is twice the term's number, plus one if the text negates the term.
    """

    offsets: Ints
    entries: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def numbers(self) -> Ints:
        """Each entry's term."""
        return self.entries >> 1

    @property
    def owners(self) -> Ints:
        """Each entry's set."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def uses(self, terms: int = 0) -> Ints:
        """How many sets hold each term, for at least so many terms."""
        uses = np.zeros(max(terms, int(self.entries.max(initial=-1)) // 2 + 1), np.int64)
        _count_uses(for_kernel(self.entries, np.int32), uses)
        return uses

    def count(self, counted: Bools) -> Ints:
        """How many of each set's entries are `counted`, a flag for each possible entry."""
        counts = np.zeros(len(self), np.int32)
        _count_in_sets(*self._whole, counted, counts)
        return counts

    @property
    def _whole(self) -> tuple[Ints, Ints]:
        return for_kernel(self.offsets, np.int64), for_kernel(self.entries, np.int32)

    def take(self, rows: Ints, renumber: Ints | None = None) -> "Terms":
        """The sets at `rows`. `renumber` gives each term a new number, or -1 to drop it."""
        offsets = np.zeros(len(rows) + 1, np.int64)
        entries = np.empty((self.offsets[rows + 1] - self.offsets[rows]).sum(), np.int32)
        numbers = np.empty(0, np.int32) if renumber is None else renumber
        _take(
            *self._whole,
            for_kernel(rows, np.int32),
            for_kernel(numbers, np.int32),
            offsets,
            entries,
        )
        return Terms(
            offsets, entries if offsets[-1] == len(entries) else entries[: offsets[-1]].copy()
        )

    @staticmethod
    def concatenate(parts: Sequence["Terms"]) -> "Terms":
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        entries = np.concatenate([np.empty(0, np.int32), *(part.entries for part in parts)])
        return Terms(np.cumsum(sizes), entries)


def term_sets(
    offsets: Ints, words: Ints, term_hash: Hashes, keep: Bools, negated: Bools | None = None
) -> tuple[Terms, Hashes]:
    """Sets from token sequences, and the hash of each term's number.

    `term_hash` and `keep` have one value for each vocabulary entry, `negated` one for each token.
    """
    numbers = np.full(len(keep), -1, np.int32)
    numbers[keep], first = factorize(term_hash[keep])
    sequences = Terms(offsets, words * 2 if negated is None else words * 2 + negated)
    return sequences.take(np.arange(len(sequences)), numbers), term_hash[keep][first]


@njit(cache=True, nogil=True)
def _count_uses(entries: Ints, uses: Ints) -> None:
    for entry in entries:
        uses[entry >> 1] += 1


@njit(cache=True, nogil=True)
def _count_in_sets(offsets: Ints, entries: Ints, counted: Bools, counts: Ints) -> None:
    for row in range(len(counts)):
        for at in range(offsets[row], offsets[row + 1]):
            counts[row] += counted[entries[at]]


@njit(cache=True, nogil=True)
def _take(
    offsets: Ints, entries: Ints, rows: Ints, numbers: Ints, bounds: Ints, taken: Ints
) -> None:
    end = 0
    for index in range(len(rows)):
        start = end
        for at in range(offsets[rows[index]], offsets[rows[index] + 1]):
            entry = entries[np.uint64(at)]
            if len(numbers):
                entry = numbers[np.uint64(entry >> 1)] * 2 + (entry & 1)
            taken[np.uint64(end)] = entry
            end += entry >= 0
        if len(numbers):
            gap = 1  # Shell sort: insertion for a post, yet not quadratic for an essay
            while gap * 16 < end - start:
                gap = gap * 3 + 1
            while gap:
                for at in range(start + gap, end):
                    entry, place = taken[np.uint64(at)], at
                    while place >= start + gap and taken[np.uint64(place - gap)] > entry:
                        taken[np.uint64(place)] = taken[np.uint64(place - gap)]
                        place -= gap
                    taken[np.uint64(place)] = entry
                gap //= 3
            stop, end = end, min(end, start + 1)
            for at in range(start + 1, stop):  # of a repeated term, the negated use is kept
                end += taken[np.uint64(at)] >> 1 != taken[np.uint64(end - 1)] >> 1
                taken[np.uint64(end - 1)] = taken[np.uint64(at)]
        bounds[index + 1] = end
