"""Texts to tokens, in one compiled pass over Arrow bytes.

Case and accents are folded. Scripts written without spaces give overlapping pairs of characters.
A leading `RT @name:` is dropped and noted. All mentions are one token and all links another.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import Stemmer
from numba import njit

from ..data.arrays import Array, Bools, Hashes, Ints
from ..data.hashing import hash_strings, string_buffers
from .characters import DIGIT, INVISIBLE, LETTER, SPACE, SYMBOL, UNSPACED, describe

# Kinds of vocabulary entry. A NUMBER is digits, perhaps with `,`, `.` or `:` between them.
WORD, NUMBER, PUNCT, EMOJI, MENTION, URL = range(6)
# Marks on a token. JOINED: no space before it. QUOTED: in quotation marks or after "RT @name".
CAPITALISED, UPPER, HASHTAG, QUOTED, JOINED = 1, 2, 4, 8, 16

_CODE_POINTS = 0x110000
_APOSTROPHE, _QUOTE, _AT, _HASH, _COLON, _SLASH, _DOT, _COMMA = map(ord, "'\"@#:/.,")
_AMPERSAND, _SEMICOLON, _UNDERSCORE, _NEWLINE, _H, _T, _P, _R, _S = map(ord, "&;_\nhtprs")
_LOOKAHEAD = 8


@dataclass(frozen=True)
class Tokens:
    """Text `i` is `vocabulary[words[offsets[i]:offsets[i + 1]]]`."""

    offsets: Ints
    words: Ints
    marks: Array
    retweeted: Bools
    links: Ints  # one row for each link: its text, and its first and last byte in that text
    vocabulary: pa.StringArray
    kinds: Array
    word_hash: Hashes
    stem_hash: Hashes

    def __len__(self) -> int:
        return len(self.offsets) - 1


def stem_hashes(words: list[str]) -> Hashes:
    """The hash of each folded word's English stem."""
    return hash_strings(Stemmer.Stemmer("english", 0).stemWords(words))


