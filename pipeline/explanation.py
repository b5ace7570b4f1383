"""Finds a claim in a result by its meaning or an id, and gathers the reasons for its verdict."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrays import Floats, Ints
from ..data.errors import InputError
from ..data.grouping import positions
from ..data.identity import named_after
from ..scoring.close_reading.search import relevance
from ..scoring.reader.reader import Reader
from ..scoring.reader.readings import Readings
from ..scoring.reader.vocabulary import plain
from ..scoring.text.content import content_sets
from ..scoring.text.tokens import tokenize

Row = dict[str, Any]
_OTHERS = 4  # further matches that are listed
_BY_WORDS, _LARGEST = 40, 600  # the claims that are read first, and next if none is a sure match
_SURE, _POSSIBLE = 0.6, 0.35  # the match that ends the search, and the least that is shown
_PER_SPREAD = 0.03  # added for each factor of e in a claim's posts: enough to settle near ties
_IN_A_POST = 0.8  # words count for less in a post on the claim than in its statement


class ResultFolder(Protocol):
    """What is needed of a `Result`."""

    folder: Path
    record: dict[str, Any]

    def has(self, name: str) -> bool: ...
    def table(self, name: str, columns: list[str] | None = None) -> pa.Table: ...


@dataclass(frozen=True)
class Explanation:
    """Rows of the result's tables."""

    claim: Row
    evidence: list[Row]
    rivals: list[Row]  # claims, each with its `relation`
    other_matches: list[Row]
    fact_checks: list[Row]


def explain(result: ResultFolder, query: str) -> Explanation:
    """`query` is a claim's id, a post's id, or the claim in any words."""
    claims, evidence = result.table("claims"), result.table("evidence")
    rows = _by_id(result, claims, query.strip())
    if not len(rows) and len(claims):
        reader = Reader.of(result.record["settings"].get("models"))
        rows = _by_meaning(reader, claims, _words_held(claims, evidence, query), query)
    if not len(rows):
        raise InputError(f"no claim in {result.folder} matches {query!r}")
    claim, *others = claims.take(rows[: 1 + _OTHERS]).to_pylist()
    own = pc.field("claim_id") == claim["claim_id"]
    rivals = [
        claims.filter(pc.field("claim_id") == link["rival_id"]).to_pylist()[0]
        | {"relation": link["relation"]}
        for link in result.table("rivals").filter(own).to_pylist()
    ]
    checks = (
        result.table("fact_checks").filter(own).to_pylist() if result.has("fact_checks") else []
    )
    return Explanation(claim, evidence.filter(own).to_pylist(), rivals, others, checks)


def _by_id(result: ResultFolder, claims: pa.Table, query: str) -> Ints:
    rows = np.flatnonzero(pc.equal(claims["claim_id"], query))
    if not len(rows) and "former_ids" in claims.column_names:
        former = pc.utf8_split_whitespace(claims["former_ids"].combine_chunks())
        rows = pc.list_parent_indices(former).filter(pc.equal(former.flatten(), query)).to_numpy()
    if len(rows) or " " in query:
        return rows
    posts = result.table("posts", ["id", "claim_id"])
    ids = pa.array([query, *named_after(posts, [query])["id"].to_pylist()])
    posts = posts.filter(pc.field("id").isin(ids))
    if len(posts) and posts["claim_id"].null_count == len(posts):
        raise InputError(f"the post {posts['id'][0]} is on no claim")
    return np.flatnonzero(pc.is_in(claims["claim_id"], posts["claim_id"].combine_chunks()))


def _by_meaning(reader: Reader, claims: pa.Table, held: Floats, query: str) -> Ints:
    """The best matches first; among near equals, the widest spread. Claims come largest first."""
    readings, spread = Readings(reader), _PER_SPREAD * np.log1p(claims["posts"].to_numpy())
    (sentence,) = readings.read(plain([query]))
    rows = np.argsort(-(held + spread), kind="stable")[:_BY_WORDS]
    for largest in (0, _LARGEST):
        rows = np.union1d(rows, np.arange(min(len(claims), largest)))
        texts = readings.read(plain(claims["text"].take(rows).to_pylist()))
        heard = relevance(readings, texts, sentence, held[rows])
        likeness = readings.encodings.likeness(texts, np.full(len(texts), sentence))
        match = (2 * heard + likeness + held[rows]) / 4
        if match.max() >= _SURE:
            break
    order = np.argsort(-(match + spread[rows]), kind="stable")
    return rows[order[match[order] >= _POSSIBLE]]


def _words_held(claims: pa.Table, evidence: pa.Table, query: str) -> Floats:
    """How much of the query each claim's statement, or a post that asserts it, holds."""
    asserted = evidence.filter(pc.field("role") == "for")
    claim = pc.index_in(asserted["claim_id"], claims["claim_id"].combine_chunks()).to_numpy()
    texts = [*claims["text"].chunks, *asserted["text"].chunks, pa.array([query])]
    tokens = tokenize(pa.chunked_array(texts))
    sets, _ = content_sets(tokens)
    term, owner = sets.numbers.astype(np.int64), sets.owners
    wanted = term[sets.offsets[-2] :]
    if not len(wanted):
        return np.zeros(len(claims))
    weight = np.log(1 + len(sets) / np.bincount(term))
    hits = positions(term, wanted) >= 0
    held = np.bincount(owner[hits], weight[term[hits]], len(sets)) / weight[wanted].sum()
    match = held[: len(claims)]
    np.maximum.at(match, claim, _IN_A_POST * held[len(claims) : -1])
    return match
