"""`truthsift evaluate`: a result, or a list of methods, against labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ..data.errors import InputError
from .settings import Set, parse_settings
from .terminal import printable

if TYPE_CHECKING:
    from ..evaluation.scores import Evaluation

# The claims table is too wide for a terminal, so it is shown in parts. The file has every column.
_CLAIM_PARTS = {
    "Claims: true against false": ("threads", "false", "specificity", "mcc", "kappa", "auc"),
    "Claims: probabilities and verdicts": (
        *("brier", "base_brier", "calibration_error"),
        *("abstained", "decided_accuracy", "converged"),
    ),
}


def evaluate(
    subject: Annotated[
        str,
        Argument(
            metavar="RESULT", help="A result folder; or an event file, posts or a table to run."
        ),
    ],
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Labels, or a folder of them. Can be repeated."),
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also score this method, several with commas, or all."),
    ] = None,
    protocol: Annotated[
        Literal["default", "paper"], Option(help="paper: the papers' own set-up.")
    ] = "default",
    out: Annotated[Path, Option(metavar="FILE", help="Where the table is saved.")] = Path(
        "evaluation.csv"
    ),
    sheet: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the result's largest claims as a sheet to label."),
    ] = None,
    pairs: Annotated[
        bool, Option("--pairs", help="RESULT is a table of text, claim and stance to read.")
    ] = False,
    settings: Set = None,
) -> None:
    """Score a result, or compare methods, against labels.

    \b
    Examples:
      truthsift evaluate result --sheet labels.csv
      truthsift evaluate result --labels labels.csv --method srtd,vote
      truthsift evaluate event.toml --labels timeline.csv --method all --protocol paper
      truthsift evaluate streams --labels checkpoints.csv
      truthsift evaluate answers.csv --labels gold.csv --method all
    """
    if bool(labels) + bool(sheet) + pairs != 1:
        raise InputError(
            "give either --labels FILE to score, --sheet FILE to start labelling, or --pairs"
        )
    if sheet:
        from ..evaluation.sheet import export_sheet
        from ..pipeline.result import load

        count = export_sheet(load(subject), sheet)
        typer.echo(
            f"Wrote {count:,} claims to {sheet}. Under label, put true, false or unverified."
        )
        return
    from ..evaluation import api, scores

    scores.check_replaceable(out)
    if pairs:
        from ..evaluation.pairs import score_pairs

        evaluation = score_pairs(subject, **parse_settings(settings))
    else:
        evaluation = api.evaluate(
            subject, labels, methods=method or (), protocol=protocol, **parse_settings(settings)
        )
    _show(evaluation)
    evaluation.save(out)
    typer.echo(f"Saved in {out}")


def _show(evaluation: "Evaluation") -> None:
    from ..evaluation.scores import markdown

    for name, rows in evaluation.tables.items():
        shown = [
            {
                key: printable(value) if isinstance(value, str) else value
                for key, value in row.items()
            }
            for row in rows
        ]
        keys = [key for key in ("method", "parameters", "subset") if key in rows[0]]
        parts = {title: [*keys, *columns] for title, columns in _CLAIM_PARTS.items()}
        for title, columns in (parts if name == "claims" else {name.title(): []}).items():
            typer.echo(f"{title}\n\n{markdown(shown, columns, padded=True)}\n")
    for note in evaluation.notes:
        typer.echo(printable(note))
