"""When two spellings in a table are the same value."""

import pyarrow as pa
import pyarrow.compute as pc

from .cells import matches, narrowed, signed

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$"

_WITH_POINT = r"^[-+]?([1-9]\d{0,2}([, ]\d{3})+|\d+)(\.\d+)?$"
_WITH_COMMA = r"^[-+]?([1-9]\d{0,2}([. ]\d{3})+|\d+)(,\d+)?$"
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def folded(values: pa.Array) -> pa.Array:
    """Without letter case or extra spaces."""
    lower = pc.utf8_lower(pc.utf8_trim_whitespace(narrowed(pc.utf8_normalize(values, "NFC"))))
    return pc.replace_substring_regex(lower, r"[\s\pZ]+", " ")


def canonical(values: pa.Array) -> pa.Array:
    """Without letter case, extra spaces, thousands marks, or a decimal's trailing zeros.

    Numbers stay text, so that long identifiers keep every digit and "007" is not "7".

    >>> canonical(pa.array([" New  York", "5.00", "30.10", "100", "007"])).to_pylist()
    ['new york', '5', '30.1', '100', '007']
    """
    plain = folded(values)
    numbers = signed(plain)  # among words, "(2)" and "2-" are no numbers
    plain = _plain_numbers(plain if matches(numbers, r"[^-+\d., ]").any() else numbers)
    return pc.replace_substring_regex(plain, r"^([-+]?\d+)(?:\.0*|(\.\d*[1-9])0*)$", r"\1\2")


def _plain_numbers(values: pa.Array) -> pa.Array:
    """A comma is the decimal mark only if every number in the column can be read that way."""
    point, comma, either = (
        pc.match_substring_regex(values, form) for form in (_WITH_POINT, _WITH_COMMA, _EITHER_WAY)
    )
    lists = pc.and_not(pc.match_substring_regex(values, r"^[\d., ]+$"), comma)  # such as 1,2,3
    if pc.any(pc.and_not(comma, point)).as_py() and not pc.any(lists).as_py():
        plain = pc.replace_substring(pc.replace_substring_regex(values, "[. ]", ""), ",", ".")
        return pc.if_else(comma, plain, values)
    if pc.all(either).as_py():
        return values
    return pc.if_else(point, pc.replace_substring_regex(values, "[, ]", ""), values)
