"""The result's tables, from the run's arrays and the strings of the posts that they show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data import schema
from ...data.arrays import Array, Bools, Ints
from ...data.grouping import lookup
from ...data.hashing import hash_strings
from ...data.identity import short_codes
from ...data.pseudonyms import Pseudonyms
from ..analyst import Analyst
from ..claims.textwork import Scored
from ..posts.batches import ScoredBatch
from ..posts.corpus import Each
from ..verdicts.judging import Findings, Verdicts
from ..verdicts.reports import Reports
from ..verdicts.rivalry import RELATIONS
from . import summaries
from .shown import Shown, fetch


def claim_ids(
    scored: Scored,
    sentences: Sequence[str],
    batches: Sequence[ScoredBatch],
    pseudonyms: Pseudonyms | None,
    each: Each,
) -> pa.Array:
    """A claim is named after its earliest post or its tracked sentence, or as the user named it."""
    hashes = lookup(scored.corpus.id, summaries.first_posts(scored), 0)
    hashes[: len(sentences)] = hash_strings(sentences)
    ids = short_codes("c", pseudonyms.hide(~hashes) if pseudonyms else hashes)
    if "claim" not in scored.corpus.given or pseudonyms:
        return ids
    given = fetch(batches, scored, scored.statement, each, "claim").of(scored.statement, "claim")
    return pc.coalesce(given, ids).combine_chunks()


def build_tables(
    scored: Scored,
    reports: Reports,
    verdicts: Verdicts,
    reach: summaries.Reach,
    ids: pa.Array,
    batches: Sequence[ScoredBatch],
    analyst: Analyst,
    each: Each,
) -> dict[str, pa.Table]:
    first, found = reach.first, verdicts.findings
    evidence, _ = each(
        lambda job: job(),
        [lambda: summaries.evidence(scored, found, first), lambda: found.reports.last],
    )
    spread, links = reach.spread, reach.links
    shown = fetch(batches, scored, np.concatenate([evidence["post"], links["post"]]), each)
    claims = _claims(scored, verdicts, ids, shown, first, analyst.event.track)
    by_reach = np.argsort(-claims["posts"].to_numpy(), kind="stable")
    post = evidence["post"]
    copy, parent = reports.copied(scored)
    claim_row = np.argsort(by_reach).astype(np.int32)
    return {
        "claims": claims.take(by_reach),
        "sources": _sources(scored, verdicts, reach.handles, analyst),
        "evidence": _table(
            schema.EVIDENCE,
            claim_id=ids.take(evidence["claim"]),
            role=_named(summaries.ROLES, evidence["role"]),
            post_id=shown.of(post, "id"),
            **{name: shown.of(post, name) for name in ("source", "time", "text", "url")},
            weight=evidence["weight"],
            set_by_analyst=np.isin(post, scored.corrected),
        ),
        "rivals": _rivals(found, verdicts, ids),
        "spread": _table(
            schema.SPREAD,
            claim_id=ids.take(pa.array(spread["claim"], mask=spread["claim"] < 0)),
            **spread,
        ),
        "links": _table(
            schema.LINKS,
            claim_id=ids.take(links["claim"]),
            url=shown.of(links["post"], "link"),
            **links,
        ),
        "reports": _table(
            schema.REPORTS,
            source=reports.source,
            claim=claim_row[reports.claim],
            credibility=reports.credibility,
            copy=copy,
            parent=parent,
        ),
        "tsc": _table(
            schema.TSC,
            source=found.reports.source,
            claim=claim_row[found.reports.claim],
            credibility=found.reports.credibility,
        ),
    }


def _claims(
    scored: Scored,
    verdicts: Verdicts,
    ids: pa.Array,
    shown: Shown,
    first: Ints,
    sentences: Sequence[str],
) -> pa.Table:
    def count(posts: Bools | slice) -> Ints:
        return np.bincount(scored.posts.claim[posts] + 1, minlength=scored.claims + 1)[1:]

    tracked = np.arange(scored.claims) < len(sentences)
    stated = shown.of(scored.statement[~tracked], "text")
    stated = pc.replace_substring_regex(stated, r"^(?i:rt ?@\S+ )+", "")
    supporters, deniers = verdicts.findings.reports.witnesses_by_claim()
    merged = np.isin(np.arange(scored.claims), scored.merged)
    set_by = np.select([verdicts.checked, tracked, merged], [1, 2, 3], 0)
    return _table(
        schema.CLAIMS,
        claim_id=ids,
        text=pa.chunked_array([pa.array(sentences, pa.string()), *stated.chunks]),
        probability=verdicts.probability,
        verdict=verdicts.verdict,
        reason=verdicts.reason,
        posts=count(slice(None)),
        posts_for=count(scored.posts.attitude > 0),
        posts_against=count(scored.posts.attitude < 0),
        copies=count(scored.copy),
        sources_for=supporters,
        sources_against=deniers,
        first_time=shown.of(first, "time"),
        set_by_analyst=_named([None, "verdict", "tracked", "merged"], set_by),
        **verdicts.findings.signals,
    )


def _rivals(found: Findings, verdicts: Verdicts, ids: pa.Array) -> pa.Table:
    if found.rivalry is None:
        return schema.RIVALS.empty_table()
    links = found.rivalry.links(np.asarray(pc.equal(verdicts.verdict, "false")))
    return _table(
        schema.RIVALS,
        claim_id=ids.take(links["claim"]),
        rival_id=ids.take(links["rival"]),
        relation=_named(RELATIONS, links["relation"]),
    )


def _sources(
    scored: Scored, verdicts: Verdicts, names: pa.ChunkedArray, analyst: Analyst
) -> pa.Table:
    found, reports = verdicts.findings, verdicts.findings.reports
    named, last = scored.corpus.sources, reports.last

    def total(source: Ints, weights: Array | None = None) -> Array:
        return np.bincount(source, weights, named)[:named]

    return _table(
        schema.SOURCES,
        source=names,
        reliability=found.reliability[:named],
        weight=total(reports.source[last], np.abs(reports.credibility[last])),
        posts=total(scored.posts.source[scored.posts.source >= 0]),
        claims=total(reports.source[last]),
        group=pa.array(verdicts.group + 1, pa.int64(), mask=verdicts.group < 0),
        set_by_analyst=_named(
            [None, "trusted", "ignored"], np.where(analyst.sources("ignored"), 2, verdicts.trusted)
        ),
    )


def _named(names: Sequence[str | None], codes: Ints) -> pa.Array:
    return pa.array(names, pa.string()).take(codes)


def _table(layout: pa.Schema, **columns: Any) -> pa.Table:
    return pa.Table.from_pydict(columns, layout)
