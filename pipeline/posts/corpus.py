"""The whole event as arrays: each post once and in order, each account and each text numbered.

Everything is settled by content, never by position, so the batching cannot change an answer.
"""

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.grouping import best_in_group, factorize, group_order, positions
from ...data.hashing import NULL_HASH, mix
from .batches import StoredBatch
from .digest import NO_TIME, Columns

Each = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
_POSTS_PER_SORT = 100_000
_TIMES = ("time", "source_created")
_ACCOUNT_FACTS = ("handle", "source_verified", "source_followers", "source_created")


def in_turn(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """An `Each` for work that is itself on one of the threads."""
    return list(map(function, items))


@dataclass(frozen=True)
class Corpus:
    """Posts are in time order. Sources and texts are numbered as they first appear; -1 is none."""

    row: Ints  # each post's place among the rows of all batches
    id: Hashes
    time: Ints
    source: Ints
    text: Ints
    parent: Ints  # the post that it answers
    original: Ints  # the post that it reposts
    is_reply: Bools
    is_repost: Bools
    given: Columns  # the user's own claim, attitude, uncertainty and independence
    accounts: Columns  # for each source: its `first_post`, and what that post says of it
    texts: Columns  # for each text: its `first_post`, its `row` in the batches, and its scores
    duplicates: int
    left_out: dict[str, int]  # posts, by the reason

    @property
    def sources(self) -> int:
        return len(self.accounts["first_post"])

    def posts_of(self, id_hashes: Hashes) -> Ints:
        return positions(id_hashes, self.id if len(id_hashes) else id_hashes)


@dataclass(frozen=True)
class Filters:
    """Reasons to leave out a post that no single batch can see."""

    deleted: Hashes
    as_of: int | None
    matching: bool  # whether posts were chosen by their text


def assemble(batches: Sequence[StoredBatch], filters: Filters, each: Each) -> Corpus:
    """`each(function, items)` maps over local threads."""
    posts, texts = _joined(batches, each)
    if "time" not in posts:
        posts["time"] = np.full(len(posts["id"]), NO_TIME)
    row, left_out = _kept(posts, texts, filters)
    row = _in_order(posts, texts, row, each)
    del posts["id_order"]

    def column(name: str) -> Array:
        return posts.pop(name)[row] if name in posts else np.zeros(len(row), np.uint64)

    ids, text_row, reply_to, repost_of = each(column, ["id", "text", "reply_to", "repost_of"])
    (text, first_of_text), (source, first_of_source), links = each(
        lambda job: job(),
        [
            lambda: factorize(texts["hash"][text_row]),
            lambda: _numbered_sources(column("source")),
            lambda: _linked(ids, reply_to, repost_of),
        ],
    )
    text_row = text_row[first_of_text]
    texts = dict(zip([*texts], each(lambda name: texts.pop(name)[text_row], [*texts]), strict=True))
    accounts = {name: posts[name][row[first_of_source]] for name in _ACCOUNT_FACTS if name in posts}
    given = posts.keys() & {"claim", "attitude", "uncertainty", "independence"}
    return Corpus(
        row=row,
        id=ids,
        time=column("time"),
        source=source,
        text=text,
        parent=links[0],
        original=links[1],
        is_reply=reply_to != NULL_HASH,
        is_repost=(repost_of != NULL_HASH) | texts["retweeted"][text],
        given={name: column(name) for name in given},
        accounts=accounts | {"first_post": first_of_source},
        texts=texts | {"first_post": first_of_text, "row": text_row},
        duplicates=left_out.pop("duplicates"),
        left_out=left_out,
    )


def _joined(batches: Sequence[StoredBatch], each: Each) -> tuple[Columns, Columns]:
    """The columns of all batches' posts, and of their texts."""
    sizes = {
        "posts": [batch.posts for batch in batches],
        "texts": [batch.texts for batch in batches],
    }
    starts = {part: np.cumsum([0, *counts]) for part, counts in sizes.items()}
    joined = {
        part: {
            name: np.empty((starts[part][-1], *like.shape[1:]), like.dtype)
            for name, like in ChainMap(*(batch.columns[part] for batch in batches)).items()
        }
        for part in sizes
    }

    def fill(index: int) -> None:
        for part, columns in joined.items():
            own = batches[index].read(part)
            if part == "posts":
                own["text"] = own["text"] + starts["texts"][index]
            for name, column in columns.items():
                column[starts[part][index] : starts[part][index + 1]] = own.get(
                    name, _blank(name, column)
                )

    each(fill, range(len(batches)))
    return joined["posts"], joined["texts"]


def _blank(name: str, column: Array) -> float:
    """What stands in a column for a value that was not given."""
    return NO_TIME if name in _TIMES else np.nan if column.dtype.kind == "f" else 0


def _kept(posts: Columns, texts: Columns, filters: Filters) -> tuple[Ints, dict[str, int]]:
    code, first = factorize(posts["id"])
    row = first if len(first) == len(code) else _distinct(posts, texts, code, first)
    left_out = {"duplicates": len(code) - len(row)}

    def without(unwanted: Bools, reason: str) -> Ints:
        left_out[reason] = int(np.count_nonzero(unwanted))
        return row[~unwanted]

    if len(filters.deleted):
        row = without(positions(posts["id"][row], filters.deleted) >= 0, "deleted by its author")
    if filters.as_of is not None:
        row = without(posts["time"][row] > filters.as_of, "not posted by the as-of time")
    if filters.matching and "repost_of" in posts:
        orphan = positions(posts["repost_of"][row], posts["id"][row]) < 0
        wordless = texts["length"][posts["text"][row]] == 0
        row = without(orphan & wordless, "reposts a post that does not match")

    return row, left_out


def _in_order(posts: Columns, texts: Columns, row: Ints, each: Each) -> Ints:
    """By time, then id. Within one instant a repost follows its original, whatever their ids."""

    def sort(row: Ints) -> Ints:
        reposted = texts["retweeted"][posts["text"][row]]
        if "repost_of" in posts:
            reposted |= posts["repost_of"][row] != NULL_HASH
        keys = [posts["time"][row], reposted, posts["id_order"][row], posts["id"][row]]
        table = pa.table(keys, names=list("abcd"))
        order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
        return row[order.to_numpy()]

    # Stretches of time are sorted side by side.
    cuts = np.unique(posts["time"][row[::_POSTS_PER_SORT]])[1:]
    stretch = np.searchsorted(cuts, posts["time"][row])
    stretches = np.split(
        row[group_order(stretch, len(cuts) + 1)], np.cumsum(np.bincount(stretch))[:-1]
    )
    return np.concatenate(each(sort, stretches))


def _distinct(posts: Columns, texts: Columns, code: Ints, first: Ints) -> Ints:
    """One record for each id, and also those that share nothing but an id, as row numbers do."""
    kept = _fullest(posts, texts, code, first)
    text = texts["hash"][posts["text"]]
    other = np.flatnonzero(text != text[kept][code])
    for name, unknown in (("source", NULL_HASH), ("time", NO_TIME)):
        if name in posts:
            own = posts[name][other]
            other = other[(own != posts[name][kept[code[other]]]) | (own == unknown)]
    if not len(other):
        return kept
    posts["id"][other] = mix(posts["id"][other], text[other])
    return _fullest(posts, texts, *factorize(posts["id"]))


def _fullest(posts: Columns, texts: Columns, code: Ints, first: Ints) -> Ints:
    """Of the records with one id: the longest text, then the most fields, then by their hash."""
    rows = np.flatnonzero(np.bincount(code)[code] > 1)
    content = texts["hash"][posts["text"][rows]]
    for name in sorted(posts.keys() - {"text"}):
        values = posts[name][rows]
        given = (values != _blank(name, values)) & (values == values)
        bits = values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
        content = np.where(given, mix(content, bits), content)
    rows = rows[np.argsort(content)]
    fullness = texts["length"][posts["text"][rows]] * 32.0 + posts["fields"][rows]
    best = best_in_group(code[rows], fullness, len(first))[:, 0]
    return np.where(best < 0, first, rows[best])


def _numbered_sources(hashes: Hashes) -> tuple[Ints, Ints]:
    named = np.flatnonzero(hashes).astype(np.int32)
    source = np.full(len(hashes), -1, np.int32)
    source[named], first = factorize(hashes[named])
    return source, named[first]


def _linked(ids: Hashes, reply_to: Hashes, repost_of: Hashes) -> Ints:
    wanted = np.concatenate([reply_to, repost_of])
    asked = np.flatnonzero(wanted)
    links = np.full(len(wanted), -1, np.int32)
    links[asked] = positions(wanted[asked], ids)
    both = links.reshape(2, -1)
    both[both == np.arange(len(ids), dtype=np.int32)] = -1
    return both
