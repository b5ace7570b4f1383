"""JSON text, cut into records and decoded by msgspec, so that a broken record spoils no other."""

import contextlib
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise, zip_longest
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.json

from ..arrays import Ints
from .streams import CUT_OFF, NOT_UTF8, REMARK, Content

BARE_ID, NOT_AN_OBJECT, COMMENT = "an id, not a post", "not a JSON object", "comment"
ANY = msgspec.json.Decoder()
# As in X's archive: `window.YTD.tweets.part0 = [`.
ASSIGNMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(?:var|let|const) )?([\w$.]+) *=(?=\s*[\[{])")
_INDENTED = re.compile(rb"\s*(?:\[\s*?\n)?( *|\t*)\{\r?\n\1[ \t]+\"")
PRINTED = re.compile(r"^(\[<\w+ |\w+\()\w+ ?=")
_WORTH_A_TABLE = 1 << 19  # bytes
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_ONLY_DIGITS = re.compile(rb'[\d\s",]+')
_BETWEEN = b" \t\r\n,[];"


@dataclass(frozen=True)
class Broken:
    """In place of a record that is not one."""

    reason: str


def lines_of(text: bytes, lines_before: int = 0) -> tuple[list[bytes] | pa.Table, Ints, int]:
    """The lines that are not blank, or the table that they make; their numbers; and all lines."""
    text = text.removeprefix(b"\xef\xbb\xbf")
    if (table := _as_table(text)) is not None:
        return table, np.arange(len(table)) + lines_before + 1, len(table)
    lines = io.BytesIO(text).readlines()
    filled = ~np.frombuffer(bytearray(map(bytes.isspace, lines)), bool)
    numbers = np.flatnonzero(filled) + lines_before + 1
    return list(compress(lines, filled.tobytes())), numbers, len(lines)


def arrow_type(kinds: set[type]) -> pa.DataType | None:
    """For values of these types, if one column can hold them."""
    first, *others = kinds - {type(None)} or {str}
    return None if others else _TYPES.get(first)


def _as_table(text: bytes) -> pa.Table | None:
    """Lines that all have the same flat fields are a table, which Arrow reads far more quickly."""
    if len(text) < _WORTH_A_TABLE:
        return None
    sample = load(text[: 1 << 16].split(b"\n")[:-1])
    if not sample or not all(
        type(each) is dict and each.keys() == sample[0].keys() for each in sample
    ):
        return None
    kinds = {name: {type(each[name]) for each in sample} for name in sample[0]}
    types = {name: arrow_type(each) for name, each in kinds.items()}
    if None in types.values():
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    # A null where the sample had none may be a missing field, which the records would show.
    alike = not any(table[name].null_count for name in kinds if type(None) not in kinds[name])
    lines = np.count_nonzero(np.frombuffer(text, np.uint8)[:-1] == ord("\n")) + 1
    return table if alike and len(table) == lines else None


def cut_records(
    content: Content, by_line: bool, size: int
) -> Iterator[tuple[list[bytes] | pa.Table, Ints, int]]:
    """A file's records, their line numbers and their size, about `size` bytes at a time."""
    left, last, lines_before = b"", False, 0
    start = assignment.end() if (assignment := ASSIGNMENT.match(content.head)) else 0
    indented = _INDENTED.match(content.head, start)
    while not last:
        text, last = content.extend(left, size)
        if by_line:
            used = len(text) if last else text.rfind(b"\n") + 1
            records, lines, count = lines_of(text[:used], lines_before)
        else:
            text, start = text[start:].removeprefix(b"\xef\xbb\xbf"), max(0, start - len(text))
            cuts = _indented_cuts(text, indented[1]) if indented else _cuts(text)
            records, lines, used = _between(text, [0, *cuts, *[len(text)] * last], lines_before)
            count = text.count(b"\n", 0, used)
        if len(records) or last:
            yield records, lines, used
        left, lines_before = text[used:], lines_before + count


def _indented_cuts(text: bytes, indent: bytes) -> list[int]:
    """Indentation shows where records lie even if one of them has lost a quote or a brace."""
    edges = re.finditer(rb"\n%b(?:\{|(\}))(?=,?\r?\n|,?\s*\]|, ?\{|\{)" % indent, text)
    return [edge.end() - (not edge[1]) for edge in edges]


def _cuts(text: bytes) -> list[int]:
    """Where the outermost objects open and close."""
    unescaped = text.replace(b"\\\\", b"..").replace(b'\\"', b"..")
    data = np.frombuffer(unescaped, np.uint8)
    braces = np.flatnonzero((data == ord("{")) | (data == ord("}")))
    braces = braces[np.searchsorted(np.flatnonzero(data == ord('"')), braces) % 2 == 0]
    opens = data[braces] == ord("{")
    depth = np.cumsum(np.where(opens, 1, -1))
    depth -= np.minimum.accumulate(np.minimum(depth, 0))  # past a brace too many
    return (braces + ~opens)[depth == opens].tolist()


def _between(text: bytes, cuts: list[int], line: int) -> tuple[list[bytes], Ints, int]:
    """What lies between the cuts, less the brackets and commas of arrays; and the bytes used."""
    records, lines, line = [], [], line + 1
    for start, stop in pairwise(cuts):
        piece = text[start:stop]
        if stripped := piece.strip(_BETWEEN):
            first = line + piece.count(b"\n", 0, piece.find(stripped[:1]))
            # Text outside any object is accounted for line by line.
            parts = [stripped] if stripped[:1] == b"{" else stripped.split(b"\n")
            for at, part in enumerate(parts):
                if part := part.strip(_BETWEEN):
                    records.append(part)
                    lines.append(first + at)
        line += piece.count(b"\n")
    return records, np.array(lines, np.int64), cuts[-1]


def load(records: Sequence[bytes], decoder: msgspec.json.Decoder[Any] = ANY) -> list[Any]:
    """Each record as a dictionary or the decoder's own type, or else as `Broken`."""
    loaded: list[Any] = []
    values = map(decoder.decode, records)
    while len(loaded) < len(records):
        try:
            loaded.extend(values)  # it keeps what came before an error, and goes on after it
        except (ValueError, RecursionError, msgspec.DecodeError):
            loaded.append(None if decoder is ANY else Broken("not of the type"))
    if decoder is ANY and set(map(type, loaded)) != {dict}:
        pairs = zip(loaded, records, strict=True)
        return [value if type(value) is dict else _odd_record(text) for value, text in pairs]
    return loaded


def _odd_record(record: bytes) -> dict[str, Any] | Broken:
    if REMARK.match(record):
        return Broken(COMMENT)
    if _ONLY_DIGITS.fullmatch(record):
        return Broken(BARE_ID)
    try:
        value = parse(record.decode().lstrip("\ufeff").rstrip(" \r,"))
    except UnicodeError:
        return Broken(NOT_UTF8)
    except RecursionError:
        return Broken("nested too deeply")
    except ValueError:
        if nested(f"[[{record.decode()}]]"):  # arrays, which have lost their outermost brackets
            return Broken(NOT_AN_OBJECT)
        cut = record.lstrip().startswith(b"{") and not record.rstrip().endswith(b"}")
        return Broken(CUT_OFF if cut else "not valid JSON")
    if isinstance(value, str):  # encoded twice
        value = nested(value)
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return {"records": value}
    return value if isinstance(value, dict) else Broken(NOT_AN_OBJECT)


def nested(cell: str) -> Any:
    """The dictionary or list that a cell spells out, or None."""
    if PRINTED.match(cell):
        return _printed(cell)
    try:
        return parse(cell) if cell[:1] in "[{" else None
    except (ValueError, RecursionError):
        return None


def _printed(cell: str) -> Any:
    """R's `list(id = c("1", "2"))`, Tweepy's `[<Tweet id=1>]` or Telethon's `Peer(id=1)`."""
    columns: dict[str, list[str | None]] = {}
    for name, cells in _PRINTED_FIELD.findall(cell):
        values = _STRING.findall(cells) or [cells]
        columns.setdefault(name, []).extend(None if v == "None" else v.strip("'\"") for v in values)
    rows = [dict(zip(columns, row, strict=True)) for row in zip_longest(*columns.values())]
    return rows if cell.startswith(("list", "[")) else next(iter(rows), None)


def parse(text: str) -> Any:
    """JSON, or what Python writes in its place: its own literals, NaN, or half an emoji."""
    if not text.startswith("{'"):
        with contextlib.suppress(msgspec.DecodeError):
            return ANY.decode(text)
    if '"' in text or "\\" in text or not text.rstrip().isprintable():
        parts = _STRING.split(text)
        strings = _UNLIKE_JSON.sub(_json_escape, _APART.join([part[1:-1] for part in parts[1::2]]))
        parts[1::2] = strings.split(_APART) if len(parts) > 1 else []
    else:
        parts = text.split("'")
    between = _APART.join(parts[::2]).replace("None", "null")
    between = between.replace("True", "true").replace("False", "false")
    parts[::2] = _PYTHON_VALUE.sub(_json_value, between).split(_APART)
    try:
        return ANY.decode('"'.join(parts))
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None


_APART = "\ud800"  # no decoded text holds it
_STRING = re.compile(r"""("[^"\\]*+(?:\\.[^"\\]*+)*+"|'[^'\\]*+(?:\\.[^'\\]*+)*+')""", re.DOTALL)
_PRINTED_FIELD = re.compile(rf"\b(\w+) ?= ?(c\([^()]*+\)|(?:{_STRING.pattern[1:]}|[\w.-]++(?!\())")
_UNLIKE_JSON = re.compile(
    r'["\x00-\x1f]|\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w)'
    r"|(x[0-9a-f]{2}|U(?:000[0-9a-f]|0010)[0-9a-f]{4})|[^\ud800])"
)
_PYTHON_VALUE = re.compile(
    r"NaN|nan|-?Infinity|u(?=\ud800)|,(?=\s*[]}])|<[^<>\ud800]*>"
    r"|datetime\.datetime\(([\d, ]+)[^()]*(?:\(\))?\)"
)


def _json_escape(found: re.Match[str]) -> str:
    text = found[0]
    if found[1]:
        return "\ufffd"
    if found[2] or len(text) == 1:
        character = chr(int(text[2:], 16)) if found[2] else text
        return msgspec.json.encode(character.encode(errors="replace").decode()).decode()[1:-1]
    return "'" if text == "\\'" else text


def _json_value(found: re.Match[str]) -> str:
    if found[1]:
        numbers = [*re.findall(r"\d+", found[1]), *"000000"]
        zone = "Z" * ("utc" in found[0].lower())
        return '"{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:{:0>2}'.format(*numbers) + zone + '"'
    return {"u": "", ",": ""}.get(found[0], "null")
