"""Scored posts as reports: who said what of which claim, and how credibly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, lookup
from ...scoring.evidence.independence import DOUBTFUL
from ..claims.textwork import Scored


@dataclass(frozen=True)
class Reports:
    """In time order. A post with no source is a source of its own, after the named ones."""

    post: Ints
    source: Ints
    claim: Ints
    credibility: Floats
    independent: Bools
    shape: tuple[int, int]  # sources and claims

    @staticmethod
    def of(scored: Scored) -> "Reports":
        """Each post's own credibility on its own claim."""
        credibility = scored.posts.credibility
        post = np.flatnonzero((credibility != 0) & (scored.posts.claim >= 0))
        independent = scored.posts.independence[post] >= DOUBTFUL
        return Reports.on(scored, post, scored.posts.claim[post], credibility[post], independent)

    @staticmethod
    def on(
        scored: Scored, post: Ints, claim: Ints, credibility: Floats, independent: Bools
    ) -> "Reports":
        source, named = scored.posts.source[post], scored.corpus.sources
        anonymous = np.flatnonzero(source < 0)
        number, first = factorize(post[anonymous].astype(np.int64))
        source[anonymous] = named + number
        shape = named + len(first), scored.claims
        return Reports(post, source, claim, credibility, independent, shape)

    def copied(self, scored: Scored) -> tuple[Bools, Ints]:
        """Whether each report is a copy, and the source that it copies, or -1."""
        copy, family = scored.copy[self.post], scored.family[self.post]
        return copy, np.where(copy, lookup(scored.posts.source, family), -1)

    @cached_property
    def last(self) -> Ints:
        """Each source's last report on each claim."""
        return _last_of(self.source.astype(np.int64) << 32 | self.claim)

    @cached_property
    def witnesses(self) -> Ints:
        """Each source's last independent report on each claim, unless it later changed sides."""
        pair, first = factorize(self.source.astype(np.int64) << 32 | self.claim)
        side = np.empty(len(first), np.bool_)
        side[pair] = self.credibility > 0
        standing = np.flatnonzero(self.independent & ((self.credibility > 0) == side[pair]))
        return standing[_last_of(pair[standing].astype(np.int64))]

    def witnesses_by_claim(self) -> tuple[Ints, Ints]:
        """How many independent sources are for each claim, and how many against."""
        sides = 2 * self.claim[self.witnesses] + (self.credibility[self.witnesses] < 0)
        counts = np.bincount(sides, minlength=2 * self.shape[1])
        return counts[::2], counts[1::2]


def _last_of(keys: Ints) -> Ints:
    return len(keys) - 1 - factorize(keys[::-1])[1][::-1]
