"""The `truthsift` command and its subcommands."""

import gc
import sys
from typing import Annotated

import typer

from .borrowing import Lender, borrowing
from .cluster import cluster_options
from .diff import diff
from .doctor import doctor
from .evaluate import evaluate
from .explain import explain
from .export import export
from .failure import report_failure
from .init import init
from .inspect import inspect
from .language_model import language_model_options
from .reading import READING_OPTIONS, table_options
from .resolve import resolve
from .run import run
from .simulate import simulate
from .submit import submit
from .terminal import forgiving
from .train import train
from .watch import watch

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("truthsift", version("truthsift"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Claims, verdicts, source reliability and timelines from posts about an event.

    Examples:

      truthsift run posts.jsonl.gz --out out

      truthsift explain out "suspect arrested"

    Exit codes: 0 done, 1 a fault of ours, 2 bad input, 3 the cluster or the language model failed,
    130 interrupted.
    """


_OF_A_RUN: list[Lender] = [*READING_OPTIONS, language_model_options, cluster_options]
# Each command, in the order of the help, with the functions whose options it borrows.
_COMMANDS: dict[Lender, list[Lender]] = {
    run: _OF_A_RUN,
    watch: [run, *_OF_A_RUN],
    resolve: [table_options],
    init: READING_OPTIONS,
    inspect: READING_OPTIONS,
    explain: [],
    diff: [],
    export: [],
    evaluate: [],
    train: [],
    simulate: [],
    submit: [run, *_OF_A_RUN],
    doctor: [cluster_options],
}
for command, lenders in _COMMANDS.items():
    app.command(cls=borrowing(*lenders))(command)


def main() -> None:
    # The imports make many objects that live for good, and are not worth searching for garbage.
    gc.set_threshold(200_000)
    sys.stdout, sys.stderr = map(forgiving, (sys.stdout, sys.stderr))
    try:
        app()
    except Exception as error:
        sys.exit(report_failure(error))
    finally:
        gc.freeze()  # so that Python leaves without a last search for garbage
