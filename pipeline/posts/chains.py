"""Following links from post to post, wherever they lead.

Each slice follows its own part of every chain. One task then joins the links that cross slices.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from dask.bag import Bag

from ...data.arrays import Ints
from ...data.grouping import positions
from ...scoring.claims.chains import chain_ends
from ..columns import Columns, joined, table_of
from ..flow import ROW_BITS, Flow, by_hash, rows_at


@dataclass(frozen=True)
class Chain:
    """`link` is a column of places. `carried` are the columns to fetch from each chain's end."""

    link: str
    carried: tuple[str, ...] = ()

    def crossings(self, flow: Flow, posts: Bag) -> Bag:
        """For each slice, where the chains that leave it end."""
        return flow.round_trip(by_hash("place", 1), self.send_links, self.join_links, posts)

    def ends(self, posts: pa.Table, crossings: pa.Table) -> Columns:
        """For each post, the place of its chain's `end`, and the carried columns there."""
        end, onward = self._within(posts)
        crossing = positions(onward, Columns(crossings).onward)
        both = joined([self._at(posts), crossings.select(["end", *self.carried])])
        return Columns(both.take(np.where(crossing >= 0, len(posts) + crossing, end)))

    def send_links(self, posts: pa.Table) -> pa.Table:
        """The posts that chains may enter by, and then each place that chains leave for."""
        columns, (end, onward) = Columns(posts), self._within(posts)
        entries = np.flatnonzero(columns.wanted)
        leaving = np.flatnonzero(onward >= 0)
        rows = np.append(entries, leaving[np.unique(onward[leaving], return_index=True)[1]])
        table = self._at(posts).take(end[rows]).append_column("place", [columns.place[rows]])
        table = table.append_column("onward", [onward[rows]])
        return table.append_column("asks", [np.arange(len(rows)) >= len(entries)])

    def join_links(self, links: pa.Table) -> pa.Table:
        columns = Columns(links)
        entries, asks = np.flatnonzero(~columns.asks), np.flatnonzero(columns.asks)
        entered = positions(columns.onward, columns.place[entries])
        asks = asks[entered[asks] >= 0]
        ends = links.take(entries[chain_ends(entered[entries])[entered[asks]]])
        return table_of(links.schema, ends, place=columns.place[asks], onward=columns.onward[asks])

    def _at(self, posts: pa.Table) -> pa.Table:
        return posts.select(self.carried).add_column(0, "end", posts["place"])

    def _within(self, posts: pa.Table) -> tuple[Ints, Ints]:
        """Each chain's last row in this slice, and the place in another that it goes on to."""
        columns = Columns(posts)
        link = getattr(columns, self.link)
        end = chain_ends(rows_at(link, columns.place))
        return end, np.where(link >> ROW_BITS != columns.place >> ROW_BITS, link, -1)[end]
