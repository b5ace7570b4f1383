"""Posts that deny a claim from wherever they stand: by negating its words, or as they were read."""

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import lookup, positions
from ...scoring.classifiers.language import FOREIGN
from ...scoring.close_reading.relations import Links
from ...scoring.evidence.corrections import CorrectionIndex, negating
from ...scoring.evidence.independence import DOUBTFUL
from ...scoring.evidence.profiles import POSTS_READ, Profiles, rarities
from ..columns import Columns, best_rows, joined, rows_of, table_of, whole
from ..flow import combined, each, once
from ..posts.texts import Texts, terms_of
from ..schemas import HASH, NUMBER, SCORE, WEIGHT, declare
from ..scored import Scored

_STATES = 0.7  # the least `worth` of a reply that says something of its own
_ASSERTING = declare(claim=NUMBER, terms=pa.large_list(HASH), rarity=pa.large_list(SCORE))
DENIALS = declare(post=pa.int64(), claim=NUMBER, strength=WEIGHT)  # `post` is a row of its slice


def correction_index(scored: Scored) -> Delayed:
    asserting = combined(each(find_asserting, scored.posts, scored.texts), _first_few)
    sizes = combined(each(count_asserting, scored.posts, scored.texts))
    return once(index_claims, asserting, sizes, scored.statements)


def find_corrections(posts: Columns, texts: Texts, index: CorrectionIndex) -> pa.Table:
    """A slice's `DENIALS`. One counts by how plainly it is worded as a correction."""
    readable = (texts.scores.foreign <= FOREIGN)[posts.text_row]
    rows = np.flatnonzero(negates(posts, texts) & readable & (posts.independence >= DOUBTFUL))
    sets = texts.terms.take(posts.text_row[rows])
    found, claim, strength = index.match(
        sets, texts.vocabulary, _rarities(texts), posts.claim[rows]
    )
    post = rows[found]
    plainness = np.minimum(2 * texts.scores.correction[posts.text_row[post]], 1)
    return table_of(DENIALS, post=post, claim=claim, strength=strength * np.sqrt(plainness))


def read_corrections(posts: Columns, texts: Texts, corrections: Links) -> pa.Table:
    """The slice's `DENIALS` that close reading found."""
    rows = np.flatnonzero(~posts.fixed & ~posts.ignored & (posts.independence >= DOUBTFUL))
    hashes = Columns(texts.table).text_hash[posts.text_row[rows]]
    read = np.isin(hashes, corrections.first)
    links = {"claim": corrections.second.astype(np.int32), "strength": corrections.probability**2}
    found = pa.table({"text": hashes[read], "post": rows[read]}).join(
        pa.table({"text": corrections.first} | links), "text", join_type="inner", use_threads=False
    )
    found = found.sort_by([("post", "ascending"), ("claim", "ascending")])
    return found.select(DENIALS.names).cast(DENIALS)


def negates(posts: Columns, texts: Texts) -> Bools:
    return (negating(texts.terms) > 0)[posts.text_row] & ~posts.fixed & ~posts.ignored


def negative_claims(statements: pa.Table) -> Bools:
    """Those that deny or correct something. A negation in passing is not enough."""
    stated, _ = terms_of(statements)
    much = negating(stated) >= np.clip(stated.sizes / 5, 1, 2)
    return np.asarray(much | (Columns(statements).correction > 0.5))


def brief_replies(posts: Columns, texts: Texts) -> Bools:
    """The replies that state nothing of their own."""
    return posts.is_reply & ~posts.fixed & (texts.scores.worth < _STATES)[posts.text_row]


def _asserting(posts: Columns, texts: Texts) -> Ints:
    own = (posts.credibility > 0) & (posts.independence >= DOUBTFUL)
    return np.flatnonzero(own & ~brief_replies(posts, texts))


def _rarities(texts: Texts) -> Floats:
    return rarities(texts.terms.uses(len(texts.vocabulary)), len(texts))


def _first_few(posts: pa.Table) -> pa.Table:
    return best_rows(posts, ["claim"], np.zeros(len(posts)), POSTS_READ)


def find_asserting(scored: pa.Table, texts: Texts) -> pa.Table:
    rows = _asserting(Columns(scored), texts)
    posts = Columns(_first_few(scored.select(["claim", "text_row"]).take(rows)))
    sets = texts.terms.take(posts.text_row)
    rarity = _rarities(texts).astype(np.float32)[sets.numbers]
    lists = pa.LargeListArray.from_arrays(sets.offsets, rarity)
    return table_of(_ASSERTING, texts.portable(posts.text_row), claim=posts.claim, rarity=lists)


def count_asserting(scored: pa.Table, texts: Texts) -> pa.Table:
    posts = Columns(scored)
    claim, count = np.unique(posts.claim[_asserting(posts, texts)], return_counts=True)
    return pa.table({"claim": claim, "posts": count})


def index_claims(asserting: pa.Table, sizes: pa.Table, statements: pa.Table) -> CorrectionIndex:
    """From the posts that assert each claim or, where there is none, from its statement."""
    size = np.bincount(Columns(sizes).claim, Columns(sizes).posts, len(statements))
    posts = joined(
        t.select(["claim", "terms"]) for t in (asserting, rows_of(statements, size == 0))
    )
    sets, vocabulary = terms_of(posts)
    terms, known = (whole(asserting[name]).flatten().to_numpy() for name in ("terms", "rarity"))
    rarity = lookup(
        known, positions(vocabulary >> 1, terms >> 1), rarities(np.zeros(1, np.int64), 0)[0]
    )
    profiles = Profiles.of(sets, Columns(posts).claim, rarity, len(statements))
    return CorrectionIndex.of(profiles, vocabulary, size)
