"""What every runner promises, wherever its work is done."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial

import dask
import dask.array
import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.deploy.runner import Runner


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
    results = runner.map(
        "toy", iter(range(30)), lambda n: (n, [n], {n: ()}), load=lambda n: n + 1, store=list
    )
    assert list(results) == [[n, [n], {n: ()}] for n in range(1, 31)]


def test_items_that_look_like_tasks_stay_data(runner):
    items = [(len, "abc"), [(abs, -1)], None]
    assert list(runner.map("toy", items, lambda item: item)) == items


def test_nothing_to_do(runner):
    assert list(runner.map("toy", [], abs)) == []
    assert runner.compute("toy", []) == []
    assert runner.hold("toy", []).step(add, 1) == []


def test_an_endless_stream_is_drawn_only_a_little_ahead(runner):
    drawn = []

    def items():
        while True:
            drawn.append(1)
            yield len(drawn)

    for number in runner.map("toy", items(), abs):
        assert len(drawn) - number <= 6
        if number == 25:
            break


def test_a_tasks_error_arrives_unchanged_after_the_results_before_it(runner):
    def work(number):
        if number >= 3:
            raise InputError(f"posts.csv, line {number}")
        return number

    seen = []
    with pytest.raises(InputError, match=r"^posts\.csv, line 3$"):
        seen.extend(runner.map("toy", range(9), work))
    assert seen == [0, 1, 2]


def test_the_streams_error_arrives_unchanged_after_the_results_before_it(runner):
    failure = EOFError("cut off")

    def items():
        yield from range(3)
        raise failure

    seen = []
    with pytest.raises(EOFError) as raised:
        seen.extend(runner.map("toy", items(), abs))
    assert (raised.value, seen) == (failure, [0, 1, 2])


def test_large_work_reaches_each_worker_once(runner):
    def mark(table, calls, number):
        calls.append(number)
        return os.getpid(), len(calls), table[number]

    results = list(runner.map("toy", range(20), partial(mark, np.arange(100_000), [])))
    assert [value for *_, value in results] == list(range(20))
    # Only a fresh copy of the function finds its list empty.
    assert sum(calls == 1 for _, calls, _ in results) <= len({pid for pid, *_ in results})


def test_compute_follows_dependencies_and_reports_progress(runner, monkeypatch):
    progress = []
    monkeypatch.setattr(runner, "on_progress", lambda *event: progress.append(event))
    common = dask.delayed(sum)([1, 2])
    chunk = dask.array.arange(4, chunks=2).to_delayed()[1]
    assert runner.compute("toy", [common + 1, common * 5, chunk.sum()]) == [4, 15, 5]
    assert progress == [("toy", done, 3) for done in range(4)]


def test_blocks_carry_over_from_round_to_round(runner):
    held = runner.hold("toy", [dask.delayed(Block)(values) for values in [(1,), (2, 3), (4,)]])
    assert held.step(add, 10) == [11, 25, 14]
    assert held.step(add, 100) == [111, 225, 114]


def test_a_slow_item_does_not_idle_the_other_thread():
    later = threading.Event()

    def work(number):
        if number == 4:
            later.set()
        return later.wait(30) if number == 0 else True

    assert all(Runner(2).map("toy", range(10), work))


def test_threads_start_the_heaviest_block_first():
    order = []
    held = Runner(1).hold("toy", [dask.delayed(Block)((0,) * size) for size in (2, 9, 1, 5)])
    held.step(lambda block, _: (block, order.append(block.work)), None)
    assert order == [9, 5, 2, 1]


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
