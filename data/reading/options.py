"""How input files are read, and which of their posts are kept."""

import re
import zoneinfo
from typing import Any, Literal

import msgspec

from ..errors import InputError
from ..formats.layout import Layout

DateOrder = Literal["day-first", "month-first"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Settings for reading. The defaults need no knowledge of the files."""

    columns: dict[str, str] = {}  # our name -> the file's, such as {"text": "message"}
    keep: tuple[str, ...] = ()  # other columns of the input to carry along, as text
    layouts: tuple[Layout, ...] = ()  # the user's own, which are tried first
    encoding: str = "utf-8"
    timezone: str = "UTC"  # of times that name none
    date_order: DateOrder | None = None  # of dates like 01/02/2024
    since: Any = None  # text, a date or a time; kept as text
    until: Any = None  # exclusive
    match: tuple[str, ...] = ()  # keep posts that hold any of these, in any letter case
    language: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for bound in ("since", "until"):
            if getattr(self, bound) is not None:
                msgspec.structs.force_setattr(self, bound, str(getattr(self, bound)))
        for listed in ("keep", "match", "language"):
            given = getattr(self, listed)
            values = (given,) if isinstance(given, str) else tuple(given)
            msgspec.structs.force_setattr(self, listed, values)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(
                f"unknown encoding {self.encoding!r}: use a name like cp1252 or utf-16"
            ) from None
        try:
            if not re.fullmatch(r"UTC|[-+][01]\d:[0-5]\d", self.timezone):
                zoneinfo.ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise InputError(
                f"unknown time zone {self.timezone!r}: use a name like Europe/Paris, or +05:30"
            ) from None
