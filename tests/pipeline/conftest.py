import json

import pandas as pd
import pytest

from truthsift.data.simulation import simulate


@pytest.fixture(scope="session")
def records():
    """A small simulated event, as plain records."""
    posts = simulate(posts=3000, seed=5).posts.to_pylist()
    return json.loads(json.dumps(posts, default=lambda time: time.isoformat()))


@pytest.fixture(scope="session")
def write_posts():
    def write(path, records):
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return write


@pytest.fixture(scope="session")
def assert_same():
    """Two results give the same answer, table by table."""

    def compare(one, other):
        assert one.record["files"] == other.record["files"]
        pd.testing.assert_frame_equal(one.posts, other.posts, rtol=0, atol=1e-9)
        for name in one.record["files"]:
            if name.endswith(".parquet") and name not in ("posts.parquet", "rejects.parquet"):
                tables = (r.table(name.removesuffix(".parquet")).to_pandas() for r in (one, other))
                pd.testing.assert_frame_equal(*tables, rtol=0, atol=1e-9, obj=name)

    return compare
