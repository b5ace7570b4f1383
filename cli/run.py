"""`truthsift run`"""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from ..data.errors import InputError
from ..pipeline.api import run_jobs
from ..pipeline.job import Job, event_of
from .cluster import cluster_flags, overlay
from .compiling import announce_compiling
from .events import inputs_by_event, result_folder
from .failure import report_failure
from .language_model import language_model_flags
from .reading import read_options
from .settings import Set, parse_settings
from .summary import summary_lines
from .terminal import progress


def _option(metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False)


def run(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="POSTS...",
            help="Files, folders or globs of posts; - for standard input; or event files (.toml).",
        ),
    ],
    out: Annotated[Path | None, _option("DIR", "The result folder. Default: out.")] = None,
    method: Annotated[
        str | None, _option("NAME", "corroboration (the default), srtd, ca-dtd or a baseline.")
    ] = None,
    scoring: Annotated[
        str | None, _option("RULES", "paper: the papers' own clustering and scoring rules.")
    ] = None,
    effort: Annotated[
        str | None,
        _option("LEVEL", "How much is read closely: quick (none), normal (the default), thorough."),
    ] = None,
    models: Annotated[str | None, _option("DIR", "Text models from `truthsift train`.")] = None,
    ledger: Annotated[
        str | None, _option("FILE", "Carry source reliability from one event to the next.")
    ] = None,
    fact_checks: Annotated[
        list[str] | None, _option("FILE", "Published fact-checks to match. Can be repeated.")
    ] = None,
    as_of: Annotated[str | None, _option("TIME", "Replay what could be known then.")] = None,
    pseudonymize: Annotated[
        bool,
        _option(None, "Replace handles, mentions and post ids, for sharing.", "--pseudonymize"),
    ] = False,
    settings: Set = None,
    quiet: Annotated[bool, _option(None, "Print nothing but errors.", "--quiet", "-q")] = False,
) -> None:
    """Find the claims in posts about an event, judge them, and write a result folder.

    Examples:

      truthsift run posts.jsonl.gz --out out

      truthsift run 'dumps/*.csv' --out out --method srtd --scoring paper

      truthsift run flood.toml fire.toml --out results --cluster htcondor --workers 20
    """
    flags = {
        "method": method,
        "scoring": scoring,
        "effort": effort,
        "models": models,
        "ledger": ledger,
        "fact_checks": fact_checks,
        "as_of": as_of,
        "pseudonymize": pseudonymize,
    }
    changes = parse_settings(settings) | {key: value for key, value in flags.items() if value}
    changes |= language_model_flags(context)
    events = inputs_by_event(inputs)
    several = len(events) > 1
    jobs: list[Job] = []
    failures = []
    for names in events:
        try:
            event = event_of(names, changes)
            read = read_options(context, event.read)
            event = event.changed(read=read, cluster=overlay(event.cluster, cluster_flags(context)))
            folder = result_folder(event, out, several)
            if any(job.out == Path(os.path.realpath(folder)) for job in jobs):
                raise InputError(f"{names[0]}: another event also writes to {folder}; rename one")
            jobs.append(Job.of(event, folder))
        except InputError as error:
            failures.append(report_failure(error))

    with progress(quiet) as listener:
        if not all(job.is_done() for job in jobs):
            announce_compiling(listener.say)
        outcomes = list(run_jobs(jobs, listener))
    for job, outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, Exception):
            failures.append(report_failure(outcome, job.event.name if several else None))
        elif not quiet:
            shown = (
                job.out.relative_to(Path.cwd()) if job.out.is_relative_to(Path.cwd()) else job.out
            )
            print(*summary_lines(outcome.record, shown), sep="\n")
    raise typer.Exit(max(failures, default=0))
