"""The result's tables that grow only with the claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed

from ...data import schema
from ...data.arrays import Hashes, Ints
from ...data.identity import short_codes
from ...data.pseudonyms import TIME_STEP, Pseudonyms
from ...deploy.runner import share
from ...scoring.claims.wording import tidy
from ...scoring.text.links import first_links
from ...scoring.text.tokens import tokenize
from ..analyst import Analyst
from ..columns import Columns, table_of, whole
from ..flow import once
from ..posts.fetching import fetch, ranks_in, shown
from ..scored import Scored
from ..verdicts.judging import Verdicts
from ..verdicts.queue import check_next
from ..verdicts.rivalry import RELATIONS
from . import summaries

# A repost's text may end in the middle of a link.
_CUT_SHORT = r"^[^.]*\.?\w?$|//t\.co(/\w{0,7})?$"
_TEXTS_AT_ONCE = 2**18


@dataclass(frozen=True)
class ClaimNames:
    """How the result refers to each claim."""

    id: pa.Array
    story: pa.Array
    row: Ints  # in the claims table, which has the largest first
    former: pa.Array  # the ids that were merged into it

    @staticmethod
    def of(scored: Scored, pseudonyms: Pseudonyms | None) -> "ClaimNames":
        """A claim is named after a post or its tracked sentence, or as the user named it."""
        claims = scored.claims

        def codes(names: Hashes) -> pa.Array:
            return short_codes("c", pseudonyms.post_hashes(names) if pseudonyms else names)

        ids = codes(claims.name)
        if not pseudonyms:
            ids = pc.coalesce(whole(scored.stated["given_id"]), ids)
        former: list[str | None] = [None] * len(claims)
        gone = Columns(claims.merged_away)
        for claim, code in zip(gone.claim.tolist(), codes(gone.name).to_pylist(), strict=True):
            former[claim] = f"{former[claim]} {code}" if former[claim] else code
        row = np.argsort(np.argsort(-claims.posts, kind="stable")).astype(np.int32)
        return ClaimNames(ids, ids.take(claims.story), row, pa.array(former, pa.string()))

    def of_each(self, claim: Ints) -> dict[str, pa.Array]:
        """The `claim_id` and `story_id` of each claim; nulls for -1."""
        rows = pa.array(claim, mask=claim < 0)
        return {"claim_id": self.id.take(rows), "story_id": self.story.take(rows)}


def claim_tables(
    scored: Scored, verdicts: Verdicts, names: ClaimNames, analyst: Analyst
) -> tuple[dict[str, Delayed], Delayed]:
    """The tables by their names, and the seconds in each interval of the spread."""
    found, edited, naming = verdicts.findings, analyst.corrected_posts(), share(names)
    witnesses, links = summaries.weightiest(scored, found), summaries.most_shared(scored)
    firsts, earliest = summaries.first_assertions(scored), scored.claims.first
    known = share(pa.table({"rank": np.append(earliest, edited[0])}))
    ranks = once(ranks_in, scored.statements, known, firsts, witnesses, links)
    fetched = fetch(scored.records, scored.posts, ranks)
    cells, seconds = summaries.spread(scored, found, TIME_STEP * analyst.event.pseudonymize)
    reworded = analyst.statements(len(scored.claims))
    worded = once(word_claims, scored.statements, share(reworded), len(analyst.event.track))
    judged = share(_judged(scored, verdicts, analyst, reworded))
    began = once(first_times, share(earliest), firsts, fetched)
    quoted = scored.statements, firsts, share(edited), witnesses
    return {
        "claims": once(list_claims, judged, worded, began, cells, naming),
        "evidence": once(list_evidence, *quoted, fetched, naming),
        "rivals": share(_rivals(verdicts, names.id)),
        "spread": once(name_spread, cells, naming),
        "links": once(list_links, links, fetched, naming),
    }, seconds


def name_spread(cells: pa.Table, names: ClaimNames) -> pa.Table:
    spread = summaries.list_spread(cells)
    when = {"time": spread["time"].cast(schema.TIME), **names.of_each(Columns(spread).claim)}
    return table_of(schema.SPREAD, spread, **when)


def list_links(links: pa.Table, fetched: pa.Table, names: ClaimNames) -> pa.Table:
    links = links.sort_by([("claim", "ascending"), ("posts", "descending")])
    texts = shown(fetched, Columns(links).rank)["text"]
    urls = _in_pieces(lambda some: first_links(some, tokenize(some)), texts)
    links = table_of(schema.LINKS, links, url=urls, **names.of_each(Columns(links).claim))
    return links.filter(pc.invert(pc.match_substring_regex(urls, _CUT_SHORT)))


def word_claims(statements: pa.Table, reworded: pa.Array, tracked: int) -> pa.ChunkedArray:
    stated, is_tracked = statements["text"], np.arange(len(statements)) < tracked
    return pc.coalesce(reworded, pc.if_else(is_tracked, stated, _in_pieces(tidy, stated)))


def _in_pieces(work: Callable[[pa.Array], pa.Array], texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Work on millions of texts at once would take many times their memory."""
    starts = range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
    return pa.chunked_array([work(whole(texts.slice(at, _TEXTS_AT_ONCE))) for at in starts])


