"""From stored batches to slices: each post once, in order, with the places of those it links to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.bag import Bag

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.grouping import positions
from ...data.hashing import hash_strings
from ...deploy.files import Files
from ...deploy.packing import unpack
from ...deploy.runner import Runner, share
from ..cache import Memo, key_of
from ..columns import Columns, rows_of, table_of
from ..flow import ROW_BITS, Flow, bag_of, by_range, each, elements, rows_at
from ..schemas import NO_TIME, NUMBER, PLACE, SLICED, declare
from . import order
from .identities import IDENTITIES, Fact, identities, send_ids, settle_ids
from .reading import Read
from .records import COMPLEMENTARY, column, has, hashes, times

DELETED = "deleted by its author"
_LATER, _REPOSTS_DELETED = "not posted by the as-of time", "reposts a deleted post"
_REPOST_OPENING = 100
_ORDERED = declare(IDENTITIES, place=PLACE, row=NUMBER)  # `row` among the slice's dealt records

Stored = tuple[Path, bool]  # a batch, and whether its file is complementary


@dataclass(frozen=True)
class Filters:
    """Reasons to leave out a post that no single file can show."""

    deleted: Hashes
    deleted_accounts: Hashes
    as_of: int | None
    matching: bool  # whether posts were chosen by their text
    # The openings that a repost of a deleted post would have, if it was made by hand.
    deleted_words: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))

    @staticmethod
    def of(reads: Sequence[Read], as_of: int | None, matching: bool) -> "Filters":
        accounts = [
            id for read in reads for tally, _ in read.tallies for id in tally.deleted_sources
        ]
        deleted = np.concatenate([read.deleted for read in reads])
        return Filters(deleted, hash_strings(accounts), as_of, matching)

    def unwanted(self, records: pa.Table) -> dict[str, Bools]:
        """The posts to leave out for each reason. None has two."""
        found, none = {}, np.zeros(len(records), np.bool_)

        def among(listed: Hashes, *names: str) -> Bools:
            return positions(hashes(records, *names), listed) >= 0 if len(listed) else none

        gone = among(self.deleted, "id") | among(self.deleted, "edit_of")
        found[DELETED] = gone = gone | among(self.deleted_accounts, "source_id")
        reposts = among(self.deleted, "repost_of")
        if len(self.deleted_words):
            reposts = reposts | (positions(_openings(records["text"]), self.deleted_words) >= 0)
        found[_REPOSTS_DELETED] = reposts & ~gone
        if self.as_of is not None:
            written = np.maximum(times(records), times(records, "edited", self.as_of))
            found[_LATER] = (written > self.as_of) & ~gone & ~found[_REPOSTS_DELETED]
        return found


def _openings(texts: pa.ChunkedArray) -> Hashes:
    """A repost may be cut short, but not before so many characters."""
    return hash_strings(pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, _REPOST_OPENING)))


class SliceCounts(NamedTuple):
    posts: int
    unsigned: int
    undated: int
    duplicates: int
    clashes: int  # posts whose id is another's too
    clashing_id: str | None
    orphans: int  # wordless reposts of posts that do not match


@dataclass(frozen=True)
class Slices:
    flow: Flow
    records: Bag
    posts: Bag  # of `SLICED`
    counts: list[SliceCounts]
    left_out: Counter[str]
    hold_deleted: list[Read]  # the reads in whose batches a deleted post's words stand
    start: int  # the earliest time
    given: frozenset[str]  # the columns that the input has

    def total(self, name: str) -> int:
        return sum(getattr(counts, name) for counts in self.counts)


def slice_posts(
    reads: Sequence[Read], filters: Filters, folder: Path, runner: Runner, memo: Memo
) -> Slices:
    """`folder` holds the batches."""
    stored = [(read, batch) for read in reads for batch in read.batches]
    samples = np.concatenate([batch.sample for _, batch in stored]).astype(order.KEY)
    if filters.as_of is not None:
        samples = samples[order.time_of(samples) <= filters.as_of]
    cuts = order.cuts_among(samples)
    flow, cut_times = Flow.of(runner, len(cuts) + 1), order.time_of(cuts)
    reach = [
        range(np.searchsorted(cut_times, low), np.searchsorted(cut_times, high, "right") + 1)
        for low, high in (batch.times for _, batch in stored)
    ]
    files = runner.files(folder)
    batches = [(folder / batch.key, read.complementary) for read, batch in stored]
    paths = bag_of(batches)
    if deletions := len(filters.deleted) + len(filters.deleted_accounts):
        found = elements(each(find_deleted, paths, share(filters), files=files))
        filters = replace(filters, deleted_words=np.concatenate(*flow.compute("order", found)))
    shared, cuts_shared = share(filters), share(cuts)
    reaching = [
        [batch for batch, reached in zip(batches, reach, strict=True) if number in reached]
        for number in range(flow.slices)
    ]
    # Where the input is about in order, a slice opens its few batches itself.
    if runner.shared_filesystem and sum(map(len, reach)) <= len(reach) + 2 * flow.slices:
        gather = partial(each, gather_batches, files=files)
        dealt = again = gather(bag_of(reaching), flow.numbers, shared, cuts_shared)
        if runner.one_process:  # They are quicker to open again than to spill.
            again = gather(bag_of(reaching), flow.numbers, shared, cuts_shared)
    else:
        route, deal = by_range("slice", np.arange(1, flow.slices)), partial(deal_batch, files)
        dealt = again = flow.exchange(route, deal, paths, shared, cuts_shared, reach=reach)

    # Batches are named after what they hold, so these decide what a slice is dealt.
    chosen = key_of(*(np.asarray(value).tolist() for value in vars(filters).values()))
    stamps = [
        key_of(chosen, some, cuts[max(number - 1, 0) : number + 1].tolist(), number)
        for number, some in enumerate(reaching)
    ]
    ordered = each(sort_slice, dealt, bag_of(list(enumerate(stamps))), memo=memo)
    facts = flow.round_trip(flow.by("key"), send_ids, settle_ids, ordered)
    settled = each(settle_slice, ordered, facts, matching=filters.matching)
    records, posts = each(arrange_records, again, settled), each(settled_posts, settled)
    records, posts, counts = flow.keep(
        "order", records, posts, elements(each(count_slice, records, settled))
    )
    (counts,) = flow.compute("order", counts)

    left_out: list[Counter[str]] = [Counter() for _ in stored]
    if deletions or filters.as_of is not None:
        (left_out,) = flow.compute(
            "order", elements(each(count_left_out, paths, shared, files=files))
        )
    holding = [
        read
        for (read, _), lost in zip(stored, left_out, strict=True)
        if lost[DELETED] or lost[_REPOSTS_DELETED]
    ]
    orphans = Counter({"reposts a post that does not match": sum(c.orphans for c in counts)})
    start = min(batch.times[0] for _, batch in stored)
    given = frozenset(name for _, batch in stored for name in batch.columns)
    return Slices(flow, records, posts, counts, sum(left_out, orphans), holding, start, given)


def deal_batch(files: Files, stored: Stored, filters: Filters, cuts: Array) -> pa.Table:
    path, complementary = stored
    records: pa.Table = unpack(files.read(path))
    unwanted = np.logical_or.reduce(list(filters.unwanted(records).values()))
    records = rows_of(records, ~unwanted) if unwanted.any() else records
    if complementary:
        records = records.append_column(COMPLEMENTARY, pa.repeat(True, len(records)))
    return records.append_column("slice", pa.array(order.slice_numbers(records, cuts)))


def gather_batches(
    batches: list[Stored], number: int, filters: Filters, cuts: Array, files: Files
) -> pa.Table:
    """What dealing would bring a slice. The rows stay in their files until they are used."""
    pieces = []
    for records in (deal_batch(files, stored, filters, cuts) for stored in batches):
        rows = np.flatnonzero(Columns(records).slice == number)
        are_together = len(rows) and rows[-1] - rows[0] < len(rows)
        pieces.append(records.slice(rows[0], len(rows)) if are_together else records.take(rows))
    return pa.concat_tables(pieces, promote_options="default")


def find_deleted(stored: Stored, filters: Filters, files: Files) -> Hashes:
    records = unpack(files.read(stored[0]))
    gone = rows_of(records, filters.unwanted(records)[DELETED] & has(records, "source"))
    return _openings(
        pc.binary_join_element_wise("RT @", column(gone, "source"), ": ", gone["text"], "")
    )


def count_left_out(stored: Stored, filters: Filters, files: Files) -> Counter[str]:
    unwanted = filters.unwanted(unpack(files.read(stored[0])))
    return Counter({reason: int(posts.sum()) for reason, posts in unwanted.items()})


def sort_slice(dealt: pa.Table, numbered: tuple[int, str], memo: Memo) -> pa.Table:
    """A table of `_ORDERED`. `numbered` is the slice's number and its stamp."""
    number, stamp = numbered
    return memo(lambda: _in_order(dealt.drop_columns("slice"), number), np.array([stamp]))


