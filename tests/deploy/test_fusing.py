"""Fusing changes how many tasks there are, and no result."""

import random
from collections import Counter

import dask
import pytest
from dask.task_spec import Task, TaskRef

from truthsift.deploy.fusing import fused


def graph_of(needs, calls):
    def call(key, *inputs):
        calls[key] += 1
        return hash((key, inputs))

    return {key: Task(key, call, key, *map(TaskRef, keys)) for key, keys in needs.items()}


def test_a_partitions_chain_becomes_one_task_and_a_gathering_stays_apart():
    needs = {("sum", 0): [("b", 0), ("b", 1)], ("unwanted", 0): []}
    for at in (0, 1):
        needs |= {("a", at): [], ("b", at): [("a", at)]}
    assert fused(graph_of(needs, Counter()), [("sum", 0)]).keys() == {
        ("sum", 0),
        ("b", 0),
        ("b", 1),
    }


@pytest.mark.parametrize("seed", range(30))
def test_each_task_runs_once_and_gives_what_it_gave(seed):
    rng, needs = random.Random(seed), {}
    for layer in "abcdefgh":
        earlier = list(needs)
        for at in range(3):
            near = [key for key in earlier if key[1] == at or rng.random() < 0.2]
            needs[layer, at] = rng.sample(near, min(len(near), rng.randint(0, 2)))
    wanted, before, after = rng.sample(list(needs), 4), Counter(), Counter()
    expected = dask.get(graph_of(needs, before), wanted)
    assert dask.get(fused(graph_of(needs, after), wanted), wanted) == expected
    assert after.keys() <= before.keys() and set(after.values()) == {1}
