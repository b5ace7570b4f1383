"""What each post owes to others: the posts that it copies, reposts or answers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dask.bag import Bag

from ...data.arrays import Hashes, Ints
from ...data.grouping import factorize, lookup, positions, rank_in_group
from ...data.hashing import mix
from ...scoring.evidence import copies
from ...scoring.evidence.independence import independence
from ...scoring.text.terms import Terms
from ..cache import Memo
from ..columns import Columns, find_sorted, joined, rows_of, table_of, whole
from ..flow import ROW_BITS, Flow, by_range, each, once, rows_at
from ..schemas import FLAG, HASH, LINKED, NUMBER, PLACE, PORTABLE_TEXTS, SLICED, declare
from .chains import Chain
from .texts import Texts

CORRECTS = 0.5  # the least `correction` of a reply that disputes a post
_SHORT = 5  # words in a reply that two people could choose alike

_FAMILY = Chain("earlier", ("account",))
_REPOSTS = Chain("reposted", ("text_hash",))
_THREAD = Chain("parent")

_WORD_SETS = declare(place=PLACE, bucket=NUMBER, words=pa.large_list(pa.int32()))
_NEAR_COPIES = declare(place=PLACE, original=PLACE)  # -1 tells an original that it is wanted
_POINTED = declare(SLICED, text_row=NUMBER, earlier=PLACE, reposted=PLACE)
_DISPUTES = declare(place=PLACE, post=PLACE, disputes=pa.int64(), early=pa.int64(), asks=FLAG)
_PARENTS = declare(pa.schema([*_DISPUTES, *PORTABLE_TEXTS]), account=HASH, is_reply=FLAG)
_KIN = declare(family=PLACE, key=HASH, counted=FLAG, is_brief=FLAG, copy=FLAG, account=HASH)
_COUNTS = declare(place=PLACE, key=HASH, count=pa.int64(), early=pa.int64(), total=pa.int64())


class Linked(NamedTuple):
    posts: Bag  # of `LINKED`
    parents: Bag  # the texts in other slices that each slice's posts answer


def link_posts(
    flow: Flow, posts: Bag, texts: Bag, copy_weight: float, paper: bool, memo: Memo
) -> Linked:
    first_texts = texts.to_delayed(optimize_graph=False)[0]
    by_bucket = by_range("bucket", np.arange(1, flow.buckets))
    filing = _Filing(flow.buckets, memo)
    commonness = once(word_commonness, first_texts)
    near = flow.round_trip(
        by_bucket, filing.send_words, filing.near_copies, posts, texts, commonness
    )
    pointed = each(point_at_originals, posts, texts, near)

    kin = each(find_kin, pointed, texts, _FAMILY.crossings(flow, pointed))
    counts = flow.round_trip(flow.by("key"), send_counts, count_before, pointed, kin)
    parents = flow.round_trip(flow.by("post"), send_parents, match_parents, pointed, texts)
    reposts, threads = _REPOSTS.crossings(flow, pointed), _THREAD.crossings(flow, pointed)
    answers = counts, parents, reposts, threads
    linked = each(link_slice, pointed, texts, kin, *answers, copy_weight=copy_weight, paper=paper)
    return Linked(linked, parents)


def word_commonness(first: list[Texts]) -> Ints:
    """The search is exact under any order of words, so the first slice's serves for good."""
    return copies.commonness(first[0].words, first[0].word_hashes)


class _Filing(NamedTuple):
    buckets: int
    memo: Memo

    def send_words(self, posts: pa.Table, texts: Texts, commonness: Ints) -> pa.Table:
        columns = Columns(posts)

        def file() -> tuple[Ints, Ints, Terms]:
            words = copies.rarest_first(texts.words, texts.word_hashes, commonness)
            rows, bucket = copies.parts_of(words, self.buckets)
            return rows, bucket, words.take(rows)

        known = Columns(texts.table).text_hash, commonness, np.array([self.buckets])
        rows, bucket, sets = self.memo(file, *known)
        return table_of(
            _WORD_SETS,
            place=columns.place[factorize(columns.text_hash)[1][rows]],
            bucket=bucket,
            words=pa.LargeListArray.from_arrays(sets.offsets, sets.entries),
        )

    def near_copies(self, filed: pa.Table) -> pa.Table:
        columns, lists = Columns(filed), whole(filed["words"])
        offsets = lists.offsets.to_numpy()
        sets = Terms(offsets - offsets[0], lists.flatten().to_numpy())
        original = copies.first_near_copy(sets, int(columns.bucket.max(initial=0)), self.buckets)
        place, original = columns.place[original >= 0], columns.place[original[original >= 0]]
        wanted = np.unique(original[original >> ROW_BITS != place >> ROW_BITS])
        return table_of(
            _NEAR_COPIES,
            place=np.append(place, wanted),
            original=np.append(original, np.full(len(wanted), -1)),
        )


