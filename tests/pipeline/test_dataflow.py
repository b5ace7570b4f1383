"""An event of many slices gives one answer, however its work is shared out."""

import random
import subprocess

import pandas as pd
import pytest

from truthsift.data.reading.blocks import plan
from truthsift.data.simulation import simulate
from truthsift.pipeline import Listener, run
from truthsift.pipeline.flow import Flow

DEATHS = {"name": "deaths", "kind": "count", "about": ["dead", "killed"]}
LAYOUTS = pytest.mark.parametrize(("buckets", "shared_disk"), [(1, True), (3, False), (7, True)])
POOL = {"kind": "htcondor", "workers": 2, "host": "127.0.0.1", "disk": "100MB", "timeout": 120}
RUNNING = 2


@pytest.fixture
def files(records, write_posts, tmp_path):
    """Shuffled and repeated rows, some with no source or no time, in files that are read apart."""
    rng = random.Random(0)
    rows = [row | {rng.choice(["source", "time", *"abcdefghijkl"]): None} for row in records]
    rows = rng.sample(rows + rows[:200], len(rows) + 200)
    return [write_posts(tmp_path / f"{n}.jsonl", rows[n::5]) for n in range(5)]


@pytest.fixture
def settings(records):
    first, second = records[0], records[1500]
    return {
        "variable": [DEATHS],
        "track": [records[700]["text"]],
        "merge": [[first["id"], second["id"]]],
        "stance": [{"post": records[30]["id"], "stance": "deny"}],
        "split": [{"post": records[900]["id"], "words": records[900]["text"].split()[-2:]}],
        "move": [{"post": records[1200]["id"], "to": records[900]["id"]}],
        "trusted": [second["source"]],
    }


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("truthsift.pipeline.posts.reading._BATCH_POSTS", 100)


@pytest.mark.parametrize("method", ["corroboration", "srtd"])
def test_the_buckets_change_no_answer(method, files, settings, layout, assert_same):
    results = []
    for buckets in (1, 3, 7):
        layout(400, buckets)
        results.append(run(files, method=method, **settings))
    assert len(list((results[0].folder / "posts.parquet").iterdir())) >= 5
    assert len(list((results[2].folder / "tsc.parquet").iterdir())) == 7
    for result in results[1:]:
        assert_same(result, results[0])
        assert (result.folder / "sources.csv").read_bytes() == (
            results[0].folder / "sources.csv"
        ).read_bytes()


def test_files_in_order_give_what_shuffled_ones_do(
    records, write_posts, tmp_path, layout, assert_same, monkeypatch
):
    """Slices open the batches that are about in order, and are dealt the others."""
    layout(400)
    dealt, shuffled = [], random.Random(0).sample(records, len(records))
    deal = Flow.exchange
    monkeypatch.setattr(
        Flow, "exchange", lambda *a, **k: dealt.append("reach" in k) or deal(*a, **k)
    )
    results = []
    for name, rows in ("ordered", records), ("shuffled", shuffled):
        # Each is a part of its own, and the first few posts come late.
        parts = [rows[at : at + 500] for at in range(5, len(rows), 500)] + [rows[:5]]
        monkeypatch.setattr(
            "truthsift.pipeline.posts.reading.plan",
            lambda files, options: [part for file in files for part in plan([file], options)],
        )
        files = [write_posts(tmp_path / f"{name}{n}.jsonl", some) for n, some in enumerate(parts)]
        results.append(run(files))
        assert any(dealt) == (name == "shuffled")
    assert_same(*results)


def test_spilling_changes_no_answer(files, layout, assert_same, monkeypatch):
    layout(400, 3)
    in_memory = run(files)
    monkeypatch.setattr("truthsift.deploy.runner.MEMORY_BUDGET", 0)
    monkeypatch.setattr("truthsift.deploy.spill._NEVER_SPILLED", 1000)
    assert_same(run(files), in_memory)
    monkeypatch.setattr("truthsift.pipeline.flow._SLICES_IN_MEMORY", 0)
    assert_same(run(files), in_memory)


