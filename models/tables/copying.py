"""How much of each claim in a table is its source's own, given who copies whom.

Agreeing with everyone proves nothing, so facts are weighed by how surprising they are. Two sources
are alike if they give the same surprising facts, and more so if they also speak of the same cells.
No truth is assumed, or copiers that outnumber the rest would never be seen to share an error.
"""

import numpy as np
from scipy.sparse import csr_array

from ...data.arrays import Floats, Ints
from ..facts import Facts

# Only the most active sources are compared, which keeps the cost linear in the rows.
MOST_COMPARED = 1000
# Independent sources with a common bias share up to about this much of their surprise.
_INNOCENT_OVERLAP = 0.6
# A copier may take only some cells, so different coverage is weak evidence of independence.
_WEIGHT_OF_COVERAGE = 0.25


def independence(facts: Facts) -> Floats:
    """For each claim, 1 over the number of sources like its own that give the same fact."""
    compared = np.argsort(-facts.activity, kind="stable")[:MOST_COMPARED]
    column = np.full(facts.n_sources, -1)
    column[compared] = np.arange(len(compared))
    claims, own = np.flatnonzero(column[facts.source] >= 0), np.ones(len(facts.source))
    fact, source = facts.fact[claims], column[facts.source[claims]]

    def by_source(rows: Ints, size: int, entries: Floats) -> csr_array:
        return csr_array((entries, (rows, source)), shape=(size, len(compared)))

    gave = by_source(fact, len(facts), np.ones(len(fact)))
    spoke = by_source(facts.cell[fact], facts.n_cells, np.ones(len(fact)))
    # The first pass only keeps a crowd of copiers from making its own facts unsurprising.
    surprise: Floats = (facts.choices[facts.cell] > 1).astype(float)
    for _ in range(2):
        same = (by_source(fact, len(facts), surprise[fact]).T @ gave).toarray()
        met = (by_source(facts.cell[fact], facts.n_cells, surprise[fact]).T @ spoke).toarray()
        own[claims] = 1 / (gave @ csr_array(_likeness(same, met)))[fact, source]
        surprise = 1 - facts.shares(facts.by_fact(own))
    return own


def _likeness(same: Floats, met: Floats) -> Floats:
    """From the surprise that two sources share, and each one's in the cells that both cover."""
    whole = np.diag(same)
    overall = same / (whole[:, None] + whole - same + 1)
    where_they_meet = same / (met + met.T - same + 1)
    overlap = _WEIGHT_OF_COVERAGE * overall + (1 - _WEIGHT_OF_COVERAGE) * where_they_meet
    likeness = np.maximum(overlap - _INNOCENT_OVERLAP, 0) / (1 - _INNOCENT_OVERLAP)
    np.fill_diagonal(likeness, 1)
    return likeness