def point_at_originals(posts: pa.Table, texts: Texts, near_copies: pa.Table) -> pa.Table:
    columns, near = Columns(posts), Columns(near_copies)
    text_row, first = factorize(columns.text_hash)
    row, is_copy = rows_at(near.place, columns.place), near.original >= 0
    earliest = np.where(texts.words.sizes > 0, columns.place[first], -1)
    np.minimum.at(earliest, text_row[row[is_copy]], near.original[is_copy])
    earlier = np.where(earliest[text_row] == columns.place, -1, earliest[text_row])
    earlier = np.where(columns.original >= 0, columns.original, earlier)
    is_repost, wanted = columns.is_repost | Columns(texts.table).retweeted[text_row], columns.wanted
    wanted[row[~is_copy]] = True
    return table_of(
        _POINTED,
        posts,
        text_row=text_row,
        earlier=earlier,
        reposted=np.where(is_repost, earlier, -1),
        is_repost=is_repost,
        wanted=wanted,
    )


def find_kin(posts: pa.Table, texts: Texts, crossings: pa.Table) -> pa.Table:
    """Copies are counted by their family; brief replies also by the post that they answer."""
    columns, ends = Columns(posts), _FAMILY.ends(posts, crossings)
    copy = columns.is_repost | (columns.earlier >= 0)
    brief = columns.is_reply & ~columns.is_repost & (texts.words.sizes <= _SHORT)[columns.text_row]
    return table_of(
        _KIN,
        family=ends.end,
        key=mix(ends.end, np.where(brief, columns.parent, -2)),
        counted=brief | (ends.end != columns.place),
        is_brief=brief,
        copy=copy,
        account=ends.account * copy,
    )


def send_counts(posts: pa.Table, kin: pa.Table) -> pa.Table:
    columns, related = Columns(posts), Columns(kin)
    rows = np.flatnonzero(related.counted | columns.wanted)
    code, first = factorize(related.key[rows])
    count = np.bincount(code, related.counted[rows], len(first)).astype(np.int64)
    place, key = columns.place[rows[first]], related.key[rows[first]]
    return table_of(_COUNTS, place=place, key=key, count=count, early=count, total=count)


def count_before(counts: pa.Table) -> pa.Table:
    """Each key's `count` in earlier slices, up to the end of the next, and its `total` in all."""
    columns = Columns(counts)
    code, first = factorize(columns.key)
    before = rank_in_group(code, len(first), columns.count)
    total = np.bincount(code, columns.count, len(first)).astype(np.int64)[code]
    cell = code.astype(np.int64) << ROW_BITS | columns.place >> ROW_BITS
    early = before + columns.count + lookup(columns.count, positions(cell + 1, cell), 0)
    return table_of(_COUNTS, counts, count=before, early=early, total=total)


