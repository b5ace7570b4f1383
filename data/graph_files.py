"""A directed graph as GraphML or GEXF, written a column at a time.

Nodes have `id` and `label`, and edges have `source`, `target` and `weight`. Any other column is an
attribute, which is left out where it is null. NetworkX takes longer over this than a whole run.
"""

import pyarrow as pa
import pyarrow.compute as pc

_TYPES = {pa.string(): "string", pa.float64(): "double", pa.int64(): "long"}
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ESCAPED = '&<>"\t\n\r'  # the ampersand first, since the others' escapes hold one


def graphml(nodes: pa.Table, edges: pa.Table) -> bytes:
    keys, lines = [], []
    for tag, table, own in (("node", nodes, ["id"]), ("edge", edges, ["source", "target"])):
        cells = []
        for name, kind in _attributes(table, own):
            keys += [f'<key id="{tag}.{name}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>']
            cells.append(_where_given(f'<data key="{tag}.{name}">', table[name], "</data>"))
        lines += _elements(tag, table.select(own), *cells)
    root = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    return _document(root, *keys, '<graph edgedefault="directed">', *lines, "</graph></graphml>")


def gexf(nodes: pa.Table, edges: pa.Table) -> bytes:
    edges = edges.append_column("id", pa.arange(0, len(edges)))
    keys, lines = [], []
    for tag, table, own in (
        ("node", nodes, ["id", "label"]),
        ("edge", edges, ["id", "source", "target", "weight"]),
    ):
        cells = []
        keys.append(f'<attributes class="{tag}" mode="static">')
        for name, kind in _attributes(table, own):
            keys.append(f'<attribute id="{tag}.{name}" title="{name}" type="{kind}"/>')
            cells.append(_where_given(f'<attvalue for="{tag}.{name}" value="', table[name], '"/>'))
        keys.append("</attributes>")
        elements = _elements(tag, table.select(own), "<attvalues>", *cells, "</attvalues>")
        lines += [f"<{tag}s>", *elements, f"</{tag}s>"]
    root = '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
    graph = '<graph defaultedgetype="directed" mode="static">'
    return _document(root, graph, *keys, *lines, "</graph></gexf>")


def _attributes(table: pa.Table, own: list[str]) -> list[tuple[str, str]]:
    return [(field.name, _TYPES[field.type]) for field in table.schema if field.name not in own]


def _where_given(before: str, values: pa.ChunkedArray, after: str) -> pa.ChunkedArray:
    text = pc.replace_substring_regex(values.cast(pa.string()), _NOT_XML, " ")
    for character in _ESCAPED:
        text = pc.replace_substring(text, character, f"&#{ord(character)};")
    return pc.binary_join_element_wise(before, text, after, "").fill_null("")


def _elements(tag: str, own: pa.Table, *content: str | pa.ChunkedArray) -> list[str]:
    named = (_where_given(f' {name}="', own[name], '"') for name in own.column_names)
    parts = f"<{tag}", *named, ">", *content, f"</{tag}>"
    return pc.binary_join_element_wise(*parts, "").to_pylist()


def _document(*lines: str) -> bytes:
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, ""]).encode()
