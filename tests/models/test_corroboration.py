import math
from collections import defaultdict

import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.models.corroboration import Corroboration
from truthsift.models.tsc import build_tsc


def by_the_book(model, reports, prior, superseded, rounds):
    said = {}
    for source, claim, credibility in zip(*reports, strict=True):
        before = said.get((source, claim), 0)
        if before * credibility <= 0 or abs(credibility) > abs(before):
            said[source, claim] = credibility
    truth = [0.5] * len(superseded)
    for _ in range(rounds):
        totals = defaultdict(float)
        for (source, claim), credibility in said.items():
            others = [(c, x) for (s, c), x in said.items() if s == source and c != claim]
            right = sum(abs(x) * (truth[c] if x > 0 else 1 - truth[c]) for c, x in others)
            right += model.prior_strength * prior[source]
            record = min(0.95, right / (model.prior_strength + sum(abs(x) for _, x in others)))
            totals[claim, credibility > 0] += abs(credibility) * record / (1 - record)
        truth = []
        for claim, replaced in enumerate(superseded):
            shrink = 40 / max(40, totals[claim, True] + totals[claim, False])
            odds = model.bias - model.superseded_weight * replaced
            odds += model.support_weight * math.log(1 + shrink * totals[claim, True])
            odds -= model.denial_weight * math.log(1 + shrink * totals[claim, False])
            truth.append(1 / (1 + math.exp(-odds)))
    return truth


@pytest.mark.parametrize("seed", range(4))
def test_equals_a_plain_reading_however_it_is_cut_into_blocks(seed):
    rng = np.random.default_rng(seed)
    reports = rng.integers(40, size=300), rng.integers(8, size=300), rng.uniform(-0.5, 1, 300)
    prior, superseded = rng.uniform(0.05, 1, 40), rng.random(8) < 0.3
    one, seven = (
        Corroboration(max_iter=5, tol=0).fit(
            build_tsc(*reports, (40, 8), blocks), source_prior=prior, superseded=superseded
        )
        for blocks in (1, 7)
    )
    expected = by_the_book(one, reports, prior, superseded, 5)
    np.testing.assert_allclose(one.claim_scores_, expected, rtol=0, atol=1e-9)
    assert np.array_equal(one.claim_scores_, seven.claim_scores_)


def crowd(asserting, denying, **options):
    signs = np.repeat([1.0, -1.0], [asserting, denying])
    tsc = build_tsc(np.arange(len(signs)), np.zeros(len(signs), int), signs)
    return Corroboration().fit(tsc, **options)


def test_strays_that_grow_with_the_crowd_do_not_sink_a_claim():
    assert crowd(50_000, 1_000).claim_scores_ == pytest.approx(crowd(50, 1).claim_scores_)
    assert crowd(50_000, 1_000).claim_scores_ > 0.8


def test_the_weight_of_many_certain_sources_does_not_overflow():
    assert crowd(4095, 0, source_prior=1.0).support_ == pytest.approx(19 * 4095)


def test_a_checked_claim_keeps_its_verdict_and_judges_its_sources():
    model = crowd(9, 1, known=np.array([0.0]))
    assert model.claim_scores_ == 0
    np.testing.assert_allclose(model.source_reliability_, [2 / 5] * 9 + [3 / 5])


@pytest.mark.parametrize(
    "setting",
    [
        {"denial_weight": -1},
        {"bias": "high"},
        {"bias": math.nan},
        {"prior_strength": 0},
        {"max_iter": 0},
        {"max_iter": 2.5},
    ],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(InputError, match=f"the setting {next(iter(setting))} "):
        Corroboration().set_params(**setting)
