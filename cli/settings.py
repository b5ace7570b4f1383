"""`--set KEY=VALUE`: any key of the event file, from the command line."""

import tomllib
from typing import Annotated, Any

import typer

from ..data.errors import InputError

Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any key of the event file, such as similarity=0.2 or parameters.tol=0. Repeatable.",
        show_default=False,
    ),
]


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    """A value is read as TOML if it can be, and otherwise as text."""
    settings = {}
    for pair in pairs or ():
        key, equals, value = map(str.strip, pair.partition("="))
        if not key or not equals:
            raise InputError(f"--set takes KEY=VALUE, not {pair!r}")
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            settings[key] = value
    return settings
