"""A result folder in the formats of other tools."""

import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .checks.own_checks import as_claim_review, checked_claims
from .errors import InputError
from .results import read_result_table

_CLAIM_REVIEW, _GRAPHS = (".jsonld", ".json"), (".graphml", ".gexf")
_MOST_EDGES = 1_000_000  # NetworkX needs about 2 GB to write so many, and Gephi more to open them
_OF_CLAIMS = ("claim_id", "story_id", "text", "verdict", "probability", "posts")
_OF_SOURCES = ("source", "reliability", "posts", "group")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export(
    folder: Path,
    path: Path,
    *,
    publisher: str | None = None,
    claims: int | None = None,
    replace: bool = False,
) -> str:
    """Write the format that `path`'s ending names. Returns a sentence on what was written."""
    ending = path.suffix.lower()
    if ending not in _CLAIM_REVIEW + _GRAPHS:
        raise InputError(f"{path}: end the name in .jsonld (ClaimReview), .graphml or .gexf")
    if path.exists() and not replace:
        raise InputError(f"{path} exists; name another file, or add --replace")
    content, summary = (
        _graph(folder, ending, claims) if ending in _GRAPHS else _reviews(folder, publisher)
    )
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return summary


def _reviews(folder: Path, publisher: str | None) -> tuple[bytes, str]:
    reviews = [as_claim_review(check, publisher) for check in checked_claims(folder)]
    if not reviews:
        raise InputError(
            f"the result in {folder} has no claim that an analyst checked, and the machine's "
            "verdicts are not fact-checks; add `[[checked]]` entries to the event file and rerun"
        )
    summary = f"Checked claims written as ClaimReview: {len(reviews):,}."
    if unlinked := sum("url" not in review for review in reviews):
        summary += f" Without a `url`, which search engines require: {unlinked:,}."
    # With `<` escaped, no post can end the script element that this is pasted into.
    text = json.dumps(reviews, ensure_ascii=False, indent=2).replace("<", "\\u003c")
    return f"{text}\n".encode(), summary


def _graph(folder: Path, ending: str, largest: int | None) -> tuple[bytes, str]:
    """An edge leads from a source to each claim that its posts assert or deny."""
    import networkx

    claims = read_result_table(folder, "claims")[:largest]
    sources = read_result_table(folder, "sources")
    reports = read_result_table(folder, "reports", ["source", "claim", "credibility"])
    # A post with no author has a number past those of the sources.
    shown = (reports["claim"].to_numpy() < len(claims)) & (
        reports["source"].to_numpy() < len(sources)
    )
    pairs = reports.filter(shown).group_by(["source", "claim"], use_threads=False)
    edges = pairs.aggregate([("credibility", "count"), ("credibility", "sum")])
    if len(edges) > _MOST_EDGES:
        raise InputError(
            f"the graph has {len(edges):,} edges, over the limit of {_MOST_EDGES:,}; "
            "keep only the largest claims with --claims"
        )
    graph, heard = networkx.DiGraph(), np.unique(edges["source"].to_numpy())
    for row, claim in enumerate(_attributes(claims, _OF_CLAIMS)):
        graph.add_node(f"c{row}", kind="claim", label=claim.pop("text", ""), **claim)
    for row, source in zip(heard, _attributes(sources.take(heard), _OF_SOURCES), strict=True):
        graph.add_node(f"s{row}", kind="source", label=source.pop("source", ""), **source)
    for edge in edges.to_pylist():
        credibility = edge["credibility_sum"]
        graph.add_edge(
            f"s{edge['source']}",
            f"c{edge['claim']}",
            weight=float(edge["credibility_count"]),
            credibility=credibility,
            stance="asserts" if credibility > 0 else "denies" if credibility < 0 else "both",
        )
    write = networkx.write_gexf if ending == ".gexf" else networkx.write_graphml_xml
    write(graph, content := io.BytesIO())
    summary = f"Wrote {len(claims):,} claims, {len(heard):,} sources and {len(edges):,} edges."
    return content.getvalue(), summary


def _attributes(table: pa.Table, names: tuple[str, ...]) -> list[dict[str, Any]]:
    """The formats have no null, and XML has no control characters."""
    rows = table.select([name for name in names if name in table.column_names]).to_pylist()
    return [
        {
            name: _NOT_XML.sub(" ", value) if isinstance(value, str) else value
            for name, value in row.items()
            if value is not None
        }
        for row in rows
    ]
