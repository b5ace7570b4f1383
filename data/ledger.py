"""The source ledger: how often each account has been right, kept from one event to the next."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from .errors import InputError

FORMAT_VERSION = 2  # Version 1 had no `platform`.
_KEY = b"truthsift.ledger"
_COLUMNS = pa.schema(
    {
        "event": pa.string(),
        "source": pa.string(),
        "platform": pa.string(),  # null if it is not known
        "right": pa.float64(),
        "weight": pa.float64(),
    }
)
_ALIASES = {"twitter.com": "x.com", "bluesky.com": "bsky.app"}
_PRIVATE = 0o600  # It holds real handles, and a judgement of each.
# An event is known by a sample of its posts, since its name and its files may change.
PostSample = list[int]


@dataclass(frozen=True)
class Ledger:
    """`weight` is how much a source said in an event, and `right` how much of that held up."""

    rows: pa.Table
    samples: dict[str, PostSample]

    @staticmethod
    def read(path: Path) -> "Ledger":
        if not path.exists():
            if not path.absolute().parent.is_dir():
                raise InputError(f"{path}: its folder does not exist")
            return Ledger(_COLUMNS.empty_table(), {})
        try:
            rows = pq.ParquetFile(path).read()
            about = json.loads(rows.schema.metadata[_KEY])
        except (pa.ArrowException, OSError, KeyError, TypeError):
            raise InputError(f"{path} is not a source ledger; name one, or a new file") from None
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer truthsift; upgrade to use it")
        if about["format_version"] == 1:
            rows = rows.add_column(2, "platform", pa.nulls(len(rows), pa.string()))
        return Ledger(rows, about["samples"])

    def without(self, is_this_event: Callable[[PostSample], bool]) -> "Ledger":
        others = {
            name: sample for name, sample in self.samples.items() if not is_this_event(sample)
        }
        names = pa.array(list(others), pa.string())
        return Ledger(self.rows.filter(pc.is_in(self.rows["event"], names)), others)


def platforms(addresses: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The site of each post's address, or of a name such as "Twitter": both give `x.com`."""
    pattern = r"^\s*(?:\w+://)?(?:(?:www|m|mobile|old)\.)?(?P<site>[\w.-]+)"
    site = pc.struct_field(pc.extract_regex(pc.utf8_lower(addresses), pattern), "site")
    site = pc.replace_substring_regex(site, r"^[^.]+$", r"\0.com")
    alias = pc.index_in(site, pa.array(list(_ALIASES)))
    return pc.coalesce(pa.array(list(_ALIASES.values())).take(alias), site)


def enter(
    path: Path,
    name: str,
    sample: PostSample,
    records: pa.Table,
    is_this_event: Callable[[PostSample], bool],
) -> None:
    """Put an event's `records` (all columns but `event`) in place of its earlier runs'."""
    path = path.resolve()  # or a link to a desk's shared ledger would be replaced by a copy
    with FileLock(path.with_name(f".{path.name}.lock"), mode=_PRIVATE):
        ledger = Ledger.read(path).without(is_this_event)
        name = f"{name} ({sample[0]:016x})"
        records = records.add_column(0, "event", pa.repeat(name, len(records)))
        about = {"format_version": FORMAT_VERSION, "samples": ledger.samples | {name: sample}}
        rows = pa.concat_tables([ledger.rows.cast(_COLUMNS), records.cast(_COLUMNS)])
        draft = path.with_name(f".{path.name}.draft")
        draft.unlink(missing_ok=True)
        with os.fdopen(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE), "wb"
        ) as file:
            pq.write_table(rows.replace_schema_metadata({_KEY: json.dumps(about)}), file)
        draft.replace(path)
