"""Claims that exclude one another: by their figures, or because one corrects the other."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Ints
from ...data.grouping import best_in_group, factorize, lookup
from ...scoring.evidence.rivals import Figures, Rivals
from ...scoring.text.tokens import tokenize
from ..claims.textwork import Scored
from ..posts.digest import NO_TIME, Columns
from .testimony import Testimony, share_so_far

RELATIONS = ("rival", "superseded by", "supersedes")
Read = Callable[[Ints], pa.ChunkedArray]  # posts to their texts
_CLAIMS, _READ = 5_000, 10  # the best attested claims, and their posts, that are read for figures
_PLAIN = 0.3  # the least credibility of a correction that makes its own claim a rival


@dataclass(frozen=True)
class Rivalry:
    figures: Rivals
    corrected: Ints
    correcting: Ints  # the claim whose statement corrects it
    claims: int

    @staticmethod
    def of(scored: Scored, testimony: Testimony, read: Read) -> "Rivalry":
        reports, claims = testimony.reports, scored.claims
        support = np.maximum(reports.credibility, 0) * reports.independent
        so_far = share_so_far(reports.claim, support, claims)
        halfway = np.flatnonzero((so_far >= 0.5) & (support > 0))
        halfway = halfway[factorize(reports.claim[halfway].astype(np.int64))[1]]
        middle = np.full(claims, NO_TIME)
        middle[reports.claim[halfway]] = scored.corpus.time[reports.post[halfway]]
        # A claim with no date replaces none.
        total = np.bincount(reports.claim, support, claims) * (middle != NO_TIME)
        chosen = np.argsort(-total, kind="stable")[:_CLAIMS]
        among = np.bincount(chosen, minlength=claims)[reports.claim] * support > 0
        rows = best_in_group(np.where(among, reports.claim, -1), support, claims, _READ)
        rows = rows[rows >= 0]
        texts = read(np.append(scored.statement[chosen], reports.post[rows])).fill_null("")
        given = Figures.of(tokenize(texts), np.append(chosen, reports.claim[rows]), len(chosen))
        figures = given.rivals(testimony.profiles, total, middle)

        own = scored.posts.claim[reports.post]
        heads = (lookup(scored.statement, own) == reports.post) & (own != reports.claim)
        rows = np.flatnonzero(heads & (reports.credibility <= -_PLAIN))
        return Rivalry(figures, reports.claim[rows], own[rows], claims)

    def among(self, claims: Ints) -> Bools:
        return np.bincount(claims, minlength=self.claims) > 0

    @property
    def superseded(self) -> Bools:
        """A later figure replaced theirs, and not merely because a toll rose."""
        return self.among(self.figures.earlier[self.figures.replaced & ~self.figures.outgrown])

    @property
    def outgrown(self) -> Bools:
        return self.among(self.figures.earlier[self.figures.outgrown])

    def links(self, false: Bools) -> Columns:
        """Each pair from both sides. A correction supersedes only a claim that is `false`."""
        earlier = np.concatenate([self.figures.earlier, self.corrected])
        later = np.concatenate([self.figures.later, self.correcting])
        replaced = np.concatenate([self.figures.replaced, false[self.corrected]]) & ~false[later]
        pair = np.minimum(earlier, later).astype(np.int64) << 32 | np.maximum(earlier, later)
        once = factorize(pair)[1]
        return {
            "claim": np.concatenate([earlier[once], later[once]]),
            "rival": np.concatenate([later[once], earlier[once]]),
            "relation": np.concatenate([1 * replaced[once], 2 * replaced[once]]),
        }