def send_parents(posts: pa.Table, texts: Texts) -> pa.Table:
    """The posts that other slices answer, and then those of other slices that this one does."""
    columns = Columns(posts)
    rows = np.flatnonzero(columns.answered)
    offered = table_of(
        _PARENTS,
        texts.portable(columns.text_row[rows]),
        place=columns.place[rows],
        post=columns.place[rows],
        disputes=np.zeros(len(rows), np.int64),
        early=np.zeros(len(rows), np.int64),
        asks=np.zeros(len(rows), np.bool_),
        account=columns.account[rows],
        is_reply=columns.is_reply[rows],
    )
    far = (columns.parent >= 0) & (columns.parent >> ROW_BITS != columns.place >> ROW_BITS)
    parent, first = factorize(columns.parent[far])
    corrects = Columns(texts.table).correction[columns.text_row[far]] >= CORRECTS
    place, post = columns.place[far][first], columns.parent[far][first]
    disputes = np.bincount(parent, corrects, len(first)).astype(np.int64)
    asked = table_of(
        _DISPUTES,
        place=place,
        post=post,
        disputes=disputes,
        early=disputes * (place >> ROW_BITS <= (post >> ROW_BITS) + 1),
        asks=np.ones(len(first), np.bool_),
    )
    return joined([offered, asked])


def match_parents(bucket: pa.Table) -> pa.Table:
    """A parent's row goes to each slice that answers it, and back to its own."""
    columns = Columns(bucket)
    offered = np.flatnonzero(~columns.asks)
    parent = find_sorted(columns.post, columns.post[offered])
    found = parent >= 0
    disputes, early = (
        np.bincount(parent[found], counts[found], len(offered)).astype(np.int64)[parent[found]]
        for counts in (columns.disputes, columns.early)
    )
    return table_of(
        _PARENTS,
        bucket.take(offered[parent[found]]),
        place=columns.place[found],
        asks=columns.asks[found],
        disputes=disputes,
        early=early,
    )


def link_slice(
    posts: pa.Table,
    texts: Texts,
    kin: pa.Table,
    counts: pa.Table,
    parents: pa.Table,
    reposts: pa.Table,
    threads: pa.Table,
    *,
    copy_weight: float,
    paper: bool,
) -> pa.Table:
    columns, related = Columns(posts), Columns(kin)
    scores = {
        name: getattr(texts.scores, name)[columns.text_row]
        for name in ("worth", "correction", "uncertainty", "foreign")
    }
    number, sizes = _copy_numbers(related, Columns(counts))
    weights = np.where(related.copy, copy_weight, 1.0)
    return table_of(
        LINKED,
        posts,
        **scores,
        **_from_parents(columns, parents, scores["correction"] >= CORRECTS),
        copy=related.copy,
        independence=weights if paper else independence(related.copy, number, copy_weight),
        **sizes,
        copied_account=related.account,
        repeats_text=_REPOSTS.ends(posts, reposts).text_hash,
        root=_THREAD.ends(posts, threads).end,
    )


def _copy_numbers(kin: Columns, counts: Columns) -> tuple[Ints, dict[str, Ints]]:
    """Which copy each post is, or 0 if none like it came before; and the size of its family."""
    code, first = factorize(kin.key)
    told = positions(kin.key, counts.key)
    before = rank_in_group(code, len(first), kin.counted) + lookup(counts.count, told, 0)
    sizes: dict[str, Ints] = {
        name: (lookup(copies, told, 0) + ~kin.is_brief).astype(np.int32)
        for name, copies in (("family_size", counts.total), ("early_family_size", counts.early))
    }
    return (before + ~kin.is_brief) * kin.counted, sizes


def _from_parents(posts: Columns, parents: pa.Table, corrects: Ints) -> dict[str, Hashes | Ints]:
    asked = Columns(parents).asks
    far, own = Columns(rows_of(parents, asked)), Columns(rows_of(parents, ~asked))
    replies, row = np.flatnonzero(posts.parent >= 0), np.full(len(posts), -1)
    row[replies] = positions(posts.parent[replies], np.append(posts.place, far.post))

    def of_parent(name: str) -> Hashes:
        return lookup(np.append(getattr(posts, name), getattr(far, name)), row, 0)

    disputes = np.bincount(row[corrects] + 1, minlength=len(posts) + 1)[1 : len(posts) + 1]
    answered, early = rows_at(own.post, posts.place), disputes.copy()
    disputes[answered] += own.disputes
    early[answered] += own.early
    to_itself = (of_parent("account") == posts.account) & (posts.account != 0)
    return {
        "parent_text": of_parent("text_hash"),
        "is_aside": of_parent("is_reply") & ~to_itself,
        "disputes": disputes.astype(np.int32),
        "early_disputes": early.astype(np.int32),
    }
