import itertools
import json

import numpy as np
import pytest

from truthsift.models.dynamic.chain import Chains, beliefs, viterbi
from truthsift.models.dynamic.hmm import HMM, MISSING, baum_welch

CLOSE = {"rtol": 1e-9, "atol": 1e-12}


def model_of(expected):
    return HMM(*(np.array(expected[part]) for part in HMM._fields))


@pytest.mark.parametrize("name", ["ergodic", "left_to_right", "long"])
@pytest.mark.parametrize("updates", [0, 1, 10])
def test_against_hmmlearn(shared, name, updates):
    case = json.loads((shared / "oracle/hmm.expected.json").read_text())[name]
    symbols, expected = np.array(case["observations"]), case[str(updates)]
    model, _ = baum_welch(model_of(case["0"]), symbols, max_iter=updates, tol=0)
    for found, wanted in zip(model, model_of(expected), strict=True):
        np.testing.assert_allclose(found, wanted, **CLOSE)
    _, (likelihood,) = baum_welch(model, symbols, max_iter=1)
    assert likelihood == pytest.approx(expected["log_likelihood"], rel=1e-9)
    decoded = viterbi(model.chains(symbols))
    assert decoded.path[0].tolist() == expected["viterbi_path"]
    assert decoded.score[0] == pytest.approx(expected["viterbi_log_prob"], rel=1e-9)
    if "posteriors" in expected:
        belief, _ = beliefs(model.chains(symbols), hindsight=True)
        np.testing.assert_allclose(belief[0], expected["posteriors"], **CLOSE)


def test_the_likelihood_rises_with_observations_missing():
    rng = np.random.default_rng(0)
    model = HMM(*(rng.dirichlet(np.ones(3), size) for size in (None, 3, 3)))
    _, history = baum_welch(model, rng.integers(MISSING, 3, 200), max_iter=30, tol=0)
    assert (np.diff(history) > 0).all()


def test_silence_leaves_the_prior():
    model = HMM(np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.2, 0.8]]), np.eye(2))
    trained, history = baum_welch(model, np.full(50, MISSING), prior=model)
    np.testing.assert_allclose(trained.transition, model.transition)
    np.testing.assert_allclose(history, 0, atol=1e-12)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_linear_time_beliefs_equal_brute_force(seed, ordered):
    rng, steps, states = np.random.default_rng(seed), 5, 3
    start, (emission, entry) = rng.normal(size=states), rng.normal(size=(2, steps, states))
    known, moves = np.ones((1, steps, states), bool), np.empty((1, 0, 0))
    chains = Chains(
        np.array([steps]), start[None], emission[None], entry[None], moves, known, 0.0, ordered
    )

    def enumerated(length):
        belief, jumps = np.zeros((length, states)), np.zeros(length)
        for path in itertools.product(range(states), repeat=length):
            weight = np.exp(start[path[0]] + emission[range(length), path].sum())
            jumped = np.zeros(length)
            for t, (i, j) in enumerate(itertools.pairwise(path), 1):
                jump = np.exp(entry[t, j]) * (j >= i or not ordered)
                weight *= jump + (i == j)
                jumped[t] = jump / (jump + 1) if i == j else 1
            belief[range(length), path] += weight
            jumps += weight * jumped
        return belief / belief[0].sum(), jumps / belief[0].sum()

    for part in (0, 1):
        found = beliefs(chains, hindsight=True)[part][0]
        np.testing.assert_allclose(found, enumerated(steps)[part], **CLOSE)
        so_far = [enumerated(length)[part][-1] for length in range(1, steps + 1)]
        np.testing.assert_allclose(beliefs(chains, hindsight=False)[part][0], so_far, **CLOSE)
