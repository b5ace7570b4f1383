"""Tell from a file's first bytes what it is, and stream it as JSON text or as a table."""

import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any, Literal

from ..errors import InputError
from .delimited import read_delimited
from .headers import Sheet, Wanted
from .json_scan import find_records
from .sheets import open_parquet, read_parquet, read_workbook
from .streams import REMARK, Content

Container = Literal["JSON Lines", "JSON", "CSV", "Parquet", "Excel", "data frame", "empty"]

_OTHER_FILES = {
    rb"(?s).{257}ustar[\0 ]": "a tar archive: unpack it first",
    rb"7z\xbc\xaf|Rar!\x1a": "an archive: unpack it first",
    rb"%PDF-": "a PDF document",
    rb"SQLite format 3": "a SQLite database: export its posts as CSV",
    rb"version https://git-lfs": "a Git LFS pointer: fetch the file with `git lfs pull`",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
}
_DOCUMENT = re.compile(
    r"""\s*(
        \[\s*([\[{\]"]|\d+\s*[,\]]|$)       # an array
      | \{\s*[\r\n]                          # an indented object
      | \{[^\n]*[,\[{][ \r]*\n([ \t]+\{|\s*")   # an object that goes on
      | \{[^\n]*\}[ \t\r]*\{"              # objects with no line break between them
    )""",
    re.VERBOSE,
)
_RECORD = re.compile(r"""^[ \t]*\{[ \t]*["'][^"]""", re.MULTILINE)


def identify(content: Content) -> Container:
    name, head = content.file.name, content.head
    if head.startswith(b"PAR1"):
        return "Parquet"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "Excel"
    for pattern, what in _OTHER_FILES.items():
        if re.match(pattern, head):
            raise InputError(f"{name}: holds no posts or table; it is {what}")
    opening = content.opening()
    if not opening.strip():
        return "empty"
    if "\0" in opening[:8]:
        raise InputError(f"{name}: not UTF-8 text; if it is UTF-16, add --encoding utf-16")
    lines = re.split(r"\r*\n", opening.strip())
    opening = "\n".join(itertools.dropwhile(lambda line: REMARK.match(line.encode()), lines))
    if _DOCUMENT.match(opening):
        return "JSON"
    # The first lines may be a piece of a record, or a collector's greeting.
    if _RECORD.match(opening.lstrip()) or 2 * len(_RECORD.findall(opening)) >= len(lines):
        return "JSON Lines"
    return "CSV"


def json_chunks(content: Content, by_line: bool, size: int) -> Iterator[tuple[bytes, bool]]:
    """JSON text cut between records, each piece with whether it is the last."""
    left, last = b"", False
    while not last:
        text, last = content.extend(left, size)
        if last:
            cut = len(text)
        elif by_line:
            cut = text.rfind(b"\n") + 1
        else:
            starts = find_records(text, by_line).spans[:, 0]
            cut = len(text[: starts[-1]].rstrip(b" \t")) if len(starts) else len(text)
        if cut or last:
            yield text[:cut], last
        left = text[cut:]


def table_pieces(
    content: Content, container: Container, wanted: Wanted, size: int
) -> Iterator[Sheet]:
    """A CSV file, a workbook or a Parquet file in pieces of about `size` bytes."""
    name = content.file.name
    if container == "CSV":
        yield from read_delimited(content, wanted, size)
    elif container == "Excel":
        yield from read_workbook(name, content.whole(), wanted)
    else:
        with _seekable(content) as stream, open_parquet(name, stream) as parquet:
            yield from read_parquet(name, parquet, wanted, size)


def _seekable(content: Content) -> contextlib.AbstractContextManager[Any]:
    if content.compressed or content.file.member:
        return io.BytesIO(content.whole())
    if content.file.shared:
        return contextlib.nullcontext(content.file.location)
    return content.file.open()
