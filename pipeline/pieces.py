"""What one task sends to the others in an exchange: a piece of a table for each."""

import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..data.arrays import Ints
from ..deploy.spill import new_file
from .columns import whole


class Pieces(NamedTuple):
    """A table whose rows are in the order of their partitions."""

    table: pa.Table
    bounds: Ints

    def piece(self, partition: int) -> pa.Table:
        start, end = self.bounds[partition : partition + 2]
        return self.table.slice(start, end - start)


@dataclass(frozen=True, eq=False)
class FiledPieces:
    """The same in a file, where each piece can be read without the others."""

    path: Path

    @staticmethod
    def of(pieces: Pieces, folder: Path, travels: bool) -> "FiledPieces":
        """The file goes with the returned object, unless that `travels` to other processes."""
        table, bounds = pieces
        rows = pa.record_batch(list(map(whole, table.columns)), schema=table.schema)
        with new_file(folder) as path, pa.ipc.new_file(str(path), table.schema) as writer:
            for start, size in zip(bounds, np.diff(bounds), strict=False):
                writer.write_batch(rows.slice(start, size))
        filed = FiledPieces(path)
        if not travels:
            weakref.finalize(filed, path.unlink, missing_ok=True)
        return filed

    def piece(self, partition: int) -> pa.Table:
        with pa.OSFile(str(self.path)) as file:
            return pa.Table.from_batches([pa.ipc.open_file(file).get_batch(partition)])
