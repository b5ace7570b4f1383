"""The source ledger: how often each account has been right, kept from one event to the next."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from .errors import InputError

FORMAT_VERSION = 1
_KEY = b"truthsift.ledger"
_COLUMNS = pa.schema(
    {"event": pa.string(), "source": pa.string(), "right": pa.float64(), "weight": pa.float64()}
)
# An event is known by a sample of its posts, since its name and its files may change.
Sample = list[int]


@dataclass(frozen=True)
class Ledger:
    """`weight` is how much a source said in an event, and `right` how much of that held up."""

    rows: pa.Table
    samples: dict[str, Sample]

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
        return Ledger(rows, about["samples"])

    def without(self, is_this_event: Callable[[Sample], bool]) -> "Ledger":
        others = {
            name: sample for name, sample in self.samples.items() if not is_this_event(sample)
        }
        names = pa.array(list(others), pa.string())
        return Ledger(self.rows.filter(pc.is_in(self.rows["event"], names)), others)


def enter(
    path: Path,
    name: str,
    sample: Sample,
    records: pa.Table,
    is_this_event: Callable[[Sample], bool],
) -> None:
    """Put an event's `records` (source, right, weight) in place of those from its earlier runs."""
    with FileLock(path.with_name(f".{path.name}.lock")):
        ledger = Ledger.read(path).without(is_this_event)
        name = f"{name} ({sample[0]:016x})"
        records = records.add_column(0, "event", pa.repeat(name, len(records)))
        about = {"format_version": FORMAT_VERSION, "samples": ledger.samples | {name: sample}}
        rows = pa.concat_tables([ledger.rows.cast(_COLUMNS), records.cast(_COLUMNS)])
        draft = path.with_name(f".{path.name}.draft")
        pq.write_table(rows.replace_schema_metadata({_KEY: json.dumps(about)}), draft)
        draft.replace(path)
