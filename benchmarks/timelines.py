"""Timelines from simulated posts: what the constraints and the complementary sources each add.

python benchmarks/timelines.py [EVENTS]
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import header, row

from truthsift.data.simulation import simulate
from truthsift.data.simulation.files import write_event
from truthsift.evaluation.api import evaluate
from truthsift.pipeline import run

SIZES = {131: 3_000, 335: 30_000}  # hours, and posts
FIRST_SEED = 200  # the default method's constants were chosen on lower seeds
METRICS = "accuracy", "precision", "recall", "f1"
CASES = [
    *itertools.product(["weighted-ca-dtd", "ca-dtd"], [True, False], [True, False]),
    ("interval-vote", False, True),
]


def scores(event, folder, method, constraints, news):
    settings = {"method": method} | ({} if news else {"complementary": []})
    if not constraints:
        settings["variable"] = [variable | {"constraints": []} for variable in event.variables]
    result = run(folder / "event.toml", **settings)
    now, *then = evaluate(result, folder / "timeline.csv").tables["timelines"]
    return [*(now[metric] for metric in METRICS), then[0]["accuracy"] if then else np.nan]


if __name__ == "__main__":
    events = int(sys.argv[1]) if sys.argv[1:] else 10
    header(
        *("Hours", "Method", "Constraints", "Outlets"),
        *("Accuracy", "Precision", "Recall", "F1", "Accuracy then"),
    )
    for hours, posts in SIZES.items():
        found = []
        for seed in range(FIRST_SEED, FIRST_SEED + events):
            with tempfile.TemporaryDirectory() as scratch:
                os.environ["TRUTHSIFT_CACHE"] = f"{scratch}/cache"
                event = simulate(posts=posts, seed=seed, variables=5, intervals=hours)
                write_event(event, folder := Path(scratch, "event"))
                found.append([scores(event, folder, *case) for case in CASES])
        for (method, *used), means in zip(CASES, np.mean(found, 0), strict=True):
            cells = ("" if np.isnan(mean) else f"{mean:.3f}" for mean in means)
            row(hours, f"`{method}`", *("yes" if on else "no" for on in used), *cells)
