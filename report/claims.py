"""The claims that a report shows, their verdicts in words, and what stands behind each."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.arrays import Bools, Ints
from .columns import Run, Tables, first_of_each, numbers, on_claims, plain
from .volume import bars

CLAIM_BARS = 48
_POSTS_PER_ROLE, _LINKS, _RIVALS = 3, 5, 8
_ROLES = pa.array(["statement", "first", "for", "against", "correction"])
_DISPUTED_SOURCES, _DISPUTED_SHARE = 2, 0.2
_LEANS_FALSE, _LEANS_TRUE = 0.35, 0.65
_LINK = r"\s*\bhttps?://\S+"


def disputed(claims: pa.Table) -> Bools:
    """Undecided and not leaning true, with several independent sources against it."""
    against, sources = numbers(claims["sources_against"]), numbers(claims["sources_for"])
    contested = against >= np.maximum(_DISPUTED_SOURCES, _DISPUTED_SHARE * (against + sources))
    checked = pc.match_substring(claims["set_by_analyst"], "verdict").fill_null(False).to_numpy()
    open_question = has_verdict(claims, "unverified") & ~checked
    return contested & open_question & (numbers(claims["probability"]) < _LEANS_TRUE)


def has_verdict(claims: pa.Table, verdict: str) -> Bools:
    return pc.equal(claims["verdict"], verdict).to_numpy()


def doubtful(claims: pa.Table) -> Ints:
    """The rows of false and disputed claims, which keep the table's order of reach."""
    return np.flatnonzero(has_verdict(claims, "false") | disputed(claims))


def choose(claims: pa.Table, most: int) -> pa.Table:
    """What an analyst set comes first, then doubtful claims, then the rest by reach."""
    by_hand = np.flatnonzero(claims["set_by_analyst"].is_valid().to_numpy())[: most // 4]
    rows = np.union1d(by_hand, doubtful(claims)[: most // 2])
    others = np.setdiff1d(np.arange(min(most, len(claims))), rows)
    return claims.take(np.union1d(rows, others[: most - len(rows)]))


def in_words(claims: pa.Table) -> list[dict[str, Any]]:
    """Each claim's columns, with its `status`, the `label` for it, and its `chance` in words."""
    columns = plain(_without_links(claims))
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for claim, contested in zip(rows, disputed(claims).tolist(), strict=True):
        status = claim["status"] = "disputed" if contested else claim["verdict"]
        if "verdict" in (claim["set_by_analyst"] or ""):
            claim["label"], claim["chance"] = status.capitalize(), "checked by an analyst"
            continue
        claim["label"] = f"Likely {status}" if status in ("true", "false") else status.capitalize()
        claim["chance"] = _chance(claim["probability"], decided=claim["verdict"] != "unverified")
    return rows


def _chance(probability: float, decided: bool) -> str:
    chance = f"{percent(probability)} chance it is true"
    if decided:
        return chance
    if _LEANS_FALSE < probability < _LEANS_TRUE:
        return f"could go either way: {chance}"
    return f"leans {'true' if probability > 0.5 else 'false'}: {chance}"


def _without_links(claims: pa.Table) -> pa.Table:
    """A claim reads better without its post's links, unless they are all there is."""
    text = claims["text"]
    bare = pc.utf8_trim(pc.replace_substring_regex(text, _LINK, ""), " \n:-–|")
    return claims.drop_columns("text").append_column(
        "text", pc.if_else(pc.equal(bare, ""), text, bare)
    )


def percent(probability: float) -> str:
    """Never 0% or 100%: posts cannot prove anything."""
    if not 0.01 <= probability <= 0.99:
        return "under 1%" if probability < 0.5 else "over 99%"
    return f"{probability:.0%}"


def details(tables: Tables, run: Run, claims: pa.Table) -> dict[str, Any]:
    """The evidence, links, rivals and spread of `claims`; `claim` is a row number among them."""
    ids = claims["claim_id"]
    evidence = on_claims(tables["evidence"], ids)
    evidence = evidence.take(np.argsort(-np.abs(numbers(evidence["weight"])), kind="stable"))
    role = numbers(pc.index_in(evidence["role"], _ROLES))
    evidence = evidence.take(
        first_of_each(numbers(evidence["claim"]) * len(_ROLES) + role, _POSTS_PER_ROLE)
    )
    links = on_claims(tables["links"], ids).sort_by([("posts", "descending")])
    links = links.take(first_of_each(numbers(links["claim"]), _LINKS))
    spread = on_claims(tables["spread"], ids)
    return {
        "evidence": plain(evidence.drop_columns("weight")),
        "links": plain(links),
        "rivals": plain(_rivals(tables, ids)),
        "spread": bars(spread, numbers(spread["claim"]), len(ids), run, CLAIM_BARS),
    }


def _rivals(tables: Tables, ids: pa.ChunkedArray) -> pa.Table:
    """Rivals carry their text, since they may be too small to be shown themselves."""
    rivals, claims = on_claims(tables["rivals"], ids), tables["claims"]
    named = pc.is_in(claims["claim_id"], rivals["rival_id"].combine_chunks())
    claims = _without_links(claims.select(["claim_id", "text"]).filter(named))
    row = pc.index_in(rivals["rival_id"], claims["claim_id"].combine_chunks())
    rivals = rivals.append_column("text", claims["text"].take(row)).take(pc.sort_indices(row))
    return rivals.take(first_of_each(numbers(rivals["claim"]), _RIVALS))
