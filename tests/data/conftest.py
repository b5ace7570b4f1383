import pickle
from collections import Counter
from types import SimpleNamespace

import pyarrow as pa
import pytest

from truthsift.data.reading.accounting import all_rejects
from truthsift.data.reading.blocks import blocks, plan
from truthsift.data.reading.decoding import decode
from truthsift.data.reading.files import find_files
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.posts import check


@pytest.fixture(scope="session")
def gathered():
    """What some blocks hold in all. They pass through pickles, as on a cluster."""

    def gather(stream):
        batches = [decode(pickle.loads(pickle.dumps(block))) for block in stream]
        tallies = [batch.tally for batch in batches]
        table = pa.concat_tables(batch.posts for batch in batches)
        rejects = all_rejects((batch.tally, batch.rejects) for batch in reversed(batches))
        return SimpleNamespace(
            table=table,
            rows=table.to_pylist(),
            posts=table.select(["id", "source", "time", "text"]).to_pylist(),
            texts=table["text"].to_pylist(),
            rejects=rejects.to_pylist(),
            formats=sum((tally.formats for tally in tallies), Counter()),
            skipped=sum((tally.skipped for tally in tallies), Counter()),
            deleted=[id for tally in tallies for id in tally.deleted],
            deleted_sources=[id for tally in tallies for id in tally.deleted_sources],
            columns={ours: theirs for tally in tallies for ours, theirs in tally.columns.items()},
            notes=[note for tally in tallies for note in tally.notes],
            blocks=len(batches),
        )

    return gather


@pytest.fixture(scope="session")
def read_inputs(gathered):
    def read(*inputs, size=1 << 24, checked=True, **settings):
        files, options = find_files(inputs), ReadOptions(**settings)
        if checked:
            check(files, options)
        return gathered(block for part in plan(files, options, size) for block in blocks(part))

    return read


@pytest.fixture
def read(tmp_path, read_inputs):
    def read_content(content, **settings):
        path = tmp_path / "posts"  # no suffix: only the content tells
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_inputs(path, **settings)

    return read_content
