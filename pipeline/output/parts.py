"""The workers write the result's tables. Those that grow with the posts have a part from each."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data import schema
from ...data.arrays import Array, Floats, Ints
from ...data.pseudonyms import Pseudonyms
from ...data.results import csv_bytes, parquet_bytes, table_files
from ...deploy.files import Files
from ...deploy.runner import share
from ...models.corroboration import decided
from ...models.tsc import storage_order
from ...report.sources import ENOUGH_CLAIMS, worth_showing
from ..columns import Columns, joined, rows_of, table_of
from ..flow import Flow, bag_of, each, once
from ..posts.records import column
from ..scored import Scored
from ..verdicts.groups import group_of
from ..verdicts.judging import Verdicts
from .tables import ClaimNames, named

_IN_PARTS = ("posts.parquet", "reports.parquet", "tsc.parquet", "sources.parquet", "sources.csv")


class SourcesShown(NamedTuple):
    table: pa.Table  # the rows that a report could show
    scored: int  # how many sources have enough evidence for a score, or were set by the analyst
    records: pa.Table | None  # for the ledger


@dataclass(frozen=True)
class Writer:
    files: Files
    folder: Path
    pseudonyms: Pseudonyms | None
    kept: tuple[str, ...]  # the input's own columns that go with the posts

    def write_slice(
        self, records: pa.Table, scored: pa.Table, number: int, names: ClaimNames
    ) -> None:
        posts, layout = Columns(scored), pa.schema([*schema.SCORED_POSTS, *self._kept_fields])
        as_read = ("id", "source", "time", "text", "reply_to", "repost_of", "url", *self.kept)
        strings = {name: column(records, name) for name in as_read}
        self._write(
            "posts", number, table_of(layout, scored, **strings, **names.of_each(posts.claim))
        )
        own = rows_of(
            scored.select(["source", "claim", "credibility", "copy", "copied_source"]),
            posts.credibility != 0,
        )
        numbers = {"claim": names.row[Columns(own).claim], "parent": own["copied_source"]}
        self._write("reports", number, table_of(schema.REPORTS, own, **numbers))

    def write_bucket(
        self,
        sources: pa.Table,
        reports: pa.Table,
        reliability: Floats,
        numbered: tuple[int, range],
        groups: pa.Table,
        claims: tuple[Ints, Floats | None],
    ) -> SourcesShown:
        """`claims` has each one's row in the result and, if there is a ledger, its probability."""
        (number, span), (claim_row, truth), accounts = numbered, claims, Columns(sources)
        said = Columns(reports)
        order = storage_order(said.source - span.start, said.claim)
        source, claim, credibility = said.source[order], said.claim[order], said.credibility[order]
        entries = {"source": source, "claim": claim_row[claim], "credibility": credibility}
        self._write("tsc", number, table_of(schema.TSC, **entries))

        last = np.flatnonzero(np.diff(source, append=-1) | np.diff(claim, append=-1))

        def total(weights: Array | None = None) -> Array:
            """Over each source's last report on each claim."""
            return np.bincount(source[last] - span.start, weights, len(sources))[: len(sources)]

        group, weight = (
            group_of(span.start + np.arange(len(sources)), groups),
            np.abs(credibility[last]),
        )
        set_by = np.where(accounts.ignored, 2, accounts.trusted)
        table = table_of(
            schema.SOURCES,
            sources,
            source=sources["name"],
            reliability=reliability[: len(sources)],
            weight=total(weight),
            claims=total(),
            group=pa.array(group + 1, pa.int64(), mask=group < 0),
            set_by_analyst=named([None, "trusted", "ignored"], set_by),
        )
        records = None
        if truth is not None:
            proved = credibility[last] * decided(truth)[claim[last]]
            facts = {"source": table["source"], "platform": sources["platform"]}
            sums = {"right": total(np.maximum(proved, 0)), "weight": total(np.abs(proved))}
            records = pa.table(facts | sums)
            records = rows_of(records, Columns(records).weight > 0)
        table = self._write("sources", number, table)
        self.files.write(self._path("sources.csv", number), csv_bytes(table, header=number == 0))
        scored = np.count_nonzero((Columns(table).claims >= ENOUGH_CLAIMS) | (set_by > 0))
        return SourcesShown(worth_showing(table), int(scored), records)

    def write_whole(self, table: pa.Table, name: str) -> None:
        for file, content in table_files(name, table):
            self.files.write(self.folder / file, content)

    @property
    def _kept_fields(self) -> list[pa.Field]:
        return [pa.field(name, pa.string()) for name in self.kept]

    def _write(self, name: str, number: int, table: pa.Table) -> pa.Table:
        table = self.pseudonyms.table(table) if self.pseudonyms else table
        self.files.write(self._path(f"{name}.parquet", number), memoryview(parquet_bytes(table)))
        return table

    def _path(self, table: str, number: int) -> Path:
        return self.folder / table / f"part-{number:05}{Path(table).suffix}"


def parts_written(
    scored: Scored, verdicts: Verdicts, names: ClaimNames, writer: Writer, for_ledger: bool
) -> tuple[Bag, Bag]:
    """The graphs for the slices' parts, and for the buckets', which give their `SourcesShown`."""
    flow, found = scored.flow, verdicts.findings
    for table in _IN_PARTS:
        (writer.folder / table).mkdir()
    slices = each(writer.write_slice, scored.records, scored.posts, flow.numbers, share(names))
    buckets: Bag = each(
        writer.write_bucket,
        scored.sources.buckets,
        found.heard.by_source,
        found.reliability,
        bag_of(list(enumerate(scored.sources.spans))),
        found.heard.groups,
        share((names.row, verdicts.probability if for_ledger else None)),
    )
    return slices, buckets


def write_tables(
    flow: Flow, parts: tuple[Bag, Bag], tables: dict[str, Delayed], writer: Writer, *also: Delayed
) -> tuple[SourcesShown, list[Delayed]]:
    """In one graph, so that single tasks run beside the parts. `also` are kept on the workers."""
    whole = [once(writer.write_whole, table, name) for name, table in tables.items()]
    done, *kept = flow.keep("write", once(join_shown, *parts[::-1], *whole), *also)
    (shown,) = flow.compute("write", done)
    del done  # If it were lost with its worker, Dask would write everything again.
    for table in _IN_PARTS[1:]:
        _unite(writer.folder / table)
    return shown, kept


def join_shown(buckets: list[SourcesShown], *_written: Any) -> SourcesShown:
    tables, counts, records = zip(*buckets, strict=True)
    return SourcesShown(
        joined(tables), sum(counts), None if records[0] is None else joined(records)
    )


def _unite(folder: Path) -> None:
    """A spreadsheet, or a table of one part, becomes a plain file."""
    first, *others = sorted(folder.iterdir())
    if others and folder.suffix != ".csv":
        return
    with first.open("ab") as whole:
        for path in others:
            with path.open("rb") as part:
                shutil.copyfileobj(part, whole)
    first = first.rename(folder.with_suffix(".whole"))
    shutil.rmtree(folder)
    first.rename(folder)
