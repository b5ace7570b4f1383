"""Ids as they survive spreadsheets and data frames, and ids for posts that have none."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Hashes
from ..hashing import hash_strings, mix
from .cells import as_text, is_empty, mask, matches, tidy, unguarded, without

_SCIENTIFIC = r"(^|:)\d([.,]\d+)?[eE]\+?(09|[12]\d)$"
_GROUPED = r"^\d{1,3}([\pZ,.']\d{3}){4,}$"  # 1,750,000,000,000,000,101
_LONG = r"(^|:)\d{16,}$"
# A spreadsheet keeps 15 digits, and a float up to 17.
_ZERO_FILLED = r"(^|:)(\d{15}0+|\d{17}0+)$"
_CHANCE_ZEROS = 6  # so many trailing zeros in all are one in a million


def read_ids(column: pa.Array, from_cells: bool) -> tuple[pa.Array, Bools]:
    """Ids as text, and which of them were rounded. `from_cells`: from CSV or a workbook."""
    ids = as_text(column)
    rounded = np.zeros(len(ids), bool)
    if is_empty(ids):
        return ids, rounded
    ids = unguarded(tidy(ids)) if from_cells else without(ids, mask(pc.equal(ids, "")))
    characters = ids.buffers()[2].to_pybytes() if ids.buffers()[2] else b""
    if from_cells and characters.translate(None, b"0123456789"):
        grouped = matches(ids, _GROUPED)
        if grouped.any():
            ids = pc.if_else(grouped, pc.replace_substring_regex(ids, r"\D", ""), ids)
    if b"." in characters and pc.all(pc.match_substring_regex(ids, r"(^|:)\d+\.0$")).as_py():
        ids = pc.utf8_slice_codeunits(ids, 0, -2)  # pandas, for whole numbers with blanks
    if b"+" in characters or b"." in characters:
        rounded = matches(ids, _SCIENTIFIC)
    return ids, rounded | _zero_filled(ids) if from_cells else rounded


def _zero_filled(ids: pa.Array) -> Bools:
    """Long ids that end in zeros, where more of them do than chance explains."""
    filled = mask(pc.ends_with(ids, "0"))
    filled[filled] = matches(ids.filter(filled), _ZERO_FILLED)
    suspects = ids.filter(filled)
    if not filled.any() or 2 * len(suspects) < matches(ids, _LONG).sum():
        return np.zeros_like(filled)
    zeros = pc.subtract(pc.binary_length(suspects), pc.binary_length(pc.ascii_rtrim(suspects, "0")))
    return filled & (pc.sum(zeros).as_py() >= _CHANCE_ZEROS)


def content_ids(posts: dict[str, pa.Array]) -> pa.Array:
    """A hash of who said what, when, and to whom."""
    hashes: Hashes = posts["time"].cast(pa.int64()).fill_null(0).to_numpy().view(np.uint64)
    for name in ("source", "text", "reply_to", "repost_of", "claim"):
        hashes = mix(hashes, hash_strings(posts[name]))
    digits = hashes.astype(">u8").tobytes().hex().encode()
    return pa.array(np.frombuffer(digits, "S16")).cast(pa.string())
