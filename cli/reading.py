"""The options of every command that reads posts or tables."""

from typing import Annotated, Any

import msgspec
import typer

from ..data.errors import InputError
from ..data.reading.options import DateOrder, ReadOptions


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(
        flag, metavar=metavar, help=text, rich_help_panel="Reading", show_default=False
    )


Column = Annotated[
    list[str] | None,
    _option("--column", "OURS=YOURS", "Name a column, as in text=message. Can be repeated."),
]
Encoding = Annotated[
    str | None, _option("--encoding", "NAME", "Of files that are not UTF-8, such as cp1252.")
]
Timezone = Annotated[
    str | None,
    _option("--timezone", "ZONE", "Of times that name none, such as Europe/Paris. Default: UTC."),
]
Dates = Annotated[
    DateOrder | None,
    _option("--date-order", "ORDER", "day-first or month-first, for dates like 01/02/2024."),
]
Since = Annotated[str | None, _option("--since", "TIME", "Keep posts from this time on.")]
Until = Annotated[str | None, _option("--until", "TIME", "Keep posts before this time.")]
Match = Annotated[
    list[str] | None,
    _option("--match", "TEXT", "Keep posts that hold this text. Repeat it for any of several."),
]
Language = Annotated[
    list[str] | None,
    _option("--language", "CODE", "Keep posts in this language, such as en. Can be repeated."),
]


def read_options(
    base: ReadOptions | None = None, *, column: list[str] | None = None, **flags: Any
) -> ReadOptions:
    """Lay the flags that were given over `base`. `flags` are named as in `ReadOptions`."""
    base = base or ReadOptions()
    columns = dict(base.columns)
    for pair in column or ():
        ours, _, theirs = map(str.strip, pair.partition("="))
        if not ours or not theirs:
            raise InputError(f"--column {pair}: write it as OURS=YOURS, such as text=message")
        columns[ours.lower()] = theirs
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in flags.items()
        if value
    }
    given["columns"] = columns
    return ReadOptions(**msgspec.structs.asdict(base) | given)