def first_times(earliest: Ints, firsts: pa.Table, fetched: pa.Table) -> pa.ChunkedArray:
    """Of each claim's first assertion, or else of its `earliest` post."""
    first = earliest.copy()
    first[Columns(firsts).claim] = Columns(firsts).rank
    return shown(fetched, first)["time"]


def _judged(
    scored: Scored, verdicts: Verdicts, analyst: Analyst, reworded: pa.Array
) -> dict[str, Any]:
    """The columns of the claims table that the client already has."""
    claims, summary = len(scored.claims), verdicts.findings.heard.summaries
    written = scored.close.sentences or pa.nulls(claims, pa.string())
    tallies = {name: scored.tallies[name][:claims] for name in scored.tallies.column_names}
    return tallies | {
        "probability": verdicts.probability,
        "verdict": verdicts.verdict,
        "reason": verdicts.reason,
        "sources_for": summary.supporters,
        "sources_against": summary.deniers,
        "set_by_analyst": analyst.marks(verdicts.checked),
        "read_closely": scored.claims.read_closely,
        "machine_text": pc.if_else(reworded.is_valid(), None, written),
        **verdicts.findings.signals,
        **check_next(scored, verdicts),
    }


def list_claims(
    judged: dict[str, Any],
    text: pa.ChunkedArray,
    first_time: pa.ChunkedArray,
    cells: pa.Table,
    names: ClaimNames,
) -> pa.Table:
    columns = judged | names.of_each(np.arange(len(text))) | summaries.count_sides(cells, len(text))
    columns |= {"text": text, "first_time": first_time, "former_ids": names.former}
    return table_of(schema.CLAIMS, **columns).take(np.argsort(names.row))


def list_evidence(
    statements: pa.Table,
    firsts: pa.Table,
    edited: tuple[Ints, Ints],
    witnesses: pa.Table,
    fetched: pa.Table,
    names: ClaimNames,
) -> pa.Table:
    """`edited` has the ranks of the posts whose stance the analyst set, and their claims."""
    quoted = {
        "statement": (np.arange(len(statements)), Columns(statements).rank),
        "first": (Columns(firsts).claim, Columns(firsts).rank),
        "edited": edited[::-1],
    }
    order = [("claim", "ascending"), ("denies", "ascending"), ("weight", "descending")]
    best = Columns(witnesses.sort_by(order))
    claims, ranks = zip(*quoted.values(), strict=True)
    roles = np.repeat(np.arange(len(quoted)), list(map(len, claims)))
    role = np.append(roles, len(quoted) + np.select([~best.denies, best.corrects], [0, 1], 2))
    claim, rank = np.concatenate([*claims, best.claim]), np.concatenate([*ranks, best.rank])
    rows = np.argsort(claim, kind="stable")
    rows = rows[rank[rows] >= 0]
    posts = shown(fetched, rank[rows])
    return table_of(
        schema.EVIDENCE,
        posts,
        **names.of_each(claim[rows]),
        role=named([*quoted, "for", "correction", "against"], role[rows]),
        post_id=posts["id"],
        weight=np.append(np.zeros(len(roles)), best.weight)[rows],
        set_by_analyst=np.isin(rank[rows], quoted["edited"][1]),
    )


def _rivals(verdicts: Verdicts, ids: pa.Array) -> pa.Table:
    if (rivalry := verdicts.findings.rivalry) is None:
        return schema.RIVALS.empty_table()
    links = rivalry.links(np.asarray(pc.equal(verdicts.verdict, "false")))
    return table_of(
        schema.RIVALS,
        claim_id=ids.take(links["claim"]),
        rival_id=ids.take(links["rival"]),
        relation=named(RELATIONS, links["relation"]),
    )


def named(names: Sequence[str | None], codes: Ints) -> pa.Array:
    return pa.array(names, pa.string()).take(codes)
