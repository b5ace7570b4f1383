"""Texts to tokens, in one compiled pass over Arrow bytes.

Case and accents are folded. Scripts written without spaces give overlapping pairs of characters.
A leading `RT @name:` is dropped and noted. All mentions are one token and all links another.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import Stemmer
from numba import njit

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.hashing import hash_strings, string_buffers
from .characters import DIGIT, INVISIBLE, LETTER, SPACE, SYMBOL, UNSPACED, describe

# Kinds of vocabulary entry. A NUMBER is digits, perhaps with `,`, `.` or `:` between them.
WORD, NUMBER, PUNCT, EMOJI, MENTION, URL = range(6)
# Marks on a token. JOINED: no space before it. QUOTED: in quotation marks or after "RT @name".
CAPITALISED, UPPER, HASHTAG, QUOTED, JOINED = 1, 2, 4, 8, 16

_CODE_POINTS = 0x110000
_APOSTROPHE, _QUOTE, _AT, _HASH, _COLON, _SLASH, _DOT, _COMMA = map(ord, "'\"@#:/.,")
_AMPERSAND, _SEMICOLON, _UNDERSCORE, _NEWLINE, _H, _T, _P, _R, _S = map(ord, "&;_\nhtprs")
_LOOKAHEAD = 8  # spaces after a text, so that looking for "https:/" needs no test for its end
_CHAR, _CLASS, _CAPITAL, _BYTE = range(4)  # the columns of the line that is being scanned
_ANY_MENTION, _ANY_LINK = range(2)  # the first entries of every vocabulary
_u = np.uint64  # an unsigned index spares numba its test for a negative one
# A step allocates nothing, so it can do without the counting of references, which is slow.
_step = njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]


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


class _Scanned(NamedTuple):
    """What the scan fills in: the first columns of `Tokens`, and the vocabulary's letters."""

    offsets: Ints
    words: Ints
    marks: Array
    retweeted: Bools
    links: Ints
    kinds: Array
    spelling: Ints  # each entry's code points, and a line break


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
    found = _Scanned(
        offsets=np.zeros(len(bounds), np.int64),
        words=np.empty(most, np.int32),
        marks=np.empty(most, np.uint8),
        retweeted=np.zeros(len(texts), np.bool_),
        links=np.empty((most // 6 + 1, 3), np.int32),
        kinds=np.empty(most, np.uint8),
        spelling=np.empty(3 * most, np.int32),
    )
    spelled, linked = _scan(starts, characters, table, found)

    lines = found.spelling[:spelled].tobytes().decode("utf-32-le")
    entries, count = ["@user", "http://", *lines.split("\n")[:-1]], found.offsets[-1]
    vocabulary = pa.array(entries, pa.string())
    return Tokens(
        offsets=found.offsets,
        words=found.words[:count].copy(),
        marks=found.marks[:count].copy(),
        retweeted=found.retweeted,
        links=found.links[:linked].copy(),
        vocabulary=vocabulary,
        kinds=found.kinds[: len(entries)].copy(),
        word_hash=hash_strings(vocabulary),
        stem_hash=stem_hashes(entries),
    )


@njit(cache=True, nogil=True)
def _decode(bounds: Ints, data: Array, starts: Ints, characters: Ints, seen: Ints) -> None:
    count = 0
    for text in range(len(bounds) - 1):
        at = bounds[text]
        while at < bounds[text + 1]:
            code_point = np.int64(data[_u(at)])
            at += 1
            if code_point >= 0xC0:
                more = 1 + (code_point >= 0xE0) + (code_point >= 0xF0)
                code_point &= 0x3F >> more
                for _ in range(more):
                    code_point = code_point << 6 | data[at] & 0x3F
                    at += 1
            characters[_u(count)] = code_point
            seen[_u(code_point)] = 1
            count += 1
        starts[text + 1] = count


@njit(cache=True, nogil=True)
def _scan(starts: Ints, characters: Ints, table: Ints, found: _Scanned) -> tuple[int, int]:
    """Returns how much of `spelling` and of `links` it filled."""
    offsets, words, marks, retweeted, links, kinds, spelling = found
    longest = 0
    for text in range(len(retweeted)):
        longest = max(longest, starts[text + 1] - starts[text])
    line = np.zeros((longest + _LOOKAHEAD, 4), np.int32)
    slots: Ints = np.zeros(2 << 14, np.int64)  # pairs of a hash and its vocabulary index
    kinds[_ANY_MENTION], kinds[_ANY_LINK] = MENTION, URL
    entries, spelled, count, linked = 2, 0, 0, 0

    for text in range(len(retweeted)):
        size = _fold(characters, starts[text], starts[text + 1], table, line)
        if 4 * (entries + size) > len(slots):
            slots = _grown(slots, 4 * (entries + size))
        at, quoted, passed_on, hashtag = 0, False, False, False
        while at < size:
            first, char, group = at, line[_u(at), _CHAR], line[_u(at), _CLASS]
            at += 1
            if group == SPACE:
                continue
            joined = first > 0 and line[_u(first - 1), _CLASS] != SPACE and not hashtag
            mark, hashtag = JOINED * joined + HASHTAG * hashtag, False
            end, word, kind = at, -1, EMOJI if group == SYMBOL else PUNCT

            if char == _H and _opens_link(line, first):
                at, word = _link_end(line, at), _ANY_LINK
                links[linked, 0] = text
                links[linked, 1], links[linked, 2] = line[first, _BYTE], line[at, _BYTE]
                linked += 1
            elif char == _R and _opens_repost(line, first):
                at, passed_on = _repost_end(line, first), count > offsets[text]
                retweeted[text] |= not passed_on
                continue
            elif group in (LETTER, DIGIT):
                end, kind = _word_end(line, first)
                at, capital = end, line[_u(first), _CAPITAL]
                shouted = capital & line[_u(end - 1), _CAPITAL] & (end > first + 1)
                mark += CAPITALISED * capital + UPPER * shouted
            elif group == UNSPACED:
                end, kind = at + (line[at, _CLASS] == UNSPACED), WORD
                if end == at and first > 0 and line[first - 1, _CLASS] == UNSPACED:
                    continue  # already the second half of a pair
            elif char == _AT and _in_handle(line, at):
                at, word = _mention_end(line, at), _ANY_MENTION
            elif char == _HASH and LETTER <= line[at, _CLASS] <= UNSPACED:
                hashtag = True
                continue
            elif kind == PUNCT:
                at = _punctuation_end(line, first)
                quoted ^= char == _QUOTE

            if word < 0:
                key = end - first
                for index in range(first, end):
                    key = (key + line[_u(index), _CHAR]) * 0x2545F4914F6CDD1D
                    key ^= key >> 29 & 0x7FFFFFFFF
                slot = _slot_of(slots, key)
                word = slots[slot + 1]
                if not word:
                    word, entries = entries, entries + 1
                    slots[slot], slots[slot + 1], kinds[word] = key, word, kind
                    for index in range(first, end + 1):
                        spelling[spelled] = line[index, _CHAR] if index < end else _NEWLINE
                        spelled += 1
            words[_u(count)], marks[_u(count)] = word, mark + QUOTED * (quoted or passed_on)
            count += 1
        offsets[text + 1] = count
    return spelled, linked


@_step
def _fold(characters: Ints, start: int, end: int, table: Ints, line: Ints) -> int:
    """Describe a text's visible characters in `line`, with spaces after, and count them."""
    size, width = 0, 0
    for index in range(start, end):
        code_point = characters[_u(index)]
        described, at = table[_u(code_point)], _u(size)
        line[at, _CHAR], line[at, _CLASS] = described >> 4, described & 7
        line[at, _CAPITAL], line[at, _BYTE] = described >> 3 & 1, width
        size += described & 7 != INVISIBLE
        width += 1 + (code_point > 0x7F) + (code_point > 0x7FF) + (code_point > 0xFFFF)
    for index in range(size, size + _LOOKAHEAD):
        line[index, _CHAR], line[index, _CLASS], line[index, _BYTE] = 0, SPACE, width
    return size


@_step
def _opens_link(line: Ints, at: int) -> bool:
    http = line[at + 1, _CHAR] == line[at + 2, _CHAR] == _T and line[at + 3, _CHAR] == _P
    colon = at + 4 + (line[at + 4, _CHAR] == _S)
    return http and line[colon, _CHAR] == _COLON and line[colon + 1, _CHAR] == _SLASH


@_step
def _link_end(line: Ints, at: int) -> int:
    while line[_u(at), _CLASS] != SPACE and _QUOTE != line[_u(at), _CHAR] < 0x80:
        at += 1
    return at


@_step
def _opens_repost(line: Ints, at: int) -> bool:
    return (
        line[at + 1, _CHAR] == _T and line[at + 2 + (line[at + 2, _CLASS] == SPACE), _CHAR] == _AT
    )


@_step
def _repost_end(line: Ints, at: int) -> int:
    at += 3
    while line[_u(at), _CLASS] != SPACE and line[_u(at), _CHAR] != _COLON:
        at += 1
    return at + 1


@_step
def _word_end(line: Ints, at: int) -> tuple[int, int]:
    """And its kind. An apostrophe may join letters; a comma, stop or colon, digits."""
    kind = NUMBER
    while True:
        group = line[_u(at), _CLASS]
        if group == LETTER:
            kind = WORD
        elif group != DIGIT:
            char, before = line[_u(at), _CHAR], line[_u(at - 1), _CLASS]
            joins = char == _APOSTROPHE if before == LETTER else char in (_COMMA, _DOT, _COLON)
            if not joins or line[at + 1, _CLASS] != before:
                return at, kind
        at += 1


@_step
def _in_handle(line: Ints, at: int) -> bool:
    return LETTER <= line[_u(at), _CLASS] <= DIGIT or line[_u(at), _CHAR] == _UNDERSCORE


@_step
def _mention_end(line: Ints, at: int) -> int:
    """A handle may carry its server's name."""
    while _in_handle(line, at) or (
        line[at, _CHAR] in (_DOT, _AT)
        and line[at + 1, _CLASS] == LETTER
        and not line[at + 1, _CAPITAL]
    ):
        at += 1
    return at


@_step
def _punctuation_end(line: Ints, first: int) -> int:
    """A run of one mark is one token, and so is an HTML entity."""
    at = first
    while line[at, _CHAR] == line[first, _CHAR]:
        at += 1
    if line[first, _CHAR] == _AMPERSAND and line[at, _CLASS] == LETTER:
        for end in range(at + 2, at + 5):
            if line[end, _CHAR] == _SEMICOLON:
                return end + 1
    return at


@_step
def _slot_of(slots: Ints, key: int) -> int:
    """Where `key` is, or would go."""
    slot = key & (len(slots) - 2)
    while slots[_u(slot + 1)] and slots[_u(slot)] != key:
        slot = (slot + 2) & (len(slots) - 2)
    return slot


@njit(cache=True, nogil=True)
def _grown(slots: Ints, least: int) -> Ints:
    size = len(slots)
    while size < 2 * least:
        size *= 2
    larger = np.zeros(size, np.int64)
    for old in range(0, len(slots), 2):
        if slots[old + 1]:
            slot = _slot_of(larger, slots[old])
            larger[slot], larger[slot + 1] = slots[old], slots[old + 1]
    return larger
