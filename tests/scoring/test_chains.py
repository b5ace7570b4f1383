import numpy as np
import pytest

from truthsift.scoring.claims.chains import chain_ends


def walk(pointer, start):
    seen = [start]
    while pointer[seen[-1]] >= 0:
        following = pointer[seen[-1]]
        if following in seen:
            return min(seen[seen.index(following) :])
        seen.append(following)
    return seen[-1]


@pytest.mark.parametrize("seed", range(40))
def test_equals_walking_each_chain(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(1, 70))
    pointer = rng.permutation(size) if seed % 4 == 0 else rng.integers(size, size=size)
    pointer[rng.random(size) < seed % 3 * 0.1] = -1
    assert chain_ends(pointer).tolist() == [walk(pointer, start) for start in range(size)]


def test_a_deep_chain_in_either_direction():
    size = 100_000
    assert (chain_ends(np.arange(size) - 1) == 0).all()
    assert (chain_ends(np.append(np.arange(1, size), -1)) == size - 1).all()


def test_a_long_loop_with_a_long_tail_ends_at_the_least_of_the_loop():
    pointer = np.append(np.arange(1, 100_000), 40_000)
    assert (chain_ends(pointer) == 40_000).all()


def test_nothing():
    assert len(chain_ends(np.empty(0, np.int32))) == 0