def tokenize(texts: pa.Array | pa.ChunkedArray) -> Tokens:
    """Tokenize Arrow strings, none of them null."""
    bounds, data = string_buffers(texts)
    starts, characters = np.zeros(len(bounds), np.int64), np.empty(len(data), np.int32)
    table = np.zeros(_CODE_POINTS, np.int32)
    _decode(bounds, data, starts, characters, table)
    for code_point in np.flatnonzero(table).tolist():
        kind, folded, capital = describe(code_point)
        table[code_point] = folded << 4 | capital << 3 | kind

    # Sized for the worst case; pages that are never written cost nothing.
    most = int(starts[-1]) + 2
    offsets, retweeted = np.zeros(len(bounds), np.int64), np.zeros(len(texts), np.bool_)
    words, marks = np.empty(most, np.int32), np.empty(most, np.uint8)
    spelling, kinds = np.empty(3 * most, np.int32), np.empty(most, np.uint8)
    links = np.empty((most // 6 + 1, 3), np.int32)
    spelled, linked = _scan(
        starts, characters, table, offsets, words, marks, retweeted, spelling, kinds, links
    )
    entries = ["@user", "http://", *str(spelling[:spelled], "utf-32-le").split("\n")[:-1]]
    vocabulary = pa.array(entries, pa.string())
    return Tokens(
        offsets=offsets,
        words=words[: offsets[-1]].copy(),
        marks=marks[: offsets[-1]].copy(),
        retweeted=retweeted,
        links=links[:linked].copy(),
        vocabulary=vocabulary,
        kinds=kinds[: len(entries)].copy(),
        word_hash=hash_strings(vocabulary),
        stem_hash=stem_hashes(entries),
    )


@njit(cache=True, nogil=True)
def _decode(bounds: Ints, data: Array, starts: Ints, characters: Ints, seen: Ints) -> None:
    count = 0
    for text in range(len(bounds) - 1):
        at = bounds[text]
        while at < bounds[text + 1]:
            code_point = np.int64(data[np.uint64(at)])
            at += 1
            if code_point >= 0xC0:
                more = 1 + (code_point >= 0xE0) + (code_point >= 0xF0)
                code_point &= 0x3F >> more
                for _ in range(more):
                    code_point = code_point << 6 | data[at] & 0x3F
                    at += 1
            characters[np.uint64(count)] = code_point
            seen[np.uint64(code_point)] = 1
            count += 1
        starts[text + 1] = count


@njit(cache=True, nogil=True)
def _scan(
    starts: Ints,
    characters: Ints,
    table: Ints,
    offsets: Ints,
    words: Ints,
    marks: Array,
    retweeted: Bools,
    spelling: Ints,
    kinds: Array,
    links: Ints,
) -> tuple[int, int]:
    longest = 0
    for text in range(len(retweeted)):
        longest = max(longest, starts[text + 1] - starts[text])
    # One text at a time: folded characters, their class and case, and their first bytes.
    char = np.zeros(longest + _LOOKAHEAD, np.int32)
    group = np.zeros(longest + _LOOKAHEAD, np.int32)
    capital = np.zeros(longest + _LOOKAHEAD, np.int32)
    byte = np.zeros(longest + _LOOKAHEAD, np.int32)
    slots = np.zeros(2 << 14, np.int64)  # pairs of a hash and its vocabulary index
    kinds[0], kinds[1] = MENTION, URL
    entries, spelled, count, linked = 2, 0, 0, 0

    for text in range(len(retweeted)):
        size, width = 0, 0
        for index in range(starts[text], starts[text + 1]):
            code_point = characters[np.uint64(index)]
            described = table[np.uint64(code_point)]
            here = np.uint64(size)
            char[here], group[here] = described >> 4, described & 7
            capital[here], byte[here] = described >> 3 & 1, width
            size += described & 7 != INVISIBLE
            width += 1 + (code_point > 0x7F) + (code_point > 0x7FF) + (code_point > 0xFFFF)
        for index in range(size, size + _LOOKAHEAD):
            char[index], group[index], byte[index] = 0, SPACE, width

        at, quoted, passed_on, hashtag = 0, False, False, False
        while at < size:
            if group[at] == SPACE:
                at += 1
                continue
            first, end, word, kind = at, at + 1, -1, PUNCT
            mark = JOINED * (at > 0 and group[at - 1] != SPACE and not hashtag) + HASHTAG * hashtag
            hashtag = False
            if group[at] == LETTER or group[at] == DIGIT:
                scheme = at + 4 + (char[at + 4] == _S)
                if (
                    char[at] == _H
                    and char[at + 1] == _T
                    and char[at + 2] == _T
                    and char[at + 3] == _P
                    and char[scheme] == _COLON
                    and char[scheme + 1] == _SLASH
                ):
                    while group[end] != SPACE and char[end] < 0x80 and char[end] != _QUOTE:
                        end += 1
                    links[linked, 0], links[linked, 1], links[linked, 2] = text, byte[at], byte[end]
                    linked += 1
                    word = 1
                elif (
                    char[at] == _R
                    and char[at + 1] == _T
                    and (char[at + 2] == _AT or (group[at + 2] == SPACE and char[at + 3] == _AT))
                ):
                    at += 3
                    while group[at] != SPACE and char[at] != _COLON:
                        at += 1
                    at += 1
                    passed_on = count > offsets[text]
                    retweeted[text] |= not passed_on
                    continue
                else:
                    kind = WORD if group[at] == LETTER else NUMBER
                    while True:
                        if group[end] == LETTER:
                            kind = WORD
                        elif group[end] != DIGIT:
                            inside = group[end - 1] == group[end + 1]
                            if group[end - 1] == LETTER:
                                inside &= char[end] == _APOSTROPHE
                            else:
                                inside &= (
                                    char[end] == _COMMA or char[end] == _DOT or char[end] == _COLON
                                )
                            if not inside:
                                break
                        end += 1
                    mark += CAPITALISED * capital[at]
                    mark += UPPER * (capital[at] & capital[end - 1] & (end > at + 1))
            elif group[at] == UNSPACED:
                kind = WORD
                end += group[end] == UNSPACED
                if end == at + 1 and at > 0 and group[at - 1] == UNSPACED:
                    at += 1  # already the second half of a pair
                    continue
            elif char[at] == _AT and (group[end] in (LETTER, DIGIT) or char[end] == _UNDERSCORE):
                while (
                    group[end] in (LETTER, DIGIT)
                    or char[end] == _UNDERSCORE
                    or (
                        char[end] in (_DOT, _AT)
                        and group[end + 1] == LETTER
                        and not capital[end + 1]
                    )
                ):
                    end += 1
                word = 0
            elif char[at] == _HASH and LETTER <= group[end] <= UNSPACED:
                at, hashtag = end, True
                continue
            elif group[at] == SYMBOL:
                kind = EMOJI

            at = at + 1 if group[first] == UNSPACED else end
            if kind == PUNCT and word < 0:
                while char[at] == char[first]:
                    at += 1
                if char[first] == _AMPERSAND:  # an HTML entity is not a word
                    for length in range(2, 5):
                        if char[at + length] == _SEMICOLON and group[at] == LETTER:
                            at += length + 1
                            break
                quoted ^= char[first] == _QUOTE

            if word < 0:
                key = end - first
                for index in range(first, end):
                    key = (key ^ char[np.uint64(index)]) * 0x2545F4914F6CDD1D
                    key ^= key >> 29 & 0x7FFFFFFFF
                slot = key & (len(slots) - 2)
                while slots[slot + 1] and slots[slot] != key:
                    slot = (slot + 2) & (len(slots) - 2)
                word = slots[slot + 1]
                if not word:
                    word = entries
                    slots[slot], slots[slot + 1], kinds[word] = key, word, kind
                    entries += 1
                    for index in range(first, end):
                        spelling[spelled + index - first] = char[index]
                    spelled += end - first + 1
                    spelling[spelled - 1] = _NEWLINE
                    if 4 * entries > len(slots):
                        slots = _grown(slots)
            words[count], marks[count] = word, mark + QUOTED * (quoted or passed_on)
            count += 1
        offsets[text + 1] = count
    return spelled, linked


@njit(cache=True, nogil=True)
def _grown(slots: Ints) -> Ints:
    larger = np.zeros(4 * len(slots), np.int64)
    for old in range(0, len(slots), 2):
        if slots[old + 1]:
            slot = slots[old] & (len(larger) - 2)
            while larger[slot + 1]:
                slot = (slot + 2) & (len(larger) - 2)
            larger[slot], larger[slot + 1] = slots[old], slots[old + 1]
    return larger
