import math

import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.models.corroboration import Circumstances, Corroboration
from truthsift.models.tsc import build_tsc


def within(value, limit):
    return value * limit / math.hypot(value, limit)


def sums_by_the_book(model, said, prior, truth, claim):
    """The claim's support, confirmation and denial."""
    outcome = [math.copysign(max(abs(p - 0.5) - 0.15, 0) / 0.35, p - 0.5) for p in truth]
    support = confirmation = denial = 0
    for source, credibility in ((s, x) for (s, c), x in said.items() if c == claim):
        record = [x * outcome[c] for (s, c), x in said.items() if s == source and c != claim]
        right = model.prior_strength * prior[source] + sum(x for x in record if x > 0)
        wrong = model.prior_strength * (1 - prior[source]) - sum(x for x in record if x < 0)
        prior_odds = min(prior[source] / (1 - prior[source]), 99)
        odds = min(right / wrong, 99, 2 * prior_odds)
        if credibility > 0:
            support += credibility * min(odds, 1)
            confirmation += credibility**2 * odds * max(1 - 1 / prior_odds, 0)
        else:
            denial -= credibility * odds
    return support, confirmation, denial


def by_the_book(model, reports, prior, given, rounds):
    said = {}
    for source, claim, credibility in zip(*reports, strict=True):
        before = said.get((source, claim), 0)
        if before * credibility <= 0 or abs(credibility) > abs(before):
            said[source, claim] = credibility
    truth = [0.5] * len(given.audience)
    for _ in range(rounds):
        sums = [sums_by_the_book(model, said, prior, truth, claim) for claim in range(len(truth))]
        for claim, (support, confirmation, denial) in enumerate(sums):
            replaced, asked = int(given.superseded[claim]), within(given.questions[claim], 10)
            doubt = (denial + min(asked, 2 * denial)) / (1 + given.audience[claim])
            support = 0 if replaced else support + given.sites[claim]
            confirmation *= not (replaced or given.rivalled[claim])
            score = -model.denial_weight * math.log(1 + doubt) - model.superseded_weight * replaced
            score -= model.question_weight * math.log(1 + asked / (1 + given.audience[claim]))
            for amount in (support, confirmation):
                score += model.support_weight * math.log(1 + within(amount, 60))
            backing = 3 * max(doubt - 0.55, 0) * min(max(denial - 1, 0), 1) + replaced
            backing = confirmation / model.enough_confirmation if score > 0 else backing
            truth[claim] = 1 / (1 + math.exp(-within(score, math.log(65 / 35) + backing)))
    return truth


@pytest.mark.parametrize(
    ("denying", "questions", "refuted"),
    [(0, 1000, False), (1, 1000, False), (3, 0, False), (3, 8, True)],
)
def test_questions_swell_a_denial_but_cannot_stand_in_for_one(denying, questions, refuted):
    said = np.repeat([1.0, -1.0], [6, denying])
    tsc = build_tsc(np.arange(len(said)), np.zeros(len(said), int), said)
    model = Corroboration().fit(tsc, circumstances=Circumstances(questions=questions))
    assert (model.claim_scores_[0] < 0.35) == refuted


@pytest.mark.parametrize("seed", range(4))
def test_equals_a_plain_reading_however_it_is_cut_into_blocks(seed):
    rng = np.random.default_rng(seed)
    reports = rng.integers(40, size=300), rng.integers(8, size=300), rng.uniform(-0.5, 1, 300)
    prior, flags = rng.uniform(0.05, 1, 40), rng.random((2, 8)) < 0.3
    given = Circumstances(rng.uniform(0, 100, 8), rng.uniform(0, 5, 8), *flags)
    given = given._replace(questions=rng.integers(30, size=8))
    one, seven = (
        Corroboration(max_iter=5, tol=0).fit(
            build_tsc(*reports, (40, 8), blocks), source_prior=prior, circumstances=given
        )
        for blocks in (1, 7)
    )
    expected = by_the_book(one, reports, prior, given, 5)
    np.testing.assert_allclose(one.claim_scores_, expected, rtol=0, atol=1e-9)
    assert np.array_equal(one.claim_scores_, seven.claim_scores_)


def crowd(asserting, denying, **options):
    signs = np.repeat([1.0, -1.0], [asserting, denying])
    tsc = build_tsc(np.arange(len(signs)), np.zeros(len(signs), int), signs)
    return Corroboration().fit(tsc, **options)


@pytest.mark.parametrize("sides", [(1, 0), (50_000, 0), (40, 20), (400, 200), (0, 1)])
def test_strangers_give_no_lean_unless_the_deniers_nearly_match_the_rest(sides):
    assert 0.35 < crowd(*sides).claim_scores_ < 0.65


def test_strays_that_grow_with_the_crowd_do_not_sink_a_claim():
    assert crowd(50_000, 1_000, source_prior=0.75).claim_scores_ > 0.8


def test_no_crowd_drowns_a_correction():
    assert crowd(20_000, 30_000, source_prior=0.75).claim_scores_ < 0.35


def test_repeating_one_anothers_rumours_earns_no_standing():
    source, claim = np.divmod(np.arange(30 * 200), 200)
    model = Corroboration().fit(build_tsc(source, claim, np.ones(len(source))))
    assert set(model.source_reliability_) == {0.5}
    assert model.claim_scores_.max() < 0.65


def test_a_source_that_was_wrong_elsewhere_confirms_less():
    tsc = build_tsc(np.array([0, 0, 1]), np.array([0, 1, 2]), np.ones(3))
    debunked = Circumstances(known=np.array([0, np.nan, np.nan]))
    model = Corroboration().fit(tsc, source_prior=0.75, circumstances=debunked)
    # Odds of 3 to 1 become 3 to 2, and two thirds of them come from being answerable.
    np.testing.assert_allclose(model.signals_.confirmation[1:], [1, 2])


def test_the_weight_of_many_certain_sources_does_not_overflow():
    assert crowd(4095, 0, source_prior=1.0).signals_.confirmation == pytest.approx(98 * 4095)


def test_a_checked_claim_keeps_its_verdict_and_judges_its_sources():
    model = crowd(9, 1, circumstances=Circumstances(known=0.0))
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
    with pytest.raises(InputError, match=f"{next(iter(setting))} (runs|takes)"):
        Corroboration().set_params(**setting)
