"""Marks by which posts that are not copies can still be told to have one origin.

Twenty outlets that run one agency's line, each with a few words of its own, are one witness.
"""

import numpy as np
from numba import njit

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.grouping import lookup, positions
from ...data.hashing import hash_strings
from ..text.tokens import NUMBER, WORD, Tokens

_AGENCIES = "aap afp ansa ap bloomberg dpa efe interfax kyodo reuters tass upi xinhua yonhap"
_RUN = 8  # words in a row that two people are unlikely to choose apart
_BASE = np.uint64(0x9E3779B97F4A7C15)
_LEAVING = np.uint64(pow(int(_BASE), _RUN + 1, 2**64))


def origin_marks(tokens: Tokens) -> Array:
    """Two 32-bit marks for each text; 0 is none.

    They are the least and the greatest hash of its runs of words, so texts that share most of a
    sentence very likely share a mark. A news agency that it names takes the second's place.
    """
    agencies = positions(tokens.word_hash, hash_strings(_AGENCIES.split()))
    agency = lookup(np.arange(1, len(_AGENCIES.split()) + 1, dtype=np.uint32), agencies, 0)
    marks = np.zeros((len(tokens), 2), np.uint32)
    is_word = np.isin(tokens.kinds, (WORD, NUMBER))
    recent = np.zeros(_RUN, np.uint64)
    _mark(tokens.offsets, tokens.words, tokens.word_hash, is_word, agency, recent, marks)
    return marks


@njit(cache=True, nogil=True)
def _mark(
    offsets: Ints,
    words: Ints,
    hashes: Hashes,
    is_word: Bools,
    agency: Array,
    recent: Hashes,
    marks: Array,
) -> None:
    for text in range(len(marks)):
        run, count, named = np.uint64(0), 0, np.uint32(0)
        least, greatest = np.uint32(0xFFFFFFFF), np.uint32(0)
        for at in range(offsets[text], offsets[text + 1]):
            word = words[at]
            if is_word[word]:
                run = (run + hashes[word]) * _BASE
                if count >= _RUN:
                    run -= recent[count % _RUN] * _LEAVING
                recent[count % _RUN] = hashes[word]
                count += 1
                named = max(named, agency[word])
                if count >= _RUN:
                    mark = np.uint32(run >> np.uint64(32))
                    least, greatest = min(least, mark), max(greatest, mark)
        marks[text, 0] = least if count >= _RUN else 0
        marks[text, 1] = named if named else greatest
