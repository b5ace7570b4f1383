"""What every runner promises, wherever its work is done."""

import gc
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import dask
import dask.array
import dask.bag
import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.deploy.runner import Runner
from truthsift.deploy.spill import Spill


@pytest.fixture(
    scope="module", params=["threads", "local", pytest.param("htcondor", marks=pytest.mark.pool)]
)
def runner(request, cluster):
    if request.param == "htcondor":
        request.getfixturevalue("pool")
    with cluster(request.param, workers=2) as opened:
        yield opened


@dataclass(frozen=True)
class Block:
    values: tuple

    @property
    def work(self):
        return len(self.values)


def add(block, amount):
    moved = Block(tuple(value + amount for value in block.values))
    return moved, sum(moved.values)


def test_map_keeps_order_and_types(runner):
    results = runner.map("toy", iter(range(30)), lambda n: (n, [n], {n: ()}))
    assert results == [(n, [n], {n: ()}) for n in range(30)]


def test_items_that_look_like_tasks_stay_data(runner):
    items = [(len, "abc"), [(abs, -1)], None]
    assert list(runner.map("toy", items, lambda item: item)) == items


def test_nothing_to_do(runner):
    assert list(runner.map("toy", [], abs)) == []
    assert runner.compute("toy", []) == []
    assert runner.hold("toy", []).step(add, 1) == []


def test_a_tasks_error_arrives_unchanged(runner):
    def work(number):
        if number == 3:
            raise InputError(f"posts.csv, line {number}")
        return number

    with pytest.raises(InputError, match=r"^posts\.csv, line 3$"):
        runner.map("toy", range(9), work)


def test_a_kept_bag_is_not_computed_again(runner):
    (drawn,) = runner.keep("toy", [dask.bag.range(4, 4).map(lambda _: os.urandom(8))])
    first, second = (runner.compute("toy", drawn.map(bytes.hex).to_delayed()) for _ in range(2))
    assert first == second and len({value for (value,) in first}) == 4


def test_compute_follows_dependencies_and_reports_progress(runner, monkeypatch):
    progress = []
    monkeypatch.setattr(runner, "on_progress", lambda *event: progress.append(event))
    common = dask.delayed(sum)([1, 2])
    chunk = dask.array.arange(4, chunks=2).to_delayed()[1]
    assert runner.compute("toy", [common + 1, common * 5, chunk.sum()]) == [4, 15, 5]
    assert progress[0][:2] == ("toy", 0) and progress[-1][1] == progress[-1][2] >= 3


def test_blocks_carry_over_from_round_to_round(runner):
    held = runner.hold("toy", [dask.delayed(Block)(values) for values in [(1,), (2, 3), (4,)]])
    assert held.step(add, 10) == [11, 25, 14]
    assert held.step(add, 100) == [111, 225, 114]


def test_many_blocks_results_are_added_up_or_listed_in_order(runner):
    held = runner.hold("toy", [dask.delayed(Block)((value,)) for value in range(20)])
    assert held.total(add, 1) == sum(range(1, 21))
    assert held.step(add, 1) == list(range(2, 22))


def test_threads_spill_what_does_not_fit_and_clear_it_away(tmp_path, monkeypatch):
    monkeypatch.setattr("truthsift.deploy.runner.MEMORY_BUDGET", 2_000_000)
    runner = Runner(2, scratch=tmp_path)
    (arrays,) = runner.keep("toy", [dask.bag.range(8, 8).map(partial(np.full, 100_000))])
    assert len(list(tmp_path.iterdir())) == 6
    sums = runner.compute("toy", arrays.map(np.sum).to_delayed())
    assert sums == [[100_000 * number] for number in range(8)]
    del arrays
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_result_that_is_soon_dropped_pushes_out_only_the_oldest(tmp_path):
    spill = Spill(tmp_path, 2_000_000)
    oldest, older = (spill.store(np.full(100_000, number)) for number in range(2))
    for number in range(5):
        assert not spill.store(np.full(100_000, number)).path
    assert oldest.path and not older.path and oldest().sum() == 0


def test_threads_need_no_distributed():
    script = """
import sys, dask
from truthsift.deploy.clusters import open_runner
from truthsift.deploy.settings import ClusterSettings
with open_runner(ClusterSettings(), log_directory=None, visible_paths=[], say=print) as runner:
    print(list(runner.map("toy", [-1], abs)), runner.compute("toy", [dask.delayed(abs)(-2)]))
print("distributed" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1] [2]\nFalse\n"
