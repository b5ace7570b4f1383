"""Metrics against scikit-learn and hand-worked cases."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

from truthsift.evaluation.metrics import bootstrap, claim_metrics
from truthsift.evaluation.posts import score_classes, score_clusters
from truthsift.evaluation.values import score_timeline, score_truths


def judged(seed, size=200):
    random = np.random.default_rng(seed)
    true = random.random(size) < 0.7
    probability = (0.3 * true + 0.7 * random.random(size)).round(1)
    return true, probability, np.sign(probability - 0.5).astype(int)


@pytest.mark.parametrize("seed", range(3))
def test_claim_metrics_match_scikit_learn(seed):
    true, probability, verdict = judged(seed)
    weights = np.random.default_rng(seed).integers(4, size=len(true)).astype(float)
    called, by = probability >= 0.5, {"sample_weight": weights}
    expected = {
        "specificity": sk.recall_score(true, called, pos_label=False, **by),
        "mcc": sk.matthews_corrcoef(true, called, **by),
        "kappa": sk.cohen_kappa_score(true, called, **by),
        "accuracy": sk.accuracy_score(true, called, **by),
        "auc": sk.roc_auc_score(true, probability, **by),
        "brier": sk.brier_score_loss(true, probability, **by),
        "false_precision": sk.precision_score(~true, verdict < 0, **by),
        "false_recall": sk.recall_score(~true, verdict < 0, **by),
    }
    found = claim_metrics(true, probability, verdict, weights[None])
    assert {name: found[name].item() for name in expected} == pytest.approx(expected)


def test_calibration_and_abstention_by_hand():
    true, probability = np.array([1, 1, 1, 0, 0], bool), np.array([1, 1, 0.25, 0.25, 0.5])
    found = claim_metrics(true, probability, np.array([1, 1, -1, -1, 0]))
    assert found["calibration_error"] == pytest.approx((0 + 0.5 + 0.5) / 5)
    assert found["abstained"] == pytest.approx(0.2)
    assert found["decided_accuracy"] == pytest.approx(0.75)


def test_calling_all_true_scores_zero_and_one_class_is_undefined():
    ones = np.ones(4)
    assert claim_metrics(np.arange(4) > 0, ones, ones)["mcc"] == 0
    found = claim_metrics(ones > 0, ones, ones)
    assert np.isnan([found[name] for name in ("auc", "mcc", "specificity")]).all()


def test_repeating_a_claims_threads_does_not_narrow_its_interval():
    columns = *judged(0, 60), np.arange(60)
    once = bootstrap(*columns)["auc"]
    repeated = [np.repeat(column, 20) for column in columns]
    assert bootstrap(*repeated)["auc"] == pytest.approx(once)
    assert np.ptp(bootstrap(*repeated[:3], np.arange(1200))["auc"]) < np.ptp(once) / 3


def test_an_interval_is_as_wide_as_theory_says():
    true, probability, verdict = judged(1, 1000)
    accuracy = ((probability >= 0.5) == true).mean()
    width = np.ptp(bootstrap(true, probability, verdict, np.arange(1000))["accuracy"])
    assert width == pytest.approx(2 * 1.96 * np.sqrt(accuracy * (1 - accuracy) / 1000), rel=0.12)


def test_clustering_and_classes_match_scikit_learn():
    actual, called = np.random.default_rng(2).choice([*"abcd"], size=(2, 150))
    (_, extra), (missed, shared) = sk.pair_confusion_matrix(actual, called)
    pair = pl.Series(actual), pl.Series(called)
    assert score_clusters(*pair)["f1"] == pytest.approx(2 * shared / (2 * shared + extra + missed))
    macro = sk.f1_score(actual, called, average="macro")
    assert score_classes(*pair)["macro"]["f1"] == pytest.approx(macro)


def hours(values, key):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    times = [start + timedelta(hours=hour) for hour in range(len(values))]
    return pl.DataFrame({key: "toll", "time": times, "value": values})


def test_timeline_by_hand():
    labels = hours([*"11222334"], "object")
    timeline = hours([None, *"1112444"], "variable")
    found = score_timeline(timeline, labels)
    # Right at hours 1, 4 and 7. The 2 comes two hours late, the 3 never, and the 4 is on time.
    assert found["accuracy"] == 3 / 8
    assert found["recall"] == pytest.approx((1 / 2 + 1 / 3 + 0 + 1) / 4)
    assert found["precision"] == pytest.approx((1 / 3 + 1 + 0 + 1 / 3) / 4)
    assert (found["changes"], found["missed"], found["delay_hours"]) == (3, 1, 1.0)
    paper = score_timeline(timeline, labels, paper=True)
    # Four values at eight times, with 4 false positives and 5 false negatives.
    assert [paper[name] for name in ("accuracy", "precision", "recall")] == [23 / 32, 3 / 7, 3 / 8]


def test_an_unanswered_object_counts_as_wrong():
    labels = pl.DataFrame({"object": [*"abc"], "value": ["5", "2", "1"]})
    found = score_truths(pl.DataFrame({"object": [*"ab"], "value": ["5.0", "3"]}), labels)
    assert found == {"labelled": 3, "unanswered": 1, "accuracy": 1 / 3, "mean_error": 0.5}
