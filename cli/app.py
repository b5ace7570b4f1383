"""The `truthsift` command: its subcommands, and how errors become exit codes."""

import importlib
import importlib.util
import sys

import typer

from ..data.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _options() -> None:
    """Claims, verdicts, source reliability and timelines from posts about an event."""


for name in "run resolve init inspect explain diff evaluate train simulate submit doctor".split():
    if importlib.util.find_spec(f"{__package__}.{name}"):
        app.command(name)(getattr(importlib.import_module(f"{__package__}.{name}"), name))


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"truthsift: {error}", file=sys.stderr)
        sys.exit(2)
