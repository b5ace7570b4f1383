"""A result folder, opened from Python."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.errors import InputError
from ..data.folder import read_record

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc
    import xarray

    from ..report.plots import Chart
    from .explanation import Explanation

REPORTED_TABLES = (
    "claims",
    "evidence",
    "rivals",
    "spread",
    "links",
    "sources",
    "timeline",
    "reported",
    "changes",
)


class Result:
    """Tables are read when first used. `record` is the content of `run.json`."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self.record: dict[str, Any] = read_record(self.folder)
        self._as_opened = deepcopy(self.record)

    def __repr__(self) -> str:
        counts = ", ".join(f"{name}={count}" for name, count in self.counts.items())
        return f"Result({str(self.folder)!r}, {counts})"

    @property
    def counts(self) -> dict[str, int]:
        return self.record["counts"]

    def has(self, name: str) -> bool:
        return f"{name}.parquet" in self.record["files"]

    def table(
        self, name: str, columns: list[str] | None = None, rows: "pc.Expression | None" = None
    ) -> "pa.Table":
        """Any of the folder's Parquet tables, as Arrow."""
        from ..data.results import read_result_table

        table = read_result_table(self.folder, name, columns, rows)
        if read_record(self.folder) != self._as_opened:
            raise InputError(
                f"a later run has replaced the result in {self.folder}; load it again, "
                "or give each run a folder of its own to keep both"
            )
        return table

    @cached_property
    def posts(self) -> "pd.DataFrame":
        # Pseudonyms would shuffle the posts of each hour.
        keys = ["time"] if self.record["settings"].get("pseudonymize") else ["time", "id"]
        return self.table("posts").sort_by([(key, "ascending") for key in keys]).to_pandas()

    @cached_property
    def claims(self) -> "pd.DataFrame":
        return self.table("claims").to_pandas()

    @cached_property
    def sources(self) -> "pd.DataFrame":
        return self.table("sources").to_pandas()

    @cached_property
    def fact_checks(self) -> "pd.DataFrame":
        return self.table("fact_checks").to_pandas()

    @cached_property
    def timeline(self) -> "pd.DataFrame":
        return self.table("timeline").to_pandas()

    @cached_property
    def truths(self) -> "pd.DataFrame":
        return self.table("truths").to_pandas()

    @cached_property
    def tsc(self) -> "xarray.DataArray":
        """The source × claim × report array that the method read, sparse. It loads every report."""
        import numpy as np

        from ..models.tsc import build_tsc, with_names

        source, claim, credibility = (column.to_numpy() for column in self.table("tsc").columns)
        named = self.table("sources", ["source"])[0].to_numpy()
        unnamed = [f"(no source {n})" for n in range(source.max(initial=-1) + 1 - len(named))]
        sources = np.concatenate([named, np.array(unnamed, object)])
        claims = self.table("claims", ["claim_id"])[0].to_numpy()
        tsc = build_tsc(source, claim, credibility, (len(sources), len(claims)))
        return with_names(tsc, sources, claims)

    def to_xarray(self, variables: Sequence[str] | None = None) -> "xarray.Dataset":
        """Some or all timelines as variable × time, with `evidence` as variable × time × value."""
        from .timelines.dataset import timeline_dataset

        return timeline_dataset(self.table("timeline"), self.table("reported"), variables)

    def explain(self, query: str | int) -> "Explanation":
        """The reasons behind the claim with these words or this id."""
        from .explanation import explain

        return explain(self, str(query))

    def export(self, path: str | PathLike[str], **options: Any) -> str:
        """As `truthsift export`, whose options are `publisher`, `claims` and `replace`."""
        from ..data.exports import export

        return export(self.folder, Path(path), **options)

    def plot_volume(self) -> "Chart":
        from ..report.plots import plot_volume

        return plot_volume(self._reported, self.record)

    def plot_spread(self, query: str | int) -> "Chart":
        """The spread of the claim with these words or this id."""
        from ..report.plots import plot_spread

        return plot_spread(self._reported, self.record, self.explain(query).claim["claim_id"])

    def plot_timeline(self, variable: str) -> "Chart":
        from ..report.plots import plot_timeline

        return plot_timeline(self._reported, self.record, variable)

    def _repr_html_(self) -> str | None:
        from ..report.summary import summary_html

        return summary_html(self._reported, self.record) if self.has("claims") else None

    @cached_property
    def _reported(self) -> "dict[str, pa.Table]":
        return {name: self.table(name) for name in REPORTED_TABLES if self.has(name)}


def load(folder: str | PathLike[str]) -> Result:
    """Reopen a result."""
    return Result(folder)
