"""Which records are one post, and which post each link names: settled in buckets of ids.

Everything is settled by content, never by position, so the batching cannot change an answer.
"""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.grouping import best_in_group, factorize, positions
from ...data.hashing import hash_strings, mix
from ..columns import Columns, joined, rows_of, table_of
from ..flow import ROW_BITS
from ..schemas import FLAG, HASH, NO_TIME, PLACE, declare
from .records import column_bits, content_hashes, has, times

_OPENING = 12  # bytes; a text that was cut short still opens as the whole one does
_UNEDITED = np.iinfo(np.int64).min


class Fact(IntEnum):
    """What a bucket can tell a post. The first two are also what a post can ask."""

    PARENT, ORIGINAL, ITSELF, ALIAS, DUPLICATE, NEW_ID, ANSWERED, WANTED = range(8)


_VERSION = declare(
    key=HASH,  # its id, or that of the post which it edits
    account=HASH,
    time=pa.int64(),
    edited=pa.int64(),
    text_hash=HASH,
    opening=HASH,
    fullness=pa.int32(),
    content=HASH,
    is_edit=FLAG,
)
IDENTITIES = declare(
    _VERSION, id=HASH, reply_to=HASH, repost_of=HASH, is_reply=FLAG, is_repost=FLAG
)
_ROWS = declare(key=HASH, place=PLACE, fact=pa.int8())
_VERSIONS = declare(_VERSION, place=PLACE, fact=pa.int8())
_FACTS = declare(place=PLACE, fact=pa.int8(), value=pa.int64())


def identities(records: pa.Table) -> pa.Table:
    """All that tells one record from another, or links them, as `IDENTITIES`."""
    bits, none = column_bits(records), np.zeros(len(records), np.uint64)

    def hashed(name: str, otherwise: Hashes = none) -> Hashes:
        return np.where(has(records, name), bits[name], otherwise) if name in bits else otherwise

    fields = sum(has(records, name).astype(np.int32) for name in records.column_names)
    length = pc.binary_length(records["text"]).to_numpy().clip(max=2**24)
    opening = pc.binary_slice(records["text"].cast(pa.binary()), 0, _OPENING)
    return table_of(
        IDENTITIES,
        **{name: hashed(name) for name in ("id", "reply_to", "repost_of")},
        key=hashed("edit_of", bits["id"]),
        account=hashed("source_id", hashed("source")),
        time=times(records),
        edited=times(records, "edited", _UNEDITED),
        text_hash=bits["text"],
        opening=hash_strings(opening.cast(pa.large_binary()).combine_chunks().view("large_string")),
        fullness=length * 64 + fields,
        content=content_hashes(records, bits),
        is_edit=has(records, "edit_of") | has(records, "edited"),
        is_reply=has(records, "reply_to"),
        is_repost=has(records, "repost_of"),
    )


def send_ids(ordered: pa.Table) -> pa.Table:
    """A row for each record, and one for each id that it links to or also goes by."""
    posts = Columns(ordered)
    versions = table_of(_VERSIONS, ordered, fact=np.full(len(posts), Fact.ITSELF, np.int8))
    others = {
        Fact.PARENT: posts.reply_to,
        Fact.ORIGINAL: posts.repost_of,
        Fact.ALIAS: posts.id * (posts.key != posts.id),
    }
    links = (
        rows_of(table_of(_ROWS, ordered, key=key, fact=np.full(len(key), fact, np.int8)), key != 0)
        for fact, key in others.items()
    )
    return joined([versions, *links])


def settle_ids(bucket: pa.Table) -> pa.Table:
    rows = Columns(bucket.select(_ROWS.names))
    own = np.flatnonzero(rows.fact == Fact.ITSELF)
    code = factorize(rows.key[own])[0]
    shared = own[np.bincount(code)[code] > 1]
    duplicate, new_id = _versions(Columns(bucket.take(shared)))

    named = (rows.fact == Fact.ITSELF) | (rows.fact == Fact.ALIAS)
    named[shared[duplicate | (new_id != 0)]] = False
    targets, links = np.flatnonzero(named), np.flatnonzero(rows.fact <= Fact.ORIGINAL)
    targets = targets[np.argsort(rows.fact[targets], kind="stable")]
    found = positions(rows.key[links], rows.key[targets])
    links, target = links[found >= 0], rows.place[targets[found[found >= 0]]]
    place, fact = rows.place[links], rows.fact[links]
    far = place >> ROW_BITS != target >> ROW_BITS
    return joined(
        [
            _facts(place, fact, target),
            _facts(rows.place[shared[duplicate]], Fact.DUPLICATE),
            _facts(rows.place[shared[new_id != 0]], Fact.NEW_ID, new_id[new_id != 0]),
            _facts(np.unique(target[far]), Fact.WANTED),
            _facts(np.unique(target[far & (fact == Fact.PARENT)]), Fact.ANSWERED),
        ]
    )


def _facts(place: Ints, fact: Array | Fact, value: Array | None = None) -> pa.Table:
    value = np.zeros(len(place), np.int64) if value is None else value.view(np.int64)
    kinds = np.broadcast_to(fact, len(place)).astype(np.int8)
    return table_of(_FACTS, place=place, fact=kinds, value=value)


def _versions(records: Columns) -> tuple[Bools, Hashes]:
    """Of records that share their ids: which are duplicates, and a new id for other posts."""
    best, itself = _best_of(records, records.key), np.arange(len(records))

    def compare(values: Array, unknown: int) -> tuple[Bools, Bools]:
        known = (values != unknown) & (values[best] != unknown)
        return known & (values == values[best]), known & (values != values[best])

    same_account, other_account = compare(records.account, 0)
    same_time, other_time = compare(records.time, NO_TIME)
    same_post = np.where(
        records.text_hash == records.text_hash[best],
        ~(other_account & other_time),
        (records.opening == records.opening[best]) & (same_account | same_time),
    )
    marked = records.is_edit | records.is_edit[best] | (records.text_hash == 0)
    same_post |= marked & ~other_account

    apart = mix(mix(mix(records.key, records.text_hash), records.account), records.time)
    best = _best_of(records, np.where(same_post, records.key, apart))
    return best != itself, apart * (~same_post & (best == itself))


def _best_of(records: Columns, key: Hashes) -> Ints:
    """For each record, the one that stands for its key: the latest edit, then the fullest."""
    code, first = factorize(key)
    merit = np.lexsort((records.content, records.fullness, records.is_edit, records.edited))
    rank = np.empty(len(merit))
    rank[merit] = np.arange(len(merit))
    return best_in_group(code, rank, len(first))[code, 0]