def test_links_copies_and_reports_cross_slices_as_if_there_were_one(records, layout):
    """Only the clustering may depend on the slices, so here the claims are given."""
    labelled = [
        row | ({} if row.get("reply_to") or row.get("repost_of") else {"claim": row["text"][:9]})
        for row in records
    ]
    posts = pd.DataFrame(labelled)
    whole = run(posts, method="srtd", scoring="paper")
    layout(150, 3)
    sliced = run(posts, method="srtd", scoring="paper")
    pd.testing.assert_frame_equal(sliced.posts, whole.posts)
    pd.testing.assert_frame_equal(sliced.sources, whole.sources)
    for name in ("reports", "spread", "links"):
        assert sliced.table(name) == whole.table(name)

    by_default = run(posts).posts
    layout(100_000)
    same = ["id", "claim_id", "copy", "independence", "uncertainty"]
    pd.testing.assert_frame_equal(by_default[same], run(posts).posts[same])


def test_shifting_the_clock_changes_no_claim_group_or_verdict(layout):
    layout(2000)
    posts = simulate(posts=8000, seed=1, collusion=0.05).posts.to_pandas()
    then, later = (run(posts.assign(time=posts.time + pd.Timedelta(s))) for s in ("0s", "187.5s"))
    assert then.sources.group.notna().any()
    pd.testing.assert_frame_equal(then.sources, later.sources)
    pd.testing.assert_frame_equal(*(r.claims.drop(columns="first_time") for r in (then, later)))


@pytest.fixture
def same_as_on_threads(assert_same, tmp_path, monkeypatch):
    """Each run has an empty cache, or the second would reuse the first one's stages."""

    def check(posts, cluster, listener=None, **settings):
        monkeypatch.setenv("TRUTHSIFT_CACHE", str(tmp_path / "cluster"))
        result = run(posts, cluster=cluster | {"dashboard_port": 0}, listener=listener, **settings)
        monkeypatch.setenv("TRUTHSIFT_CACHE", str(tmp_path / "threads"))
        assert_same(result, run(posts, **settings))

    return check


@LAYOUTS
def test_a_local_cluster_gives_what_threads_do(
    buckets, shared_disk, files, settings, layout, same_as_on_threads
):
    layout(800, buckets)
    cluster = {"kind": "local", "workers": 2, "shared_filesystem": shared_disk}
    same_as_on_threads(files, cluster, **settings)


@pytest.fixture
def saboteur(pool, until, tmp_path):
    class Saboteur(Listener):
        """Takes a worker at each stage's first sign of progress, when other tasks are under way."""

        def __init__(self):
            self.struck, self.said = [], []

        def say(self, message):
            self.said.append(message)

        def advance(self, stage, done, total):
            if stage not in self.struck and (done or total == 1):
                until(self.strike)
                self.struck.append(stage)

        def strike(self):
            """It fails if no job is running, or the one that it picks has just stopped."""
            tool = ("condor_rm", "condor_vacate_job")[len(self.struck) % 2]
            jobs = pool.jobs(tmp_path, RUNNING)
            return jobs and not subprocess.run([tool, jobs[0]], capture_output=True).returncode

    return Saboteur()


@pytest.mark.pool
@LAYOUTS
def test_a_pool_that_evicts_in_every_stage_gives_what_threads_do(
    buckets, shared_disk, files, settings, layout, same_as_on_threads, saboteur, pool, tmp_path
):
    layout(800, buckets)
    same_as_on_threads(files, POOL | {"shared_filesystem": shared_disk}, saboteur, **settings)
    stages = {"read", "order", "texts", "copies", "cluster", "stance", "reports", "rounds", "write"}
    assert stages <= set(saboteur.struck)
    assert any("left the queue" in line for line in saboteur.said)
    assert not pool.jobs(tmp_path)


@pytest.mark.pool
def test_close_reading_outlives_an_eviction(records, layout, same_as_on_threads, saboteur):
    strike = saboteur.advance
    saboteur.advance = lambda stage, *counts: stage == "close reading" and strike(stage, *counts)
    layout(100)
    posts = pd.DataFrame(records[:300])
    same_as_on_threads(posts, POOL | {"shared_filesystem": False}, saboteur, effort="normal")
    assert saboteur.struck == ["close reading"]
