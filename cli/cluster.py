"""The cluster options that `run`, `submit` and `doctor` share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from ..data.declarations import declared_as
from ..data.errors import InputError
from ..deploy.settings import ClusterSettings
from .borrowing import borrowed

ClusterFlags = dict[str, Any]  # The options that were given, by the name of their setting.


def _option(panel: str, flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


_where, _pool = partial(_option, "Cluster"), partial(_option, "Jobs on an HTCondor pool")


def cluster_options(
    kind: Annotated[
        str | None,
        _where(
            "--cluster",
            "KIND",
            "threads (the default), local, htcondor, or a Dask scheduler's address.",
        ),
    ] = None,
    workers: Annotated[
        int | None, _where("--workers", "N", "Threads, processes or jobs to use.")
    ] = None,
    min_workers: Annotated[
        int | None, _where("--min-workers", "N", "The fewest that the controller keeps.")
    ] = None,
    max_workers: Annotated[
        int | None, _where("--max-workers", "N", "The most that it may ask for.")
    ] = None,
    deadline: Annotated[
        str | None, _where("--deadline", "TIME", "Scale to finish within this, such as 30m.")
    ] = None,
    host: Annotated[
        str | None,
        _where(
            "--host", "ADDRESS", "Where a pool's scheduler listens. Loopback pins the workers too."
        ),
    ] = None,
    port: Annotated[
        int | None, _where("--port", "PORT", "The scheduler's port, for a firewall.")
    ] = None,
    timeout: Annotated[
        str | None, _where("--timeout", "TIME", "How long to wait with no worker (15m).")
    ] = None,
    shared_filesystem: Annotated[
        bool | None,
        _where(
            "--shared-filesystem/--no-shared-filesystem",
            None,
            "Whether workers see this machine's files. Found out if not given.",
        ),
    ] = None,
    performance_report: Annotated[
        str | None, _where("--performance-report", "FILE", "Save Dask's performance page as HTML.")
    ] = None,
    cores: Annotated[int | None, _pool("--cores", "N", "Cores for each job.")] = None,
    memory: Annotated[
        str | None, _pool("--memory", "SIZE", "Memory for each job, such as 4GiB.")
    ] = None,
    disk: Annotated[str | None, _pool("--disk", "SIZE", "Scratch disk for each job.")] = None,
    requirements: Annotated[
        str | None, _pool("--requirements", "EXPR", "A ClassAd expression for the nodes.")
    ] = None,
    accounting_group: Annotated[
        str | None, _pool("--accounting-group", "NAME", "The group to charge.")
    ] = None,
    prologue: Annotated[
        list[str] | None, _pool("--prologue", "LINE", "A shell line to run first. Repeatable.")
    ] = None,
    directives: Annotated[
        list[str] | None, _pool("--directive", "KEY=VALUE", "A submit-file line. Repeatable.")
    ] = None,
    python: Annotated[
        str | None, _pool("--python", "PATH", "The interpreter on the nodes.")
    ] = None,
    environment: Annotated[
        str | None, _pool("--environment", "FILE", "A packed environment to send along.")
    ] = None,
    container: Annotated[
        str | None, _pool("--container", "IMAGE", "A container image to run workers in.")
    ] = None,
) -> None:
    """The options for commands to borrow, each named after its setting."""


def cluster_flags(context: typer.Context) -> ClusterFlags:
    given = borrowed(context, cluster_options)
    return {name: value for name, value in given.items() if value not in (None, [], ())}


def overlay(settings: ClusterSettings, flags: ClusterFlags) -> ClusterSettings:
    """`settings` with the flags laid over them. Directives add to those already there."""
    merged = msgspec.to_builtins(settings)
    if "workers" in flags:  # A number on the command line outranks an event file's range.
        merged |= {"min_workers": None, "max_workers": None}
    directives = merged["directives"]
    for line in flags.get("directives", ()):
        name, equals, value = line.partition("=")
        if not equals:
            raise InputError(f"--directive takes KEY=VALUE, not {line!r}")
        directives[name.strip()] = value.strip()
    laid = declared_as(ClusterSettings, merged | flags | {"directives": directives})
    return laid.relative_to(Path.cwd())
