"""Tell from a file's first bytes what it is, and stream it as JSON records or rows of a table."""

import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ..arrays import Ints
from ..errors import InputError
from ..formats.layout import FILES
from .cells import in_one_piece
from .chat_logs import MESSAGE, read_chat
from .delimited import read_delimited
from .fields import Table
from .headers import Known
from .json_records import ASSIGNMENT, cut_records
from .pieces import Container, Piece
from .sheets import open_parquet, read_parquet, read_workbook
from .streams import MAX_RECORD_BYTES, REMARK, Content

_DOCUMENT = re.compile(
    r"""\s*(
        \[\s*([\[{\]"]|\d+\s*[,\]]|$)       # an array
      | \{\s*[\r\n]                          # an indented object
      | \{[^\n]*[,\[{][ \r]*\n([ \t]+\{|\s*")   # an object that goes on
      | \{[^\n]*\}[ \t\r]*\{"              # objects with no line break between them
    )""",
    re.VERBOSE,
)
_STRINGS = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*"(?!\{)(?!https?:|\d+")')
_RECORD = re.compile(r"""^[ \t]*(\{[ \t]*u?["'][^"]|"\{\\")""")


def identify(content: Content) -> tuple[Container, str]:
    """What kind of file it is and, if it can hold no posts, why."""
    name, head = content.file.name, content.head
    if head.startswith(b"PAR1"):
        return "Parquet", ""
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "Excel", ""
    for pattern, what in FILES["packed"].items():
        if re.match(pattern.encode(), head):
            raise InputError(f"{name}: cannot be read as it is; it is {what}")
    opening = content.opening()[: 1 << 16]
    if re.match(r"(\ufffd\ufffd)?(.\0.\0|\0.\0.)", opening):
        raise InputError(f"{name}: not UTF-8 text; if it is UTF-16, add --encoding utf-16")
    for pattern, why in FILES["barren"].items():
        if re.match(pattern, opening):
            return "other", why
    if ASSIGNMENT.match(head):
        return "JSON", ""
    if MESSAGE.match(opening.lstrip()):
        return "chat log", ""
    lines = re.split(r"\r*\n", opening.strip(), maxsplit=100)[:100]
    opening = "\n".join(itertools.dropwhile(lambda line: REMARK.match(line.encode()), lines))
    if _DOCUMENT.match(opening):
        return "JSON", ""
    # The first lines may be a piece of a record, or a collector's greeting.
    records = [line for line in lines if _RECORD.match(line) and line.endswith("}")]
    if _RECORD.match(opening.lstrip()) or 2 * len(records) >= len(lines):
        return "JSON Lines", ""
    return "CSV", ""


def pieces_of(content: Content, known: Known, size: int) -> Iterator[Piece]:
    """A whole file, in one or more pieces of about `size` bytes."""
    name, (container, refusal) = content.file.name, identify(content)
    if refusal:
        yield Piece(name, container, [], np.empty(0, np.int64), 0, refusal=refusal)
    elif container == "CSV":
        yield from read_delimited(content, known, size)
    elif container == "chat log":
        yield from read_chat(content, size)
    elif container == "Excel":
        yield from read_workbook(name, content.whole(), known)
    elif container == "Parquet":
        with _seekable(content) as stream, open_parquet(name, stream) as parquet:
            yield from read_parquet(name, parquet, known, size)
    elif _STRINGS.match(content.head) and not content.file.optional:
        yield _strings(name, content.extend(b"", MAX_RECORD_BYTES)[0])
    else:
        for records, lines, used in cut_records(content, container == "JSON Lines", size):
            yield json_piece(name, container, records, lines, used)


def _strings(name: str, text: bytes) -> Piece:
    """An array of texts is a table of one column."""
    try:
        cells = msgspec.json.decode(text.removeprefix(b"\xef\xbb\xbf"), type=list[str | None])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{name}: holds no JSON objects, nor only texts ({error})") from None
    table = Table(len(cells), {"text": pa.array(cells, pa.string())})
    return Piece(name, "JSON", table, np.arange(len(cells)) + 1, len(text))


def json_piece(name: str, container: Container, records: Any, lines: Ints, size: int) -> Piece:
    if not isinstance(records, list):
        columns = {each: in_one_piece(records[each]) for each in records.column_names}
        records = Table(len(lines), columns)
    return Piece(name, container, records, lines, size)


def _seekable(content: Content) -> contextlib.AbstractContextManager[Any]:
    if content.compressed or content.file.member is not None:
        return io.BytesIO(content.whole())
    if content.file.shared:
        return contextlib.nullcontext(content.file.location)
    return content.file.open()
