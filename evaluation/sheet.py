"""A sheet of a result's claims, to be labelled in a spreadsheet and read back as labels."""

from pathlib import Path

import polars as pl
import pyarrow as pa

from ..data.errors import InputError
from ..data.results import write_csv
from ..pipeline.result import Result
from .labels import SHEET_PREFIX


def export_sheet(result: Result, path: str | Path, claims: int = 200) -> int:
    """Write the largest `claims`, each named by one of its posts. Returns how many there were.

    The verdicts are left out, so that they cannot sway the labels.
    """
    if Path(path).exists():
        raise InputError(f"{path} exists and may hold labels; name a new file")
    largest = pl.DataFrame(result.table("claims", ["claim_id", "text", "posts"])).head(claims)
    posts = pl.DataFrame(result.table("posts", ["id", "time", "text", "claim_id", "url"]))
    sheet = (
        largest.with_row_index()
        .join(posts, on="claim_id", suffix="_of_post")
        .sort("index", pl.col("text") != pl.col("text_of_post"), "time", "id")
        .unique("index", keep="first", maintain_order=True)
        .select(
            post_id=SHEET_PREFIX + pl.col("id"),
            label=pl.lit(None, pl.String),
            text="text",
            posts="posts",
            url="url",
        )
    )
    try:
        write_csv(Path(path), pa.table(sheet.to_dict(as_series=False)))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return len(sheet)
