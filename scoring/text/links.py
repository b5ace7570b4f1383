"""The link that a text shares."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.hashing import string_buffers
from .tokens import Tokens


def first_links(texts: pa.Array, tokens: Tokens) -> pa.StringArray:
    """Each text's first link; null if it has none, or if a repost cut it short."""
    offsets, data = string_buffers(texts)
    text, start, end = tokens.links[np.diff(tokens.links[:, 0], prepend=-1) > 0].T
    # Cut the texts' bytes at both ends of each link: every other piece is then a link.
    cuts = np.append(np.column_stack([start, end]) + offsets[text, None], len(data))
    pieces = pa.LargeStringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(data))
    ellipsis = data[np.minimum(offsets[text] + end, len(data) - 1)] == "…".encode()[0]
    ellipsis &= offsets[text] + end < offsets[text + 1]  # or that byte is the next text's
    piece = np.full(len(texts), -1)
    piece[text[~ellipsis]] = 2 * np.flatnonzero(~ellipsis)
    links = pieces.take(pa.array(piece, mask=piece < 0))
    return pc.ascii_rtrim(links, ".,;:!?)'").cast(pa.string())


def sites_of(texts: pa.Array) -> pa.Array:
    """The host of each text's first link, in lower case and without "www."; else null."""
    found = pc.extract_regex(texts, r"(?i)https?://(?:www\.)?(?P<site>[\w.-]+)")
    return pc.ascii_lower(pc.struct_field(found, "site"))
