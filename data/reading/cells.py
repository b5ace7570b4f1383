"""Columns as people and spreadsheets write them, turned into text, numbers and flags."""

import contextlib
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Ints

# How R, pandas, databases and spreadsheets write a missing value.
_MISSING = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NULL", "NaN", "NaT", "<NA>", "\\N"])
_MISSING_UNLESS_A_NAME = pa.array(["-", "–", "—", "?", "na", "nan", "null", "None", "none"])
FORMULA_ERROR = "#NAME?"  # what Excel makes of a text that starts with @, =, + or -
# In place of an account's name.
NOBODY = pa.array(["[deleted]", "[removed]", "Deleted", "Anonymous", "Unknown", FORMULA_ERROR])
_YES = ["true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"]
_NO = ["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"]
_FLAGS = pa.array(_YES + _NO)
_FULL_WIDTH = "[\uff01-\uff5e]"
_THOUSANDS = r"[.,'’\pZ](\d{3})\b"
_DECIMAL = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def mask(flags: pa.Array) -> Bools:
    """Arrow booleans as NumPy's, with null as false."""
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> Bools:
    if is_empty(texts):
        return np.zeros(len(texts), bool)
    return mask(pc.match_substring_regex(texts, pattern))


def in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def is_empty(column: pa.Array) -> bool:
    return column.null_count == len(column)


def distinct(column: pa.Array) -> int:
    return pc.count_distinct(column).as_py()


def without(column: pa.Array, unwanted: Bools) -> pa.Array:
    """`column` with nulls where `unwanted`."""
    return pc.if_else(unwanted, pa.scalar(None, column.type), column) if unwanted.any() else column


def joined(*parts: pa.Array | str) -> pa.Array:
    """The parts end to end; null where one of them is."""
    return pc.binary_join_element_wise(*parts, "")


def replaced(texts: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """As Arrow's `replace_substring_regex`, which is slow on the texts that need no change."""
    found = matches(texts, pattern)
    if not found.any():
        return texts
    new = pc.replace_substring_regex(texts.filter(found), pattern, replacement)
    return pc.replace_with_mask(texts, found, new)


def changed(texts: pa.Array, pattern: str, change: Callable[[str], str]) -> pa.Array:
    """`texts`, with `change` applied once to each distinct one that holds `pattern`."""
    found = matches(texts, pattern)
    if not found.any():
        return texts
    encoded = texts.filter(found).dictionary_encode()
    new = pa.array(list(map(change, encoded.dictionary.to_pylist())), pa.string())
    return pc.replace_with_mask(texts, found, new.take(encoded.indices))


def spaced(texts: pa.Array, rows: Ints, count: int) -> pa.Array:
    """For each of `count` rows, its texts with spaces between them, or null. `rows` must rise."""
    given = mask(texts.is_valid())
    offsets = np.searchsorted(rows[given], np.arange(count + 1)).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, texts.filter(given))
    return without(pc.binary_join(lists, " "), np.diff(offsets) == 0)


def as_text(column: pa.Array) -> pa.Array:
    if column.type == pa.string():
        return column
    if pa.types.is_dictionary(column.type):
        return as_text(column.dictionary).take(column.indices)
    if pa.types.is_nested(column.type):
        return pa.nulls(len(column), pa.string())
    if pa.types.is_floating(column.type):
        # pandas holds whole numbers with blanks as floats, which Arrow would write as 1e+12.
        numbers = column.to_numpy(zero_copy_only=False)
        exact = np.abs(numbers) <= 2 ** (np.finfo(numbers.dtype).nmant + 1)
        whole = exact & (numbers == np.floor(numbers))
        digits = pa.array(np.where(whole, numbers, 0).astype(np.int64), mask=~whole)
        rest = without(column, whole | np.isnan(numbers))
        return pc.coalesce(digits.cast(pa.string()), rest.cast(pa.string()))
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # such as UUIDs
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        return pa.array(cells, pa.string())


def narrowed(texts: pa.Array) -> pa.Array:
    """With ordinary digits and letters for the full-width ones of East Asian keyboards."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    return pc.if_else(matches(texts, _FULL_WIDTH), pc.utf8_normalize(texts, "NFKC"), texts)


def composed(names: pa.Array) -> pa.Array:
    """With each accent on its letter, where a Mac stores them apart."""
    if pc.all(pc.string_is_ascii(names), min_count=0).as_py():
        return names
    return changed(names, r"[\x{300}-\x{36f}]", lambda name: unicodedata.normalize("NFC", name))


def tidy(column: pa.Array, names: bool = False) -> pa.Array:
    """Trimmed text, with null for the marks of a missing value. `nan` may be one of `names`."""
    texts = pc.utf8_trim_whitespace(as_text(column))
    missing = mask(pc.is_in(texts, _MISSING))
    if not names:
        texts = narrowed(texts)
        missing |= mask(pc.is_in(texts, _MISSING_UNLESS_A_NAME))
    return without(texts, missing)


def unguarded(texts: pa.Array) -> pa.Array:
    """Digits without the `'123` or `="123"` that keeps a spreadsheet from rounding them."""
    return replaced(texts, r"""^(?:'(\d+)'?|="(.*)"|"(\d+)")$""", r"\1\2\3")


def as_flag(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type) or pa.types.is_string(column.type):
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(pa.bool_())
    words = pc.ascii_lower(tidy(column))
    return pc.less(pc.index_in(words, _FLAGS), len(_YES))


def signed(numbers: pa.Array) -> pa.Array:
    """With a plain minus for that of print, −2, and those of accounts, (2) and 2-."""
    return replaced(numbers, r"^(?:−(\d.*)|\((\d.*)\)|(\d.*)-)$", r"-\1\2\3")


def as_number(column: pa.Array, whole: bool = False) -> tuple[pa.Array, Bools]:
    """Finite floats, and which cells hold none. Only `whole` numbers reach the thousands."""
    try:
        exact = column.cast(pa.int64()) if whole and column.type == pa.string() else column
        numbers = exact.cast(pa.float64(), safe=False)
        given = ~mask(pc.is_null(numbers, nan_is_null=True))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        texts = signed(tidy(column))
        given = mask(texts.is_valid())
        texts = replaced(texts, _THOUSANDS, r"\1") if whole else replaced(texts, "%$", "e-2")
        texts = pc.replace_substring(texts, ",", ".")
        numbers = without(texts, ~matches(texts, _DECIMAL)).cast(pa.float64())
    finite = mask(pc.is_finite(numbers))
    return without(numbers, ~finite), given & ~finite
