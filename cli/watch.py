"""`truthsift watch`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..data.errors import InputError
from ..pipeline.event import Event
from ..pipeline.job import event_of
from ..pipeline.progress import Listener
from .borrowing import borrowed
from .cluster import cluster_flags, overlay
from .compiling import announce_compiling
from .language_model import language_model_flags
from .reading import read_options
from .run import run
from .settings import parse_settings
from .terminal import printable


class _Warnings(Listener):
    def warn(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)


class _Messages(_Warnings):
    say = _Warnings.warn


def watch(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="POSTS...",
            help="Folders, growing files or globs; - for standard input; or an event file.",
        ),
    ],
    command: Annotated[
        str | None,
        typer.Option(
            "--command",
            metavar="COMMAND",
            help="A shell command to run for each alert, which it gets on standard input.",
        ),
    ] = None,
    every: Annotated[
        float,
        typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="The pause between two looks."),
    ] = 5,
    once: Annotated[bool, typer.Option("--once", help="Refresh once, and stop.")] = False,
) -> None:
    """Keep a result up to date as posts arrive, and print a line of JSON for each piece of news.

    It takes the options of `run`. Started again with the same --out, it goes on where it stopped.

    Examples:

      truthsift watch incoming/ --out live

      collector | truthsift watch - --out live --command 'mail -s rumour desk@example.org'
    """
    flags = dict(borrowed(context, run))
    out, listener = flags.pop("out"), _Warnings() if flags.pop("quiet") else _Messages()
    changes = parse_settings(flags.pop("settings")) | language_model_flags(context)
    changes |= {key: value for key, value in flags.items() if value}

    def event() -> Event:
        given = event_of(inputs, changes)
        cluster = overlay(given.cluster, cluster_flags(context))
        return given.changed(read=read_options(context, given.read), cluster=cluster)

    folder = Path(out or event().out or "out")
    announce_compiling(listener.say)
    from ..pipeline.live.watching import Watch

    with Watch.opened(event, folder, listener) as watching:
        for reader in watching.follow(every, once, command):
            # Printed as a command would be run, so that no kill can part a line from its receipt.
            if reader.send("cat", sys.stdout.fileno()):
                raise InputError("standard output is closed or full; the next watch will go on")
