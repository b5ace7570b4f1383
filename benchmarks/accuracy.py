"""Rebuilds docs/accuracy.md, its plots, and the sentences on accuracy that each report shows.

    pip install matplotlib
    python benchmarks/accuracy.py DATA [--timings]

DATA is the folder of labelled sets that docs/evaluation.md describes. `--timings` adds time against
size and workers, and needs an otherwise idle machine.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import Annotated

import accuracy_posts
import accuracy_simulated
import accuracy_tables
import accuracy_verdicts
import typer

from truthsift.evaluation.held_out import HeldOutEvents

ROOT = Path(__file__).resolve().parents[1]
OPENING = """\
# Accuracy

This page is written by `python benchmarks/accuracy.py DATA{flags}`. [Evaluation](evaluation.md)
defines the metrics and credits the data; [Baselines](baselines.md) describes the methods.

Each real event is scored with text models and verdict weights fitted without it, in whichever data
set it appears. The choice of signals, word lists and thresholds was made with these events in view,
which leaving one out cannot undo, so expect less on events of other kinds. Brackets hold 95%
intervals from a bootstrap over claims."""


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    timings: bool = False,
    out: Annotated[Path, typer.Option(help="The root under which to write.")] = ROOT,
):
    images = out / "docs/images"
    images.mkdir(parents=True, exist_ok=True)
    parts = [OPENING.format(flags=" --timings" * timings)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["TRUTHSIFT_CACHE"] = str(scratch / "cache")
        events = HeldOutEvents(data, scratch)
        verdicts = accuracy_verdicts.Verdicts(events)
        for section in (
            verdicts.section(),
            accuracy_verdicts.studies(events),
            accuracy_posts.section(events, verdicts.labelled),
            accuracy_tables.section(data),
            accuracy_simulated.timelines(scratch),
            accuracy_simulated.crowds(images),
            *[accuracy_simulated.times(scratch, images)] * timings,
        ):
            started, first = perf_counter(), len(parts)
            parts += section
            print(f"{parts[first]}: {perf_counter() - started:.0f} s", file=sys.stderr)
    (out / "docs/accuracy.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    (out / "pipeline/assets").mkdir(parents=True, exist_ok=True)
    sentences = json.dumps(verdicts.sentences(), indent=2) + "\n"
    (out / "pipeline/assets/accuracy.json").write_text(sentences, "utf-8")


if __name__ == "__main__":
    typer.run(main)
