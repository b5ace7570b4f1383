"""When two spellings in a table are the same value."""

import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$"


def canonical(values: pa.Array) -> pa.Array:
    """Without letter case, extra spaces, or a decimal's trailing zeros.

    Numbers stay text, so that long identifiers keep every digit and "007" is not "7".

    >>> canonical(pa.array([" New  York", "5.00", "30.10", "100", "007"])).to_pylist()
    ['new york', '5', '30.1', '100', '007']
    """
    folded = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values, "NFC")))
    folded = pc.replace_substring_regex(folded, r"\s+", " ")
    return pc.replace_substring_regex(folded, r"^([-+]?\d+)(?:\.0*|(\.\d*[1-9])0*)$", r"\1\2")
