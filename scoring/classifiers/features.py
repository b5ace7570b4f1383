"""Hashed features of a text, the same for training and for scoring.

A text is the set of its words, word groups and pairs of each. A word outside the lexicon stands for
its shape and its VADER sentiment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Array, Bools, Floats, Hashes, Ints
from ...data.grouping import lookup, positions
from ...data.hashing import string_buffers
from ..text.tokens import CAPITALISED, HASHTAG, MENTION, PUNCT, QUOTED, UPPER, WORD, Tokens
from .lexicon import Group

OUTPUTS = 7  # four stances, hedged, checkable, correction
# Columns come in five families: groups, words, groups with their marks, word pairs and group pairs.
FAMILY_BITS = 13
FEATURES = 5 << FAMILY_BITS
_ENDINGS = (b"ed", b"ng", b"ly", b"s")
_SHAPES = len(Group)  # shapes are numbered after the groups, starting with the kinds of token
_MENTION = _SHAPES + MENTION
# Further columns of the first family. A cue is idle where it covers nothing: "not a hoax".
_IS_IT_TRUE, _UNCONFIRMED, _IDLE_CUE, _HASHTAG = range(252, 256)
_LENGTHS, _COVERED, _LAST = 256, 288, 512
_NEAR = 5  # tokens from a negation to the "confirmed" that it is about
_BEFORE_PREDICATE = tuple(map(int, (Group.BE, Group.TIME, Group.DEGREE, Group.QUANTITY)))
_ODD = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class Sentiment:
    """VADER's lexicon: the hash of each word, and whether it is positive."""

    words: Hashes
    positive: Bools


@dataclass(frozen=True)
class Features:
    """Text `i` has the features `columns[offsets[i]:offsets[i + 1]]`, each worth `values[i]`."""

    offsets: Ints
    columns: Array
    values: Floats

    def times(self, weights: Floats) -> Floats:
        """The product with a matrix of `FEATURES` by `OUTPUTS` weights."""
        sums = np.zeros((len(self.values), OUTPUTS), np.float32)
        _add_rows(self.offsets, self.columns, weights, sums)
        return sums * self.values[:, None]


class _Tokens(NamedTuple):
    offsets: Ints
    words: Ints
    marks: Array
    covered: Bools


def featurize(tokens: Tokens, groups: Ints, covered: Bools, sentiment: Sentiment) -> Features:
    """`groups` are the vocabulary's lexicon groups; `covered` marks the negated tokens."""
    known = groups != Group.UNKNOWN
    classes = np.where(known, groups, _shapes(tokens, sentiment)).astype(np.int64)
    symbols = np.where(known | (tokens.kinds == PUNCT), tokens.stem_hash.view(np.int64), classes)
    offsets = np.zeros(len(tokens) + 1, np.int64)
    columns = np.empty(5 * len(tokens.words) + 3 * len(tokens) + 1, np.uint16)
    sequences = _Tokens(tokens.offsets, tokens.words, tokens.marks, covered)
    _emit(sequences, symbols, classes, offsets, columns)
    # A long text is scaled down, so that its many features do not add up to certainty.
    values = ((np.diff(offsets) + 20.0) / 80) ** -0.5
    return Features(offsets, columns[: offsets[-1]], values.astype(np.float32))


def endings(tokens: Tokens) -> Ints:
    """For each vocabulary entry: 1 for -ed, 2 for -ng, 3 for -ly, 4 for -s, else 0."""
    bounds, data = string_buffers(tokens.vocabulary)
    ends = bounds[1:]
    ending = np.zeros(len(ends), np.int64)
    for number, letters in enumerate(_ENDINGS, 1):
        ending[(data[ends - 1] == letters[-1]) & (data[ends - len(letters)] == letters[0])] = number
    ending[(tokens.kinds != WORD) | (np.diff(bounds) < 4)] = 0
    return ending


def _shapes(tokens: Tokens, sentiment: Sentiment) -> Ints:
    tone = lookup(sentiment.positive + np.int8(1), positions(tokens.word_hash, sentiment.words), 0)
    return _SHAPES + tokens.kinds + 8 * endings(tokens) + 64 * tone.astype(np.int64)


@njit(cache=True, nogil=True)
def _emit(tokens: _Tokens, symbols: Ints, classes: Ints, bounds: Ints, columns: Array) -> None:
    """Fills in `bounds` and `columns`. `symbols` and `classes` are by vocabulary entry."""
    offsets, words, marks, covered = tokens
    seen = np.zeros(FEATURES, np.int32)  # one more than the last text that had each feature
    count = 0
    for text in range(len(offsets) - 1):
        first, end = offsets[text], offsets[text + 1]
        while first < end and classes[words[first]] == _MENTION:  # whom a reply addresses
            first += 1
        last_symbol = last_class = negating = -1
        denied = 0
        for at in range(first, end):
            here = np.uint64(at)
            word, mark = np.uint64(words[here]), marks[here]
            symbol, group = symbols[word], classes[word]
            if mark & HASHTAG and group >= _SHAPES:
                symbol = group = _HASHTAG
            elif group in (Group.FALSE.value, Group.REFUTE.value) and not covered[here]:
                symbol = group = _IDLE_CUE
            elif group == Group.CONFIRM and at <= negating:
                symbol = group = _UNCONFIRMED
            elif group == Group.TRUE and last_class == Group.PRONOUN:
                symbol = group = _IS_IT_TRUE
            elif group == Group.ALIVE and last_class not in _BEFORE_PREDICATE:
                group = Group.COMMON.value  # "captured alive" denies nothing
            elif group == Group.NEGATION:
                negating = at + _NEAR
            elif Group.QUESTION_MARK <= group <= Group.PAUSE:
                negating = -1
            # Only a debunking cue covers words of these groups.
            denied |= covered[here] << (
                Group.BE <= group <= Group.DETERMINER or group <= Group.SCORN
            )
            style = mark & (CAPITALISED | UPPER) if group >= _SHAPES else 0
            quoted = mark & QUOTED
            keys = (
                symbol,
                group * 64 + style + quoted + 32 * covered[here],
                last_symbol * _ODD + symbol + quoted,
                last_class * 1024 + group,
            )
            columns[np.uint64(count)] = group
            count += seen[group] <= text
            seen[group] = text + 1
            for family in range(4):
                hashed = np.uint64(keys[family] * _ODD) >> np.uint64(64 - FAMILY_BITS)
                column = np.uint64((family + 1) << FAMILY_BITS) | hashed
                columns[np.uint64(count)] = column
                count += seen[column] <= text
                seen[column] = text + 1
            last_symbol, last_class = symbol, group
        columns[count] = _LENGTHS + min(end - first, 40) // 4
        columns[count + 1] = _LAST + last_class
        columns[count + 2] = _COVERED + min(denied, 2)
        count += 3
        bounds[text + 1] = count


@njit(cache=True, nogil=True)
def _add_rows(offsets: Ints, columns: Array, weights: Floats, sums: Floats) -> None:
    for text in range(len(sums)):
        # Scalars, unlike an array, stay in registers.
        a = b = c = d = e = f = g = np.float32(0)
        for at in range(offsets[text], offsets[text + 1]):
            row = columns[np.uint64(at)]
            a, b, c = a + weights[row, 0], b + weights[row, 1], c + weights[row, 2]
            d, e, f = d + weights[row, 3], e + weights[row, 4], f + weights[row, 5]
            g += weights[row, 6]
        for output, total in enumerate((a, b, c, d, e, f, g)):
            sums[text, output] = total
