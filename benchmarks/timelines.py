"""Timelines on real and simulated streams, and the fit of the coherence score.

python benchmarks/timelines.py real DATA      checkpoints; DATA holds crisislex/, trec-ts/ and so on
python benchmarks/timelines.py simulated [EVENTS]    what constraints and outlets each add
python benchmarks/timelines.py fit DATA       the coefficients in scoring/values/coherence.py

The files in checkpoints/ are model-labelled, from the figures that each stream's posts give.
"""

import csv
import itertools
import os
import re
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import header, row

from truthsift.data.simulation import simulate
from truthsift.data.simulation.files import write_event
from truthsift.data.variables import Variable
from truthsift.evaluation.api import evaluate
from truthsift.pipeline import run
from truthsift.pipeline.timelines.reports import ReportReader
from truthsift.pipeline.timelines.span import reports_within, span_of
from truthsift.scoring.values.weighing import report_signs

LABELS, HOUR = Path(__file__).with_name("checkpoints"), timedelta(hours=1)
SIZES = {131: 3_000, 335: 30_000}  # hours, and posts
FIRST_SEED = 200  # the default method's constants were chosen on lower seeds
METRICS = "accuracy", "precision", "recall", "f1"
CASES = [
    *itertools.product(["weighted-ca-dtd", "ca-dtd"], [True, False], [True, False]),
    ("interval-vote", False, True),
]


def scores(event, folder, method, constraints, news):
    settings = {"method": method, "effort": "quick"} | ({} if news else {"complementary": []})
    if not constraints:
        settings["variable"] = [variable | {"constraints": []} for variable in event.variables]
    result = run(folder / "event.toml", **settings)
    now, *then = evaluate(result, folder / "timeline.csv").tables["timelines"]
    return [*(now[metric] for metric in METRICS), then[0]["accuracy"] if then else np.nan]


def simulated(events=10):
    header(
        *("Hours", "Method", "Constraints", "Outlets"),
        *("Accuracy", "Precision", "Recall", "F1", "Accuracy then"),
    )
    for hours, posts in SIZES.items():
        found = []
        for seed in range(FIRST_SEED, FIRST_SEED + int(events)):
            with tempfile.TemporaryDirectory() as scratch:
                os.environ["TRUTHSIFT_CACHE"] = f"{scratch}/cache"
                event = simulate(posts=posts, seed=seed, variables=5, intervals=hours)
                write_event(event, folder := Path(scratch, "event"))
                found.append([scores(event, folder, *case) for case in CASES])
        for (method, *used), means in zip(CASES, np.mean(found, 0), strict=True):
            cells = ("" if np.isnan(mean) else f"{mean:.3f}" for mean in means)
            row(hours, f"`{method}`", *("yes" if on else "no" for on in used), *cells)


def tuned_on(data):
    return {"gold": Path(data, "gold"), "tuning": LABELS / "tuning"}


def real(data):
    header(
        *("Checkpoints", "Right then", "None right", "Wrong over 0.9"),
        *("Mean probability", "Values right", "Last right in hindsight"),
    )
    for name, folder in (tuned_on(data) | {"later": LABELS / "later"}).items():
        (found,) = evaluate(data, folder / "checkpoints.csv", effort="quick").tables["checkpoints"]
        cells = (
            "{right_then} of {checkpoints}|{none_right} of {none}|{wrong_and_sure}|"
            "{mean_probability:.2f}|{values_right:.2f}|{last_right_in_hindsight} of {last}"
        )
        row(name, *cells.format(**found).split("|"))


def reports_of(path, variable):
    """A stream's reports, their signs of coherence, and its first hour since 1970."""
    posts = run(path, effort="quick").table("posts").sort_by("time")
    each, never = np.arange(len(posts)), np.zeros(len(posts), bool)
    scored = posts.select(["uncertainty", "independence"]).to_pydict()
    scored |= dict.fromkeys(("rank", "source", "text_row"), each)
    scored |= dict.fromkeys(("ignored", "outlet", "copy"), never)
    scored["time"] = posts["time"].cast(pa.int64())
    reader = ReportReader([variable], HOUR // timedelta(microseconds=1), {}, paper=False)
    parts = [reader(posts.select(["text"]), pa.table(scored))]
    span = span_of(parts, HOUR)
    found, context, event, _ = reports_within(parts, span)
    return found, report_signs(found, context, event), span.first


def of_this_event(hour, value, checkpoints):
    """1 for a value between those of the checkpoints around it. 0 for one that comes before the
    event has any, or is twice its highest. Otherwise -1: unknown.
    """
    hours = [datetime.fromisoformat(c["time"]).timestamp() // 3600 - 1 for c in checkpoints]
    accepted = [[*map(int, re.findall(r"\d+", c["accepted"]))] for c in checkpoints]
    after = min(np.searchsorted(hours, hour), len(hours) - 1)
    around = accepted[after] + accepted[max(after - 1, 0)]
    highest = max(itertools.chain(*accepted), default=0)
    if not accepted[after] and (hour <= hours[-1] or not highest):
        return 0
    if around and min(around) <= value <= max(around) and hour > hours[0] - 12:
        return 1
    return 0 if value > 2 * highest and hour < hours[-1] else -1


def fit(data):
    from sklearn.linear_model import LogisticRegression

    parts = []
    for folder in tuned_on(data).values():
        checkpoints, variables = (
            [*csv.DictReader((folder / f"{name}.csv").read_text().splitlines())]
            for name in ("checkpoints", "variables")
        )
        for v in (v for v in variables if v["kind"] == "count"):
            own = [
                c for c in checkpoints if all(c[k] == v[k] for k in ("set", "event", "variable"))
            ]
            variable = Variable(name=v["variable"], kind="count", about=v["about"].split("|"))
            found, signs, first = reports_of(
                Path(data, v["set"], f"{v['event']}.jsonl.gz"), variable
            )
            pairs = zip(found.interval + first, found.value, strict=True)
            labels = np.array([of_this_event(*pair, own) for pair in pairs])
            weight = found.weight * found.independence.clip(0.1) * (found.value > 0)
            # A stream counts for the square root of its reports, so that none decides alone.
            for rows in ((labels == label) & (weight > 0) for label in (0, 1)):
                share = weight[rows] / np.sqrt(weight[rows].sum())
                parts.append((np.column_stack(signs[:4])[rows], labels[rows], share))
    signs, labels, weight = map(np.concatenate, zip(*parts, strict=True))
    weight *= 300 / np.bincount(labels.astype(int), weight)[labels.astype(int)]
    model = LogisticRegression(C=3).fit(signs, labels, weight)
    print(len(labels), "reports:", model.intercept_.round(1), model.coef_[0].round(1))


if __name__ == "__main__":
    {"real": real, "simulated": simulated, "fit": fit}[sys.argv[1]](*sys.argv[2:])
