"""Distributed runs that need no pool: files, ports, dying workers, addresses and the dashboard."""

import os
import re
import signal
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

from truthsift.deploy import connect
from truthsift.deploy.errors import ClusterError
from truthsift.deploy.files import FilesUnseen, sighting

# One name for another folder in each process, like a path on a node's own disk.
PRIVATE = Path("/proc/self/fd")


@dataclass(frozen=True)
class Block:
    work: int


def copies_through(runner, folder):
    """Has a task copy a file, and says whether it went by the disk or by the feed."""
    files = runner.files(folder)
    (folder / "in").write_bytes(content := os.urandom(100_000))
    runner.map("toy", [folder], lambda at: files.write(at / "out", files.read(at / "in")))
    assert (folder / "out").read_bytes() == content
    with pytest.raises(FileNotFoundError):
        runner.map("toy", [folder / "missing"], files.read)
    return type(files).__name__


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as theirs:
        yield theirs.scheduler_address


def test_workers_that_see_the_files_use_them(cluster, address, tmp_path):
    with cluster(address, [tmp_path]) as runner:
        assert copies_through(runner, tmp_path) == "Files"


def test_otherwise_batches_go_through_the_client(cluster, address, tmp_path):
    with cluster(address, [tmp_path, PRIVATE]) as runner:
        assert copies_through(runner, tmp_path) == "Feed"
        assert f"does not see {PRIVATE}" in runner.said[-1]


def test_a_later_worker_that_does_not_see_them_switches_the_run(cluster, address, tmp_path):
    with cluster(address, [tmp_path]) as runner:
        runner._sightings, runner._sighted = [sighting(str(PRIVATE))], set()
        with pytest.raises(FilesUnseen):
            runner.map("toy", [1], abs)
        assert copies_through(runner, tmp_path) == "Feed"


def test_either_way_can_be_forced(cluster, address, tmp_path):
    with cluster(address, [tmp_path], shared_filesystem=False) as runner:
        assert copies_through(runner, tmp_path) == "Feed"
    with (
        pytest.raises(ClusterError, match="cannot use /proc"),
        cluster(address, [PRIVATE], shared_filesystem=True),
    ):
        pass


def test_a_module_that_workers_lack_is_an_error_not_a_hang(cluster, address, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def work(item): return item")
    monkeypatch.syspath_prepend(tmp_path)
    import only_here

    with cluster(address) as runner:
        with pytest.raises(ClusterError, match="No module named 'only_here'"):
            runner.call(only_here.work, 1)
        with pytest.raises(ClusterError, match="No module named 'only_here'"):
            runner.require("only_here")


def test_nobody_at_the_address(cluster):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with (
            pytest.raises(ClusterError, match="cannot use the cluster"),
            cluster(f"tcp://127.0.0.1:{ours.getsockname()[1]}", timeout=0.5),
        ):
            pass


def test_a_scheduler_that_goes_away(cluster):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as theirs:
        closing = threading.Timer(0.5, theirs.close)
        with pytest.raises(ClusterError), cluster(theirs.scheduler_address, timeout=2) as runner:
            closing.start()
            runner.map("toy", [0.1] * 600, time.sleep)
        closing.join()  # Dask cannot be closed twice at once.


def test_a_task_that_kills_every_worker_is_given_up(cluster, monkeypatch):
    monkeypatch.setitem(connect._CONFIG, "distributed.scheduler.allowed-failures", 1)
    with cluster("local", workers=1) as runner, pytest.raises(ClusterError, match="--memory"):
        list(runner.map("toy", [1], os._exit))


def test_ctrl_c_ends_a_local_cluster_quietly(busy_run, tmp_path):
    with busy_run(tmp_path, kind="local", workers=1) as run:
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate(timeout=60) == (b"", b"")
        assert run.returncode == 130


def test_a_local_cluster_listens_on_loopback_and_writes_its_report(cluster, tmp_path):
    page = tmp_path / "new folder" / "performance.html"
    with cluster("local", workers=1, host=None, performance_report=str(page)) as runner:
        list(runner.map("weighing", range(3), abs))
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert "weighing" in page.read_text()
    assert not re.search(r'<script[^>]* src="http', page.read_text())


@pytest.mark.browser
def test_the_dashboard_shows_stages_and_rounds(cluster, chromium, until):
    shown = """() => (window.Bokeh?.documents ?? []).flatMap(each => [...each._all_models.values()])
        .flatMap(model => Array.from(model.data?.name ?? []))"""
    with cluster("local", workers=1) as runner:
        page = chromium.new_page()
        page.goto(runner.said[0].removeprefix("Dashboard: "))
        held = runner.hold("rounds", [dask.delayed(Block)(1)])

        def names_after_more_work():
            list(runner.map("merge clusters", range(2), abs))
            held.step(lambda block, _: (block, 0), None)
            return set(page.evaluate(shown))

        until(lambda: {"merge clusters", "rounds 1", "rounds 2"} <= names_after_more_work())
