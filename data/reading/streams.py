"""A file's content as chunks of UTF-8, whatever it is compressed with."""

import bz2
import codecs
import contextlib
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Generator
from typing import IO, Any

from ..errors import InputError
from .files import InputFile

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 16 << 20
_HEAD_BYTES = 1 << 19  # room for the header of a table with as many columns as Excel allows
MAX_RECORD_BYTES = 512 << 20  # a chat's whole export is one record
CUT_OFF = "cut off in mid-record"
# A line that people add around data: a comment, or the fence of a Markdown code block.
REMARK = re.compile(rb"(#|//)(\s[^\n]*)?$|```\w*\s*$")
NOT_UTF8 = "not UTF-8 text: save it as UTF-8, or name its encoding, as in --encoding cp1252"

_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit dumps


def too_long(name: str) -> InputError:
    return InputError(
        f"{name}: a line or record is over the limit of {MAX_RECORD_BYTES >> 20} MB;"
        " write one post on each line"
    )


class Content:
    """A file's decompressed bytes. `head` is there at once, and the rest is streamed."""

    def __init__(self, file: InputFile, stored: IO[bytes], encoding: str) -> None:
        self.file = file
        self.notes: list[str] = []  # about a cut or damage, once reading has met it
        self._stream = _decompressed(stored)
        self._encoding = codecs.lookup(encoding).name
        self.compressed = self._stream is not stored
        self.verbatim = not self.compressed and self._encoding == "utf-8"
        self._ended = False
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self.head = self._unread = self._read(_HEAD_BYTES)

    def opening(self) -> str:
        """The head as text, good enough to tell the layout by."""
        return self.head.decode(self._encoding, "replace").removeprefix("\ufeff")

    def whole(self) -> bytes:
        """Every byte, for the kinds of file that cannot be streamed."""
        return self.head + self._read(sys.maxsize)

    def extend(self, left: bytes, size: int) -> tuple[bytes, bool]:
        """`left`, an unfinished record, with about `size` more bytes; and whether that is all."""
        if len(left) > MAX_RECORD_BYTES:
            raise too_long(self.file.name)
        size = max(size, len(left))  # so that a long record is looked through few times
        chunk, self._unread = self._unread[:size], self._unread[size:]
        chunk += self._read(size - len(chunk))
        if self._encoding != "utf-8":
            try:
                chunk = self._decoder.decode(chunk).encode()
            except UnicodeError:
                raise InputError(f"{self.file.name}: not {self._encoding} text") from None
        return left + chunk, self._ended and not self._unread

    def _read(self, size: int) -> bytes:
        # `read` would drop what it had already decompressed when it met a cut.
        read = self._stream.read1 if self.compressed else self._stream.read
        pieces = []
        try:
            while size > 0 and not self._ended:
                pieces.append(read(min(size, 1 << 20 if self.compressed else BLOCK_BYTES)))
                size -= len(pieces[-1])
                self._ended = not pieces[-1]
        except EOFError:
            self._ended = True
            self.notes.append("the compressed file is cut off; what it holds was read")
        except (zlib.error, lzma.LZMAError, zstd.ZstdError, gzip.BadGzipFile) as error:
            # Unlike a cut, damage may have garbled what came before it.
            raise InputError(
                f"{self.file.name}: the compressed file is damaged ({error})"
            ) from None
        return b"".join(filter(None, pieces))


@contextlib.contextmanager
def open_content(file: InputFile, encoding: str) -> Generator[Content, None, None]:
    with file.open() as stored:
        yield Content(file, stored, encoding)


def _decompressed(stored: IO[bytes]) -> Any:
    magic = stored.read(10)
    stored.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stored)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return bz2.BZ2File(stored)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(stored)
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        return zstd.ZstdFile(stored, options=_LONG_WINDOW)
    return stored
