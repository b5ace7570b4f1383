"""Prints the accuracy figures: the table of docs/accuracy.md, and any of the other sections.

    python benchmarks/accuracy.py DATA [SECTION]... [--effort quick]

DATA is the folder of labelled sets that docs/accuracy.md describes. The sections `crowds` and
`times` save plots in `--out`, and need matplotlib; `times` also needs an otherwise idle machine.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import accuracy_posts
import accuracy_simulated
import accuracy_studies
import accuracy_tables
import accuracy_verdicts
import typer


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    sections: Annotated[list[str] | None, typer.Argument(help="Default: verdicts.")] = None,
    effort: str = "normal",
    out: Annotated[Path, typer.Option(help="The folder for plots.")] = Path("out"),
    write: Annotated[bool, typer.Option(help="Update what reports say of their accuracy.")] = False,
):
    settings = {"effort": effort}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        known = {
            "verdicts": partial(accuracy_verdicts.section, data, write, **settings),
            "signals": partial(accuracy_studies.signals, data, **settings),
            "ledger": partial(accuracy_studies.ledger, data, scratch, **settings),
            "steadiness": partial(accuracy_studies.steadiness, data, **settings),
            "strangers": partial(accuracy_studies.strangers, **settings),
            "posts": partial(accuracy_posts.section, data, scratch),
            "tables": partial(accuracy_tables.section, data),
            "timelines": partial(accuracy_simulated.timelines, scratch),
            "crowds": partial(accuracy_simulated.crowds, out),
            "times": partial(accuracy_simulated.times, scratch, out),
        }
        if not set(sections or ()) <= set(known):
            raise typer.BadParameter(f"the sections are {', '.join(known)}")
        for name in sections or ["verdicts"]:
            for part in known[name]():
                print(part, end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
