"""`truthsift init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from .compiling import announce_compiling
from .reading import read_options
from .terminal import printable, progress


def init(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(metavar="POSTS...", help="Files, folders or globs of posts.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The event file to write.")] = Path(
        "event.toml"
    ),
) -> None:
    """Write a commented event file, with variables proposed from the posts.

    Example:

      truthsift init 'posts/*.jsonl' --out flood.toml
    """
    from ..pipeline.starter import write_starter

    read = read_options(context)
    with progress() as listener:
        announce_compiling(listener.say)
        write_starter(inputs, out, read, listener)
    print(printable(f"Wrote {out}. Edit it, then: truthsift run {shlex.quote(str(out))}"))
