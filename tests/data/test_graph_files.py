import io
import re

import networkx
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.data import graph_files

TEXT = st.text(st.sampled_from("a é😀&<>\"'\t\n\r\x00\x0b\ufffe];#"), min_size=1)
NODE = st.tuples(TEXT, st.none() | TEXT, st.none() | st.floats(-1, 1), st.integers(0, 2**62))
NODES = pa.schema({"label": pa.string(), "note": pa.string(), "share": "float64", "posts": "int64"})


@pytest.mark.parametrize("ending", ["graphml", "gexf"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(NODE, max_size=4))
def test_networkx_reads_back_what_was_written(ending, rows):
    rows = [dict(zip(NODES.names, row, strict=True)) for row in rows]
    ids = pa.array([f"n{n}" for n in range(len(rows))], pa.string())
    nodes = pa.Table.from_pylist(rows, NODES).append_column("id", ids)
    weights = pa.repeat(2.5, len(ids[1:]))
    edges = pa.table({"source": ids[:-1], "target": ids[1:], "weight": weights})
    written = getattr(graph_files, ending)(nodes, edges)
    graph = getattr(networkx, f"read_{ending}")(io.BytesIO(written))

    def kept(value):
        return re.sub("[\x00\x0b\ufffe]", " ", value) if isinstance(value, str) else value

    assert [found for _, found in graph.nodes(data=True)] == [
        {name: kept(value) for name, value in row.items() if value is not None} for row in rows
    ]
    assert graph.is_directed()
    assert [*graph.edges(data="weight")] == [tuple(row.values()) for row in edges.to_pylist()]
