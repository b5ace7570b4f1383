import numpy as np
import polars as pl
import pytest

from truthsift.data.errors import InputError
from truthsift.evaluation.claims import score_threads, threads_of
from truthsift.evaluation.held_out import HeldOutEvents
from truthsift.evaluation.verdict_fit import fit_coefficients, fit_parameters, left_out_parameters
from truthsift.evaluation.verdict_studies import collusion_study, early_accuracy
from truthsift.pipeline.verdicts.testimony import DefaultMethod


def drawn(seed, bias, weights, size=20_000):
    rng = np.random.default_rng(seed)
    support, denial = rng.uniform(0, 25, size), rng.exponential(2, size).clip(0, 15)
    superseded = rng.random(size) < 0.2
    odds = bias + np.dot(weights, [np.log1p(support), -np.log1p(denial), -1.0 * superseded])
    label = rng.random(size) < 1 / (1 + np.exp(-odds))
    columns = {"support": support, "denial": denial, "superseded": superseded}
    return pl.DataFrame({"claim_id": np.arange(size), "label": label, **columns})


def test_weights_are_recovered_whatever_an_events_base_rate():
    rare, common = (fit_coefficients([drawn(0, bias, [0.5, 1.2, 0.8])]) for bias in (2, -1))
    for fitted in (rare, common):
        weights = [fitted[f"{name}_weight"] for name in ("support", "denial", "superseded")]
        assert weights == pytest.approx([0.5, 1.2, 0.8], abs=0.1)
    assert abs(rare["bias"] - common["bias"]) < 0.6  # of the 3 between the events


def test_a_weight_cannot_change_sign():
    assert fit_coefficients([drawn(1, 0, [0.5, -1.2, 0.8])])["denial_weight"] == 0


def test_fitting_needs_both_labels():
    with pytest.raises(InputError, match="both true and false"):
        fit_coefficients([drawn(2, 0, [1, 1, 1], 50).filter("label")])


def test_a_ring_sways_the_default_less_than_it_does_srtd():
    flips = {
        row["method"]: row["flip"] or np.inf
        for row in collusion_study()
        if row["accounts"] == "a ring" and "rumour" in row["claim"]
    }
    assert flips["corroboration"] > 10 * flips["srtd"]


@pytest.fixture(scope="module")
def held_out(shared, tmp_path_factory):
    return HeldOutEvents(shared / "data", tmp_path_factory.mktemp("held-out"))


def test_the_defaults_are_the_fit_to_all_events(held_out):
    fitted, shipped = fit_parameters(held_out.of("pheme")), DefaultMethod().get_params()
    assert {name: shipped[name] for name in fitted} == pytest.approx(fitted, abs=0.15)


def test_verdicts_beat_the_base_rate_on_events_left_out(held_out):
    events, threads = held_out.of("pheme"), []
    for event, parameters in zip(events, left_out_parameters(events), strict=True):
        result = event.run(parameters=parameters)
        threads.append(threads_of(result, event.labelled(result)))
    scores = score_threads(pl.concat(threads), resamples=0)
    assert scores["auc"] > 0.7
    assert scores["brier"] < scores["base_brier"]
    assert scores["false_precision"] > 0.6


def test_early_accuracy_judges_every_thread_once(held_out):
    events = [e for e in held_out.of("pheme") if e.event in ("germanwings-crash", "ottawashooting")]
    (row,) = early_accuracy(events, hours=[12])
    assert (row["threads"], row["false"]) == (205 + 401, 111 + 72)
