"""Metrics of probabilities against true or false labels, for many resamples at once.

`weights` has a row for each resample, and says how often that resample holds each item.
"""

import numpy as np

from ..data.arrays import Bools, Floats, Ints
from ..models.facts import ratio

_CALIBRATION_BINS = 10
_RESAMPLES_AT_ONCE = 50  # which bounds the memory


def claim_metrics(
    true: Bools, probability: Floats, verdict: Ints, weights: Floats | None = None
) -> dict[str, Floats]:
    """`verdict` is 1 for true, -1 for false and 0 for none. What is undefined is NaN.

    Specificity, MCC, kappa and accuracy call an item true from a probability of 0.5.

    >>> found = claim_metrics(np.array([True, False]), np.array([0.9, 0.6]), np.array([1, 0]))
    >>> [found[name].item() for name in ("auc", "specificity", "abstained")]
    [1.0, 0.0, 0.5]
    """
    each = np.ones((1, len(true))) if weights is None else weights

    def share(part: Floats | Bools, among: Bools | bool = True) -> Floats:
        whole = np.broadcast_to(among, true.shape).astype(float)
        return ratio(each @ (part * whole), each @ whole, np.nan)

    called = probability >= 0.5
    base, said, accuracy = share(true), share(called), share(called == true)
    covariance = share(true & called) - base * said
    spread = np.sqrt((base * (1 - base) * said * (1 - said)).clip(0))
    by_chance = base * said + (1 - base) * (1 - said)
    both_kinds = np.where((base > 0) & (base < 1), 1.0, np.nan)
    bins = np.minimum(probability * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    gaps = _sums(each * (probability - true), bins)
    return {
        "specificity": share(~called, ~true),
        "mcc": ratio(covariance, spread) * both_kinds,
        "kappa": ratio(accuracy - by_chance, 1 - by_chance) * both_kinds,
        "accuracy": accuracy,
        "auc": _auc(true, probability, each),
        "brier": share((probability - true) ** 2),
        "base_brier": base * (1 - base),
        "calibration_error": ratio(np.abs(gaps).sum(axis=1), each.sum(axis=1), np.nan),
        "abstained": share(verdict == 0),
        "decided_accuracy": share((verdict > 0) == true, verdict != 0),
        "false_precision": share(~true, verdict < 0),
        "false_recall": share(verdict < 0, ~true),
        "true_recall": share(verdict > 0, true),
        "false_called_true": share(verdict > 0, ~true),
        "true_called_false": share(verdict < 0, true),
    }


def _sums(rows: Floats, group: Ints) -> Floats:
    return np.array([np.bincount(group, row) for row in rows])


def _auc(true: Bools, probability: Floats, weights: Floats) -> Floats:
    _, level = np.unique(probability, return_inverse=True)
    trues, falses = _sums(weights * true, level), _sums(weights * ~true, level)
    beaten = np.cumsum(falses, axis=1) - falses / 2
    return ratio((trues * beaten).sum(axis=1), trues.sum(axis=1) * falses.sum(axis=1), np.nan)


def bootstrap(
    true: Bools, probability: Floats, verdict: Ints, group: Ints, resamples: int = 1000
) -> dict[str, tuple[float, float]]:
    """95% intervals of `claim_metrics`, drawing whole groups, whose items go together."""
    # Items that no metric can tell apart are drawn as one, with their number as its weight.
    items, count = np.unique(
        np.stack([true, probability, verdict, group], axis=1), axis=0, return_counts=True
    )
    groups, member = np.unique(items[:, 3], return_inverse=True)
    random, batches = np.random.default_rng(0), []
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        rows = min(_RESAMPLES_AT_ONCE, resamples - done)
        picks = random.integers(len(groups), size=(rows, len(groups)))
        drawn = np.array([np.bincount(row, minlength=len(groups)) for row in picks])
        weights = drawn[:, member] * count.astype(float)
        batches.append(claim_metrics(items[:, 0] > 0, items[:, 1], items[:, 2], weights))
    intervals = {}
    for name in batches[0]:
        found = np.concatenate([batch[name] for batch in batches])
        found = found[~np.isnan(found)]
        low, high = np.quantile(found, [0.025, 0.975]) if len(found) else (np.nan, np.nan)
        intervals[name] = float(low), float(high)
    return intervals


def detection(hits: float, called: float, actual: float) -> dict[str, float]:
    """Precision, recall and F1, from the numbers found rightly, found at all, and there to find."""
    return {
        "precision": hits / called if called else np.nan,
        "recall": hits / actual if actual else np.nan,
        "f1": 2 * hits / (called + actual) if called + actual else np.nan,
    }
