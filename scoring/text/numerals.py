"""The value of a single word or run of digits."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Floats, Hashes
from ...data.grouping import lookup, positions
from ...data.hashing import hash_strings
from .tokens import Tokens

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "billion": 1e9}
_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **SCALES,
    # Numerals that give no one number, but claim the word that follows all the same.
    **dict.fromkeys(["dozens", "scores", "hundreds", "thousands", "millions", "several"], np.inf),
}
_GROUPED = r"^[1-9]\d{0,2}((,\d\d\d?){0,3},\d{3}|(\.\d{3}){1,3})$"
_PLAIN = r"^(0|[1-9]\d{0,11})(\.\d{1,3})?k?$"


@cache
def _table() -> tuple[Hashes, Floats]:
    return hash_strings(list(_WORDS)), np.array(list(_WORDS.values()), float)


def numeral_values(tokens: Tokens) -> Floats:
    """For each vocabulary entry; NaN for a word, and for digits such as 14:50 or 007."""
    hashes, known = _table()
    values = lookup(known, positions(tokens.word_hash, hashes), np.nan)
    rows = np.flatnonzero(np.asarray(pc.less(tokens.vocabulary, ":")))  # digits sort before it
    written = tokens.vocabulary.take(rows)
    grouped = pc.match_substring_regex(written, _GROUPED)
    written = pc.if_else(grouped, pc.replace_substring_regex(written, "[,.]", ""), written)
    plain = pc.match_substring_regex(written, _PLAIN)
    digits = pc.replace_substring(written.filter(plain), "k", "e3")
    values[rows[np.asarray(plain)]] = np.asarray(digits.cast(pa.float64()))
    return values
