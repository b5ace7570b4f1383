"""A batch of posts as they were read, without the columns that none of them has."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Floats, Hashes, Ints
from ...data.hashing import hash_strings, mix
from ...data.schema import POSTS
from ..schemas import NO_TIME

COMPLEMENTARY = "from complementary file"  # a column that only such posts have


def without_empty_columns(posts: pa.Table) -> pa.Table:
    given = (name for name in posts.column_names if posts[name].null_count < len(posts))
    return posts.select(list(dict.fromkeys(["id", "text", *given])))


def column(records: pa.Table, name: str) -> pa.ChunkedArray:
    if name in records.column_names:
        return records[name]
    kind = POSTS.field(name).type if name in POSTS.names else pa.string()
    return pa.chunked_array([pa.nulls(len(records), kind)])


def has(records: pa.Table, name: str) -> Bools:
    if name not in records.column_names:
        return np.zeros(len(records), np.bool_)
    return records[name].is_valid().to_numpy()


def hashes(records: pa.Table, *names: str) -> Hashes:
    """The hash of each post's first value among the columns `names`."""
    given = [records[name] for name in names if name in records.column_names]
    return hash_strings(pc.coalesce(*given)) if given else np.zeros(len(records), np.uint64)


def times(records: pa.Table, name: str = "time", missing: int = NO_TIME) -> Ints:
    return column(records, name).cast(pa.int64()).fill_null(missing).to_numpy()


def numbers(records: pa.Table, name: str) -> Floats:
    """NaN where none is given."""
    return column(records, name).cast(pa.float64(), safe=False).fill_null(np.nan).to_numpy()


def given_or(records: pa.Table, name: str, computed: Array) -> Floats:
    """The user's own value of a score, where there is one."""
    if name not in records.column_names:
        return computed.astype(np.float64)
    return np.where(has(records, name), numbers(records, name), computed)


def column_bits(records: pa.Table) -> dict[str, Array]:
    """Each column as 64 bits for each post. Strings are hashed."""

    def reader(kind: pa.DataType) -> Callable[[pa.Table, str], Array]:
        return hashes if kind == pa.string() else times if pa.types.is_timestamp(kind) else numbers

    return {field.name: reader(field.type)(records, field.name) for field in records.schema}


def content_hashes(records: pa.Table, bits: dict[str, Array]) -> Hashes:
    """Equal for records that agree in every column, whichever batches they came in."""
    content = np.zeros(len(records), np.uint64)
    for name in sorted(bits):
        content = np.where(has(records, name), mix(content, bits[name]), content)
    return content
