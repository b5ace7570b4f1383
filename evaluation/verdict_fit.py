"""The default method's four coefficients and two thresholds, fitted to labelled events.

It is a logistic regression whose weights cannot change sign. How many of an event's rumours are
false says nothing of the next event, so each event is reweighted to one share of false threads:
only what tells true from false within events is learned.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import minimize

from ..data.arrays import Bools, Floats
from ..data.errors import InputError
from ..models.base import sigmoid
from ..models.corroboration import signals
from .held_out import HeldOut

FITTED = [
    "bias",
    "support_weight",
    "denial_weight",
    "superseded_weight",
    "true_from",
    "false_up_to",
]
_FALSE_SHARE = 0.3
_RIDGE = 2.0
_RIGHT_WHEN_TRUE, _RIGHT_WHEN_FALSE = 0.9, 0.7
_LEAST_CONFIDENCE = 0.6  # of any verdict


def fit_parameters(events: Sequence[HeldOut], **parameters: Any) -> dict[str, Any]:
    """The `parameters` of a run, fitted to `events` and to nothing else."""
    return fit_coefficients([labelled_signals(e, **parameters) for e in events]) | parameters


def left_out_parameters(events: Sequence[HeldOut], **parameters: Any) -> list[dict[str, Any]]:
    """For each event, the `parameters` fitted to all the others."""
    found = [labelled_signals(event, **parameters) for event in events]
    others = (found[:index] + found[index + 1 :] for index in range(len(found)))
    return [fit_coefficients(rest) | parameters for rest in others]


def labelled_signals(event: HeldOut, **parameters: Any) -> pl.DataFrame:
    """Each thread's label, with its claim's signals.

    They come from the first round, which no coefficient has touched.
    """
    result = event.run(parameters=parameters | {"max_iter": 1})
    claims = result.table("claims", ["claim_id", "support", "denial", "superseded"])
    threads = event.labelled(result).drop_nulls("label").select("claim_id", "label")
    return threads.join(pl.DataFrame(claims), on="claim_id", maintain_order="left")


def fit_coefficients(events: Sequence[pl.DataFrame]) -> dict[str, float]:
    """Fit to each event's `labelled_signals`. One whose threads all share a label is unused."""
    events = [event for event in events if event["label"].n_unique() == 2]
    if not events:
        raise InputError("fitting needs an event with both true and false threads")
    threads, weight = pl.concat(events), np.concatenate([_weights(event) for event in events])
    true = threads["label"].to_numpy()
    columns = signals(*(threads[name].to_numpy() for name in ("support", "denial", "superseded")))
    columns = np.column_stack([np.ones(len(true)), columns])
    ridge = np.array([0, _RIDGE, _RIDGE, _RIDGE])

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        odds = columns @ coefficients
        value = weight @ (np.logaddexp(0, odds) - true * odds) + ridge @ coefficients**2 / 2
        return value, columns.T @ (weight * (sigmoid(odds) - true)) + ridge * coefficients

    bounds = [(None, None), (0, None), (0, None), (0, None)]
    fitted = minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds).x
    probability = sigmoid(columns @ fitted)
    thresholds = (
        _loosest(probability, true, weight, _RIGHT_WHEN_TRUE),
        1 - _loosest(1 - probability, ~true, weight, _RIGHT_WHEN_FALSE),
    )
    return dict(zip(FITTED, np.round([*fitted, *thresholds], 2).tolist(), strict=True))


def _loosest(confidence: Floats, right: Bools, weight: Floats, wanted: float) -> float:
    """The least confidence from which the `wanted` share of verdicts are right; 1 if none is."""
    steps = np.arange(_LEAST_CONFIDENCE, 1, 0.01)
    given = (confidence >= steps[:, None]) * weight
    enough = (given @ right >= wanted * given.sum(axis=1)) & given.any(axis=1)
    return float(steps[enough].min(initial=1))


def _weights(threads: pl.DataFrame) -> Floats:
    """Threads on one claim are not separate trials: n of them count as the root of n."""
    weight = threads.select(pl.len().over("claim_id") ** -0.5).to_series().to_numpy()
    true = threads["label"].to_numpy()
    share = np.average(true, weights=weight)
    return weight * np.where(true, (1 - _FALSE_SHARE) / share, _FALSE_SHARE / (1 - share))
