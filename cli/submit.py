"""`truthsift submit`"""

import itertools
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from uuid import uuid4

import msgspec
import typer

from ..data.checks.files import CheckFiles
from ..data.errors import InputError
from ..data.folder import check_writable
from ..data.reading.files import find_files
from ..deploy.settings import ClusterSettings
from ..pipeline.job import event_of
from ..pipeline.language_model.settings import KEY_VARIABLE
from .borrowing import borrowed
from .cluster import cluster_flags, cluster_options, overlay
from .events import inputs_by_event, result_folder
from .failure import BAD_INPUT
from .language_model import language_model_flags, language_model_options
from .reading import reading_flags
from .run import run
from .settings import parse_settings
from .terminal import printable

if TYPE_CHECKING:
    from ..deploy.batch import BatchRun

# Without -P, a folder in the working directory could hide a package.
_TRUTHSIFT = ("-P", "-c", "from truthsift.cli.startup import main; main()")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def submit(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="POSTS...", help="Files, folders or globs of posts, or event files."
        ),
    ],
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B",
            help="Run once with each value of an event-file key. Repeat it for every combination.",
        ),
    ] = None,
    retries: Annotated[
        int, typer.Option(min=0, metavar="N", help="Further attempts at a run that fails.")
    ] = 2,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the submit files, and send nothing.")
    ] = False,
) -> None:
    """Send a run to HTCondor as a batch job, or several as a DAGMan workflow.

    It takes the options of `run`. A run is one job on one node; with `--cluster htcondor` it stays
    on the access point and submits its workers.

    Examples:

      truthsift submit event.toml --out out --cores 8 --memory 16GiB

      truthsift submit flood.toml fire.toml --out results --cluster htcondor --max-workers 50

      truthsift submit event.toml --out sweep --grid similarity=0.2,0.3 --dry-run
    """
    from ..deploy.batch import send, submit_files

    if "-" in inputs:
        raise InputError("a batch job cannot read standard input; save the posts to a file")
    options = _run_options(context)
    planned = list(_plan(inputs, _combinations(grid or [], options), context))
    results = [result.absolute() for result, _ in planned]
    if twice := next((result for result in results if results.count(result) > 1), None):
        raise InputError(f"two runs would write to {twice}; rename an event or drop a value")
    files = submit_files([each for _, each in planned], retries=retries, hopeless=BAD_INPUT)
    if borrowed(context, language_model_options)["llm_url"] and KEY_VARIABLE in os.environ:
        advice = "set it in the job's prologue from a private file"
        print(f"{KEY_VARIABLE} is not passed to the job; {advice}.", file=sys.stderr)
    if dry_run:
        for name, text in files.items():
            print(f"# {name}", _CONTROL.sub("?", text), sep="\n")
        return

    # A result folder is replaced whole, so the logs go beside it.
    out = Path(options["out"] or (results[0] if len(results) == 1 else "out")).resolve()
    folder = (
        out.with_name(f"{out.name}-jobs") / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:4]}"
    )
    try:
        for result in results:
            check_writable(result)
        job = send(files, folder)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    print(f"Submitted as job {job}. Follow it with: condor_q {job}")
    for line in (*(f"Result: {result}" for result in results), f"Submit files and logs: {folder}"):
        print(printable(line))


def _run_options(context: typer.Context) -> dict[str, Any]:
    lenders = run, language_model_options, cluster_options
    given = {name: value for each in lenders for name, value in borrowed(context, each).items()}
    return given | reading_flags(context)


def _given(context: typer.Context) -> list[str]:
    """The options that the user gave for `run`, as a command line again."""
    arguments, options = [], _run_options(context)
    for option in context.command.params:
        if option.name not in options or option.name == "out":
            continue
        value = options[option.name]
        if isinstance(value, bool):
            arguments += (option.opts if value else option.secondary_opts)[:1]
        elif value is not None:
            values = value if isinstance(value, list | tuple) else [value]
            arguments += [f"{option.opts[0]}={each}" for each in values]
    return arguments


def _combinations(grid: list[str], options: dict[str, Any]) -> list[tuple[str, ...]]:
    """Each point of the grid, as KEY=VALUE pairs."""
    axes = {}
    for line in grid:
        key, _, values = map(str.strip, line.partition("="))
        if not key or not all(map(str.strip, values.split(","))):
            raise InputError(f"--grid takes KEY=A,B,..., not {line!r}")
        if key in axes or options.get(key.rpartition(".")[2]):
            raise InputError(f"{key} is given twice; keep one --grid for it")
        axes[key] = [f"{key}={value.strip()}" for value in values.split(",")]
    return list(itertools.product(*axes.values()))


def _plan(
    inputs: list[str], points: list[tuple[str, ...]], context: typer.Context
) -> Iterator[tuple[Path, "BatchRun"]]:
    """Each run's result folder and command, checked now instead of after a wait in the queue."""
    options, given = _run_options(context), _given(context)
    events = inputs_by_event(inputs)
    for number, (names, point) in enumerate(itertools.product(events, points), 1):
        changes = parse_settings([*(options["settings"] or ()), *point])
        event = event_of(names, changes | language_model_flags(context))
        find_files([*event.inputs, *event.complementary])
        CheckFiles.of(event.fact_checks)
        result = result_folder(event, options["out"], len(events) > 1)
        if point:
            result /= re.sub(r"[^\w.=+-]", "_", "+".join(point))
        settings = overlay(event.cluster, cluster_flags(context))
        arguments = [*given, *(f"--set={pair}" for pair in point), f"--out={result}"]
        if settings.performance_report and len(events) * len(points) > 1:
            page = Path(settings.performance_report)
            arguments.append(f"--performance-report={page.with_stem(f'{page.stem}-{number}')}")
        yield result, _batch_run(settings, arguments, names)


def _batch_run(settings: ClusterSettings, arguments: list[str], names: list[str]) -> "BatchRun":
    from ..deploy.batch import BatchRun, job_request, needs_workers

    if settings.kind in ("threads", "local"):
        if needs_workers(settings):
            settings = msgspec.structs.replace(settings, kind="htcondor")
            arguments = [*arguments, "--cluster=htcondor"]
        elif not settings.workers:  # The node has more cores than the job is given.
            arguments = [*arguments, f"--workers={job_request(settings).cores}"]
    python = sys.executable if settings.kind == "htcondor" else settings.python or sys.executable
    return BatchRun([python, *_TRUTHSIFT, "run", *arguments, "--", *names], settings)
