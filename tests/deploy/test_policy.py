import doctest
import random
from itertools import product

import pytest

from truthsift.deploy import policy
from truthsift.deploy.policy import Limits, laggards, place, scale_rounds, scale_stage


def test_examples():
    result = doctest.testmod(policy)
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    ("seconds", "threads", "expected"),
    [
        ([1, 1.2, 0.9, 1.1], 4, []),
        ([1, 5, 1, 9, 1], 4, [3, 1]),
        ([0.001, 0.015, 0.001], 2, []),  # too short to be worth another task
        ([1, 9], 1, []),  # the halves would have nowhere else to run
        ([3, 1, 1, 1, 1, 1], 2, []),  # the other thread has more to do anyway
        ([1], 2, [0]),  # a thread is idle
        ([], 2, []),
    ],
)
def test_which_blocks_lag(seconds, threads, expected):
    assert list(laggards(seconds, threads)) == expected


@pytest.mark.parametrize("seed", range(5))
def test_splitting_ends_even_if_every_time_is_noise(seed):
    noise, blocks = random.Random(seed), 4
    for _ in range(300):
        blocks += len(laggards([noise.lognormvariate(0, 2) for _ in range(blocks)], threads=3))
    assert 4 < blocks <= 3 * policy.BLOCKS_PER_THREAD


@pytest.mark.parametrize(
    ("seconds", "wanted", "present", "time_left", "expected"),
    [
        (2.0, 2, 2, None, 3),  # slower than the target: times alpha
        (2.0, 3, 2, None, None),  # the last request is still in the queue
        (2.0, 8, 8, None, 10),
        (2.0, 10, 10, None, None),
        (0.9, 4, 4, None, None),
        (0.1, 6, 6, None, 4),
        (0.1, 2, 2, None, None),
        (0.9, 4, 4, 10.0, 6),  # a near deadline tightens the target
        (0.01, 4, 4, -5.0, 6),
    ],
)
def test_workers_for_rounds(seconds, wanted, present, time_left, expected):
    limits = Limits(minimum=2, maximum=10, growth=1.5, round_target=1.0)
    scale = scale_rounds(
        seconds, wanted=wanted, present=present, limits=limits, time_left=time_left
    )
    assert (scale and scale.workers) == expected


@pytest.mark.parametrize(
    ("batches", "each", "threads", "time_left", "expected"),
    [
        (300, 1.0, 1, None, 20),
        (300, 1.0, 4, None, 5),
        (3, 600.0, 1, None, 3),  # never more workers than batches
        (300, 1.0, 1, 800.0, 3),  # a far deadline needs fewer
        (300, 1.0, 1, -1.0, 50),
        (0, 1.0, 1, None, 1),
    ],
)
def test_workers_for_a_text_stage(batches, each, threads, time_left, expected):
    limits = Limits(minimum=1, maximum=50, threads=threads)
    assert scale_stage(batches, each, limits=limits, time_left=time_left).workers == expected


def test_blocks_stay_home_when_moving_gains_little():
    homes = ["a", "b", "b", "a"]
    assert place([1.0, 1.1, 0.9, 1.05], homes, {"a": 1, "b": 1}) == homes


@pytest.mark.parametrize("seed", range(20))
def test_placement_is_near_the_best_by_brute_force(seed):
    chance, workers = random.Random(seed), {"a": 1, "b": 1, "c": 1}
    seconds = [chance.uniform(0.1, 1) for _ in range(6)]
    homes = [chance.choice(["a", "b", "gone", None]) for _ in seconds]

    def length(chosen):
        return max(
            sum(s for s, at in zip(seconds, chosen, strict=True) if at == w) for w in workers
        )

    chosen = place(seconds, homes, workers)
    assert set(chosen) <= set(workers)
    # Graham's bound for longest-first, with the allowance for staying put.
    best = min(map(length, product(workers, repeat=6)))
    assert length(chosen) <= best * 4 / 3 / policy.WORTH_MOVING
