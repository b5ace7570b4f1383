import doctest
import math
from collections import defaultdict

import numpy as np
import pytest
import sparse
from sklearn.base import clone

from truthsift.models import SRTD, build_tsc, srtd
from truthsift.models.tsc import source_blocks, with_names


def by_the_equations(source, claim, credibility, sources, claims, rounds):
    history = defaultdict(list)
    for i, j, score in zip(source, claim, credibility, strict=True):
        if score:
            history[i, j].append(score)
    R, D = [0.5] * sources, [0.5] * claims

    def CS(i, j):
        reports, K = history[i, j], len(history[i, j])
        total = sum(R[i] ** (K + 1 - k) * abs(reports[k - 1]) for k in range(1, K + 1))
        return math.copysign(total, reports[-1])

    for _ in range(rounds):
        for i in range(sources):
            F = {j: CS(i, j) for j in range(claims) if (i, j) in history}
            if weight := sum(map(abs, F.values())):
                R[i] = sum(abs(cs) * (D[j] if cs > 0 else 1 - D[j]) for j, cs in F.items()) / weight
        TC = [sum(CS(i, j) for i in range(sources) if (i, j) in history) for j in range(claims)]
        D = [1 / (1 + math.exp(-total)) for total in TC]
    return R, D


def random_reports(seed, size=400):
    rng = np.random.default_rng(seed)
    credibility = rng.uniform(-0.8, 1, size) * (rng.random(size) < 0.9)
    return rng.zipf(1.4, size) % 60, rng.integers(0, 24, size), credibility


def test_a_case_worked_on_paper():
    # Source 0 asserts, then retracts at half strength. Source 1 asserts it and a second claim.
    tsc = build_tsc(np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1]), np.array([1, -0.5, 0.8, 0.4]))
    # Round 1: R stays 0.5. TC = (-(0.25 + 0.25) + 0.4, 0.2).
    first = SRTD(max_iter=1).fit(tsc)
    assert first.claim_scores_ == pytest.approx([0.475020812521, 0.549833997312], abs=1e-9)
    # Round 2: R = (1 - D0, (2 D0 + D1) / 3). TC = (-(R0² + R0 / 2) + 0.8 R1, 0.4 R1).
    second = SRTD(max_iter=2).fit(tsc)
    r0, r1 = 0.524979187479, 0.499958540785
    assert second.source_reliability_ == pytest.approx([r0, r1], abs=1e-9)
    totals = np.array([-(r0**2 + r0 / 2) + 0.8 * r1, 0.4 * r1])
    assert second.claim_scores_ == pytest.approx(1 / (1 + np.exp(-totals)), abs=1e-9)
    assert second.predict().tolist() == [False, True]
    assert not second.convergence_.converged


@pytest.mark.parametrize("seed", range(5))
def test_equals_a_plain_reading_of_the_equations(seed):
    reports = random_reports(seed)
    R, D = by_the_equations(*reports, sources=62, claims=25, rounds=12)
    model = SRTD(max_iter=12, tol=0).fit(build_tsc(*reports, shape=(62, 25), blocks=3))
    assert model.source_reliability_ == pytest.approx(R, abs=1e-9)
    assert model.claim_scores_ == pytest.approx(D, abs=1e-9)


def test_blocks_do_not_change_a_bit():
    one, seven = (SRTD().fit(build_tsc(*random_reports(9), blocks=n)) for n in (1, 7))
    assert one.convergence_.converged
    assert one.claim_scores_.tolist() == seven.claim_scores_.tolist()
    assert one.source_reliability_.tolist() == seven.source_reliability_.tolist()


def test_a_block_splits_by_work_and_never_within_a_source():
    source = np.array([0] * 6 + [1, 2, 3, 4, 5, 5])
    (block,) = source_blocks(build_tsc(source, source * 0, np.ones(12)), np.arange(6) / 10)
    left, right = block.compute(scheduler="synchronous").split()
    assert (left.work, right.source.tolist()) == (6, [0, 1, 2, 3, 4, 4])
    assert right.prior.tolist() == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert len(left.split()) == 1


def test_one_busy_account_keeps_the_array_sparse():
    source = np.concatenate([np.zeros(100_000, int), np.arange(1, 200_001)])
    claim = np.concatenate([np.zeros(100_000, int), np.arange(200_000) % 5000])
    tsc = build_tsc(source, claim, np.ones(len(source)))
    assert tsc.shape == (200_001, 5000, 100_000)
    assert np.isfinite(SRTD().fit(tsc).claim_scores_).all()

    named = with_names(tsc, np.arange(200_001), np.arange(5000))
    by_pair = named.sum("report", skipna=False).compute(scheduler="threads").data
    assert isinstance(by_pair, sparse.COO)
    assert by_pair.nnz == 200_001
    by_claim = named.sum(["source", "report"], skipna=False).as_numpy()
    assert by_claim.values[:2].tolist() == [100_040, 40]


def test_it_is_an_estimator_and_its_example_runs():
    assert clone(SRTD(tol=0.1)).get_params()["tol"] == 0.1
    assert doctest.testmod(srtd) == (0, 4)