def _in_order(records: pa.Table, number: int) -> pa.Table:
    known = Columns(identities(records := records.combine_chunks()))
    keys = pa.table([*order.order_columns(records, known.id), known.content], names=list("abcde"))
    rows = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    place = (number << ROW_BITS) + np.arange(len(rows))
    return table_of(_ORDERED, known.table.take(rows), place=place, row=rows.astype(np.int32))


class _Settled(NamedTuple):
    posts: pa.Table  # of `SLICED`
    rows: Ints  # of each among the dealt records
    clashes: Ints  # the posts that were given a new id
    duplicates: int
    orphans: int


def settle_slice(ordered: pa.Table, facts: pa.Table, matching: bool) -> _Settled:
    posts, told = Columns(ordered), Columns(facts)
    row = rows_at(told.place, posts.place)

    def told_of(fact: Fact, otherwise: int = -1) -> Array:
        values = np.full(len(posts), otherwise)
        values[row[told.fact == fact]] = told.value[told.fact == fact]
        return values

    def link(fact: Fact) -> Array:
        place = told_of(fact)
        return np.where(place == posts.place, -1, place)

    new_id = told_of(Fact.NEW_ID, 0).view(np.uint64)
    duplicate, original = told_of(Fact.DUPLICATE) == 0, link(Fact.ORIGINAL)
    orphan = (original < 0) & (posts.text_hash == 0) & ~duplicate & matching
    sliced = table_of(
        SLICED,
        ordered,
        id=np.where(new_id != 0, new_id, posts.id),
        parent=link(Fact.PARENT),
        original=original,
        wanted=told_of(Fact.WANTED) == 0,
        answered=told_of(Fact.ANSWERED) == 0,
    )
    kept, lost = ~duplicate & ~orphan, (int(duplicate.sum()), int(orphan.sum()))
    sliced = sliced if kept.all() else rows_of(sliced, kept)
    return _Settled(sliced, posts.row[kept], np.flatnonzero(new_id[kept]), *lost)


def settled_posts(settled: _Settled) -> pa.Table:
    return settled.posts


def arrange_records(dealt: pa.Table, settled: _Settled) -> pa.Table:
    return dealt.drop_columns("slice").take(settled.rows).combine_chunks()


def count_slice(records: pa.Table, settled: _Settled) -> SliceCounts:
    posts, clashes = Columns(settled.posts), settled.clashes
    return SliceCounts(
        posts=len(posts),
        unsigned=int((posts.account == 0).sum()),
        undated=int((posts.time == NO_TIME).sum()),
        duplicates=settled.duplicates,
        clashes=len(clashes),
        clashing_id=records["id"][clashes[0]].as_py() if len(clashes) else None,
        orphans=settled.orphans,
    )
