"""Accuracy on tables: every method on four public sets."""

import polars as pl
from accuracy_verdicts import prose

from truthsift.data.reading.options import ReadOptions
from truthsift.evaluation.labels import read_labels
from truthsift.evaluation.scores import markdown
from truthsift.evaluation.values import score_truths
from truthsift.models.registry import DYNAMIC, STATIC, create
from truthsift.pipeline.resolving.api import DEFAULT_METHOD, DEFAULT_TIMED_METHOD
from truthsift.pipeline.resolving.coded_table import code_table
from truthsift.pipeline.resolving.output import truths_table

SETS = ("duck", "product", "weather", "flight")
AIRLINES = ("aa", "ua", "CO")  # flight's gold comes from their sites


def accuracies(folder):
    table = pl.read_csv(folder / "claims.csv.gz", infer_schema=False)
    table = table.filter(~pl.col("source").is_in(AIRLINES))
    coded, gold = code_table(table, ReadOptions(), None, "auto"), read_labels(folder).values
    found = {}
    for name in [*STATIC, *(DYNAMIC if coded.calendar else ())]:
        method = create(name).fit(coded.observations)
        accuracy = score_truths(pl.DataFrame(truths_table(coded, method)), gold)["accuracy"]
        found[name] = accuracy, method.convergence_.converged
    return {"default": found[DEFAULT_TIMED_METHOD if coded.calendar else DEFAULT_METHOD]} | found


def section(data):
    yield "## Tables"
    found = {name: accuracies(data / name) for name in SETS}
    yield prose(
        """Accuracy of `resolve` by exact match, with the same settings for every set, and flight
        without the airlines' own sites. The best of each set is bold, and * marks a method that ran
        out of rounds. The default's few constants were chosen with these four sets and simulated
        copiers in view, and weighted-ca-dtd was developed beside weather and flight, so none is a
        blind test. docs/tables.md says where the default is fragile."""
    )

    def shown(scores, method):
        if method not in scores:
            return None
        accuracy, converged = scores[method]
        bold = "**" * (accuracy == max(scores.values())[0])
        return f"{bold}{accuracy:.3f}{bold}" + r" \*" * (not converged)

    yield markdown(
        [
            {"method": method} | {name: shown(scores, method) for name, scores in found.items()}
            for method in ["default", *STATIC, *DYNAMIC]
        ]
    )
