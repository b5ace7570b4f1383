"""A WhatsApp chat, as the app exports it: each message begins a line with its time and sender."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .fields import Table
from .pieces import Piece
from .streams import NOT_UTF8, Content

# `[31/01/24, 14:00:05] Ann: …` on iPhones, and `1/31/24, 2:00 PM - Ann: …` on Android.
MESSAGE = re.compile(
    r"(?m)^[\ufeff\u200e]*\[?(\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?\s\d\d?[:.]\d\d(?:[:.]\d\d)?"
    r"(?:\s?[AaPp]\.?\s?[Mm]\.?)?)(?:\]|\s[-–])\s(?:([^:\r\n]{1,60}):(?:[^\S\r\n]|\r?$))?"
)
_START = re.compile(rb"(?s).*\n(?=(?:\xe2\x80\x8e)?\[?\d+[-/.]\d+[-/.]\d+,? \d+[:.]\d\d)")


def read_chat(content: Content, size: int) -> Iterator[Piece]:
    """The messages in pieces of about `size` bytes. A chat of two is marked as direct."""
    name, left, last, line = content.file.name, b"", False, 1
    opening = content.opening().replace("\r", "\n")
    senders = {sender for _, sender in MESSAGE.findall(opening) if sender}
    kind = "direct" if len(senders) == 2 else "group"
    while not last:
        text, last = content.extend(left, size)
        used = len(text) if last else start.end() if (start := _START.match(text)) else 0
        try:
            before, *parts = MESSAGE.split(re.sub(r"\r\n?", "\n", text[:used].decode()))
        except UnicodeError:
            raise InputError(f"{name}: {NOT_UTF8}") from None
        breaks = [each.count("\n") for each in (before, *parts[2::3])]
        columns = {"time": parts[::3], "sender": parts[1::3], "text": parts[2::3]}
        columns["whatsapp_chat"] = [kind] * len(parts[::3])
        arrays = {each: pa.array(cells, pa.string()) for each, cells in columns.items()}
        lines = line + np.cumsum(breaks)[:-1]
        if parts or last:
            yield Piece(name, "chat log", Table(len(lines), arrays), lines, used)
        left, line = text[used:], line + sum(breaks)
