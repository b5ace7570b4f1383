"""`report.html`, with what its search needs from beyond the report's own tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from dask.delayed import Delayed

from ...deploy.runner import share
from ...report.page import MOST_POST_IDS, render
from ...scoring.text.content import content_sets
from ...scoring.text.tokens import tokenize
from ..flow import Flow, once


def write_page(
    flow: Flow, folder: Path, tables: Mapping[str, Delayed], record: Mapping[str, Any]
) -> None:
    tables = {**tables, "posts": share(_posts_on_claims(folder))}
    task = once(render_page, share(record), list(tables), *tables.values())
    (page,) = flow.compute("report", task)
    (folder / "report.html").write_bytes(page)


def render_page(record: Mapping[str, Any], names: list[str], *tables: pa.Table) -> bytes:
    return render(dict(zip(names, tables, strict=True)), record, _terms_of).encode()


def _posts_on_claims(folder: Path) -> pa.Table:
    """The earliest, as many as the page can hold."""
    parts: list[pa.Table] = []
    for path in sorted((folder / "posts.parquet").iterdir()):
        parts.append(pq.ParquetFile(path).read(["claim_id", "id"]).drop_null())
        if sum(map(len, parts)) >= MOST_POST_IDS:
            break
    return pa.concat_tables(parts)


def _terms_of(words: list[str]) -> list[int | None]:
    """The terms by which `explain` searches too."""
    tokens = tokenize(pa.array(words, pa.string()))
    sets, _ = content_sets(tokens, np.zeros(len(tokens.words), np.bool_))
    terms, starts = (sets.entries >> 1).tolist(), sets.offsets.tolist()
    # A word of several terms, as in a script without spaces, is left to stand for itself.
    return [
        None if size == 0 else terms[starts[word]] if size == 1 else -1 - word
        for word, size in enumerate(sets.sizes.tolist())
    ]
