"""Claims that exclude one another: by their figures, or because one corrects the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize_pairs, positions
from ...data.variables import Variable
from ...deploy.runner import share
from ...scoring.close_reading.relations import Links
from ...scoring.evidence.corrections import CorrectionIndex
from ...scoring.evidence.rivals import Figures, Rivals
from ...scoring.text.tokens import tokenize
from ..columns import Columns, rows_of
from ..flow import combined, each, once
from ..schemas import NO_TIME
from ..scored import Scored
from ..timelines.replaced import replaced_figures
from .reports import HeardReports
from .samples import MOST_CLAIMS
from .testimony import PLAIN_DENIAL

RELATIONS = ("rival", "superseded by", "supersedes")
_LIVE = 0.5  # the share of a claim's support from which its rival keeps it from being confirmed


@dataclass(frozen=True)
class Rivalry:
    figures: Rivals
    corrected: Ints
    correcting: Ints  # the claim whose statement corrects it
    versions: Links  # that close reading found to exclude one another
    support: Floats  # of each claim

    def among(self, claims: Ints) -> Bools:
        return np.bincount(claims, minlength=len(self.support)) > 0

    @property
    def superseded(self) -> Bools:
        """A later figure replaced theirs, and not merely because a toll rose."""
        return self.among(self.figures.earlier[self.figures.replaced & ~self.figures.outgrown])

    @property
    def outgrown(self) -> Bools:
        return self.among(self.figures.earlier[self.figures.outgrown])

    @property
    def rivalled(self) -> Bools:
        """Another version stands beside theirs, and neither has had the last word."""
        figures = np.stack([self.figures.earlier, self.figures.later])[:, ~self.figures.replaced]
        pairs = np.hstack([figures, np.stack([self.versions.first, self.versions.second])])
        claim, rival = pairs.ravel(), pairs[::-1].ravel()
        live = (self.support[rival] >= _LIVE * self.support[claim]) & ~self.superseded[rival]
        return self.among(claim[live & ~self.outgrown[rival] & ~self.outgrown[claim]])

    def with_timeline(
        self, timeline: pa.Table, variables: Sequence[Variable], statements: pa.ChunkedArray
    ) -> "Rivalry":
        """Add the claims whose figure a timeline showed and then left, each with its successor."""
        claims = np.argsort(-self.support, kind="stable")[:MOST_CLAIMS]
        found = replaced_figures(statements.take(claims), timeline, variables)
        pairs = [(one.claim, one.successor, one.outgrown) for one in found if one.successor >= 0]
        earlier, later, outgrown = np.array(pairs, np.int64).reshape(-1, 3).T
        more = Rivals(claims[earlier], claims[later], np.ones(len(pairs), np.bool_), outgrown > 0)
        return replace(self, figures=Rivals._make(map(np.append, more, self.figures)))

    def links(self, false: Bools) -> dict[str, Ints]:
        """Each pair from both sides. A correction supersedes only a claim that is `false`."""
        earlier = np.concatenate([self.figures.earlier, self.corrected, self.versions.first])
        later = np.concatenate([self.figures.later, self.correcting, self.versions.second])
        undecided = np.zeros(len(self.versions.first), np.bool_)
        replaced = np.concatenate([self.figures.replaced, false[self.corrected], undecided])
        replaced &= ~false[later]
        once = factorize_pairs(*np.sort([earlier, later], axis=0))[1]
        return {
            "claim": np.concatenate([earlier[once], later[once]]),
            "rival": np.concatenate([later[once], earlier[once]]),
            "relation": np.concatenate([1 * replaced[once], 2 * replaced[once]]),
        }


def find_rivalry(scored: Scored, heard: HeardReports, samples: Delayed, index: Delayed) -> Delayed:
    corrections = combined(each(correcting_statements, heard.by_claim, scored.statements))
    summaries, versions = share(heard.summaries.table), share(scored.close.rivals)
    story = share(np.where(scored.claims.read_closely, scored.claims.story, -1))
    return once(compare_claims, summaries, samples, index, corrections, versions, story)


def correcting_statements(bucket: pa.Table, statements: pa.Table) -> pa.Table:
    reports = Columns(bucket)
    rows = np.flatnonzero(reports.credibility <= -PLAIN_DENIAL)
    own, claim = positions(reports.rank[rows], Columns(statements).rank), reports.claim[rows]
    pairs = pa.table({"claim": claim, "correcting": own})
    return rows_of(pairs, (own >= 0) & (own != claim))


def compare_claims(
    summaries: pa.Table,
    samples: pa.Table,
    index: CorrectionIndex,
    corrections: pa.Table,
    versions: Links,
    story: Ints,
) -> Rivalry:
    claims, posts = Columns(summaries), Columns(samples)
    given = Figures.of(tokenize(samples["text"]), posts.claim, int(posts.states.sum()))
    # A claim with no date replaces none.
    dated = claims.attested * (claims.middle != NO_TIME)
    figures = given.rivals(index.profiles, dated, claims.middle, story)
    pairs = Columns(corrections.sort_by([("correcting", "ascending"), ("claim", "ascending")]))
    return Rivalry(figures, pairs.claim, pairs.correcting, versions, claims.attested)
