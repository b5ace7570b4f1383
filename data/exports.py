"""A result folder in the formats of other tools."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Ints
from .checks.own_checks import as_claim_review, checked_claims
from .errors import InputError
from .graph_files import gexf, graphml
from .results import read_result_table

_CLAIM_REVIEW, _GRAPHS = (".jsonld", ".json"), (".graphml", ".gexf")
_MOST_EDGES = 1_000_000  # Gephi needs gigabytes to open so many
_OF_CLAIMS = ("text", "claim_id", "story_id", "verdict", "probability", "posts")
_OF_SOURCES = ("source", "reliability", "posts", "group")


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
    heard, credibility = np.unique(edges["source"].to_numpy()), edges["credibility_sum"].to_numpy()
    nodes = [
        _nodes("claim", claims, np.arange(len(claims)), _OF_CLAIMS),
        _nodes("source", sources, heard, _OF_SOURCES),
    ]
    links = {
        "source": _ids("source", edges["source"].to_numpy()),
        "target": _ids("claim", edges["claim"].to_numpy()),
        "weight": edges["credibility_count"].cast(pa.float64()),
        "credibility": credibility,
        "stance": np.select([credibility > 0, credibility < 0], ["asserts", "denies"], "both"),
    }
    write = gexf if ending == ".gexf" else graphml
    content = write(pa.concat_tables(nodes, promote_options="default"), pa.table(links))
    summary = f"Wrote {len(claims):,} claims, {len(heard):,} sources and {len(edges):,} edges."
    return content, summary


def _nodes(kind: str, table: pa.Table, rows: Ints, names: tuple[str, ...]) -> pa.Table:
    """The first of `names` is the label. Older results lack some of the others."""
    label, *others = (name for name in names if name in table.column_names)
    table = table.select([label, *others]).take(rows)
    own = {"id": _ids(kind, rows), "label": table[label], "kind": pa.repeat(kind, len(rows))}
    return pa.table(own | {name: table[name] for name in others})


def _ids(kind: str, rows: Ints) -> pa.Array:
    return pc.binary_join_element_wise(kind[0], pa.array(rows).cast(pa.string()), "")
