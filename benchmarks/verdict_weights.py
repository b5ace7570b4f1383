"""Fit the default method to the five labelled sets, and print its parameters beside the shipped.

    python benchmarks/verdict_weights.py DATA

Run it after any change to the text models or the clustering. The weights are the defaults of
`models.corroboration.Corroboration`, and the threshold is in `pipeline.verdicts.settings`.
"""

import sys

import numpy as np
import polars as pl
from rumour_sets import SIGNALS, rumour_sets
from scipy.optimize import minimize

from truthsift.models.corroboration import LEAN, Signals
from truthsift.pipeline.verdicts.settings import DefaultMethod

WEIGHTS = ("support_weight", "denial_weight", "question_weight")
RIDGE = 1e-4
FALSE_CALLED_TRUE = 0.04  # of the false claims of any set that the threshold is fitted to


def fit_parameters(sets):
    """`sets` has the threads of each. Sets count alike, as do the true and false within each."""
    sets = [threads.drop_nulls("claim_id") for threads in sets]
    prepared = [(signals_of(t), t["label"].to_numpy(), balanced(t)) for t in sets]

    def loss(weights):
        method, total = DefaultMethod(**dict(zip(WEIGHTS, weights, strict=True))), 0
        for signals, true, weight in prepared:
            probability = method.probability(signals)
            total -= weight @ np.log(np.where(true, probability, 1 - probability).clip(1e-6))
        return total / len(prepared) + RIDGE * weights @ weights

    weights = minimize(loss, np.ones(len(WEIGHTS)), bounds=[(0, None)] * len(WEIGHTS)).x
    fitted = dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True))
    method = DefaultMethod(**fitted)
    highest = [
        np.quantile(method.probability(signals_of(false)), 1 - FALSE_CALLED_TRUE)
        for false in (threads.filter(~pl.col("label")).unique("claim_id") for threads in sets)
    ]
    return fitted | {"true_from": (np.floor(100 * max(0.5 + LEAN, *highest)).item() + 1) / 100}


def signals_of(threads):
    replaced = pl.col("superseded") & ~pl.col("toll_rose")
    columns = threads.select(SIGNALS).with_columns(superseded=replaced)
    return Signals(*(columns[name].to_numpy() for name in Signals._fields))


def balanced(threads):
    """Threads on one claim are not separate trials: n of them count as the root of n."""
    weight = threads.select(pl.len().over("claim_id") ** -0.5).to_series().to_numpy()
    true = threads["label"].to_numpy()
    return weight / np.where(true, weight[true].sum(), weight[~true].sum()) / 2


if __name__ == "__main__":
    print("| Parameter | Fitted | Shipped |\n|---|--:|--:|")
    for name, value in fit_parameters(
        [each.threads() for each in rumour_sets(sys.argv[1])]
    ).items():
        print(f"| `{name}` | {value} | {getattr(DefaultMethod, name)} |")
