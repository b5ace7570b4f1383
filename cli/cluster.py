"""The cluster options that `run`, `submit` and `doctor` share."""

import functools
from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from ..data.errors import InputError
from ..deploy.settings import ClusterSettings

ClusterFlags = dict[str, Any]  # The options that were given, by the name of their setting.

_WHERE, _POOL = "Cluster", "Jobs on an HTCondor pool"
# setting: its flag, type, placeholder, panel and help
_OPTIONS: dict[str, tuple[str, Any, str | None, str, str]] = {
    "kind": (
        "--cluster",
        str,
        "KIND",
        _WHERE,
        "threads (the default), local, htcondor, or a Dask scheduler's address.",
    ),
    "workers": ("--workers", int, "N", _WHERE, "Threads, processes or jobs to use."),
    "min_workers": ("--min-workers", int, "N", _WHERE, "The fewest that the controller keeps."),
    "max_workers": ("--max-workers", int, "N", _WHERE, "The most that it may ask for."),
    "deadline": ("--deadline", str, "TIME", _WHERE, "Scale to finish within this, such as 30m."),
    "host": (
        "--host",
        str,
        "ADDRESS",
        _WHERE,
        "Where a pool's scheduler listens. Loopback pins the workers too.",
    ),
    "port": ("--port", int, "PORT", _WHERE, "The scheduler's port, for a firewall."),
    "timeout": ("--timeout", str, "TIME", _WHERE, "How long to wait with no worker (15m)."),
    "shared_filesystem": (
        "--shared-filesystem/--no-shared-filesystem",
        bool,
        None,
        _WHERE,
        "Whether workers see this machine's files. Found out if not given.",
    ),
    "performance_report": (
        "--performance-report",
        str,
        "FILE",
        _WHERE,
        "Save Dask's performance page as HTML.",
    ),
    "cores": ("--cores", int, "N", _POOL, "Cores for each job."),
    "memory": ("--memory", str, "SIZE", _POOL, "Memory for each job, such as 4GiB."),
    "disk": ("--disk", str, "SIZE", _POOL, "Scratch disk for each job."),
    "requirements": ("--requirements", str, "EXPR", _POOL, "A ClassAd expression for the nodes."),
    "accounting_group": ("--accounting-group", str, "NAME", _POOL, "The group to charge."),
    "prologue": ("--prologue", list[str], "LINE", _POOL, "A shell line to run first. Repeatable."),
    "directives": ("--directive", list[str], "KEY=VALUE", _POOL, "A submit-file line. Repeatable."),
    "python": ("--python", str, "PATH", _POOL, "The interpreter on the nodes."),
    "environment": ("--environment", str, "FILE", _POOL, "A packed environment to send along."),
    "container": ("--container", str, "IMAGE", _POOL, "A container image to run workers in."),
}


def with_cluster_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `cluster: ClusterFlags` parameter with the cluster's options."""

    @functools.wraps(command)
    def with_options(*arguments: Any, **options: Any) -> None:
        others = {name: value for name, value in options.items() if name not in _OPTIONS}
        command(*arguments, cluster=cluster_flags(options), **others)

    added = []
    for name, (flag, kind, metavar, panel, text) in _OPTIONS.items():
        option = typer.Option(
            flag, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
        )
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        added.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return replace_parameter(with_options, "cluster", added)


def cluster_flags(options: dict[str, Any]) -> ClusterFlags:
    return {name: options[name] for name in _OPTIONS if options.get(name) not in (None, [])}


def replace_parameter(
    command: Callable[..., None], name: str, options: Iterable[Parameter]
) -> Callable[..., None]:
    """Show Typer `options` in place of one of a command's parameters."""
    kept = [each for each in signature(command).parameters.values() if each.name != name]
    parameters = [*kept, *(each.replace(kind=Parameter.KEYWORD_ONLY) for each in options)]
    command.__dict__["__signature__"] = Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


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
    try:
        laid = msgspec.convert(merged | flags | {"directives": directives}, ClusterSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"cluster options: {error}".replace("`$.", "`")) from None
    return laid.relative_to(Path.cwd())
