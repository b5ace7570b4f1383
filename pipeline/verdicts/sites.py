"""How many different sites carry each claim, going by the links of the posts that assert it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed

from ...data.arrays import Hashes, Ints
from ...data.grouping import factorize
from ...data.hashing import hash_strings, mix
from ...scoring.text.links import sites_of
from ..cache import Memo, key_of
from ..columns import Columns, rows_of, summed, table_of, whole
from ..flow import combined, each, once
from ..posts.records import column, has, hashes
from ..posts.texts import Texts
from ..recall import recalled
from ..schemas import HASH, NUMBER, declare
from ..scored import Scored

_REGULAR = 3  # other claims that a site must carry; a hoax often has a site of its own
_CARRIED = declare(claim=NUMBER, site=HASH)


def count_sites(scored: Scored) -> Delayed:
    memo = Memo(scored.memos, key_of("sites"))
    carried = each(find_sites, scored.records, scored.posts, scored.texts, memo=memo)
    return once(count_regular, combined(carried, _distinct), claims=len(scored.claims))


def find_sites(records: pa.Table, scored: pa.Table, texts: Texts, memo: Memo) -> pa.Table:
    posts, read = Columns(scored), Columns(texts.table)
    linking = (read.link != 0)[posts.text_row] | has(records, "links")
    rows = np.flatnonzero(linking & (posts.credibility > 0))
    key = mix(hashes(records, "links")[rows], read.text_hash[posts.text_row[rows]])
    first = factorize(mix(key, posts.claim[rows].astype(np.int64)))[1]
    rows = rows[first]

    def find(new: Ints) -> Hashes:
        # A text may show only the platform's shortener, where `links` has the real address.
        words = pc.coalesce(*(column(records, name).take(rows[new]) for name in ("links", "text")))
        return hash_strings(sites_of(whole(words)))

    site = recalled(memo, find, key[first], read.text_hash)
    return _distinct(rows_of(table_of(_CARRIED, claim=posts.claim[rows], site=site), site != 0))


def _distinct(carried: pa.Table) -> pa.Table:
    return summed(carried, ["claim", "site"], [])


def count_regular(carried: pa.Table, claims: int) -> Ints:
    site = factorize(Columns(carried).site)[0]
    return np.bincount(Columns(carried).claim[np.bincount(site)[site] > _REGULAR], minlength=claims)
