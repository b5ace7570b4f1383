import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from truthsift.pipeline import Listener, diff, load, run

COMMAND = [Path(sys.executable).with_name("truthsift"), "run"]


class Watch(Listener):
    def __init__(self):
        self.tasks = {}

    def advance(self, stage, done, total):
        if done:
            self.tasks[stage] = done


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUTHSIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def posts(tmp_path, records, write_posts, cache):
    (tmp_path / "posts").mkdir()
    write_posts(tmp_path / "posts/a.jsonl", records[:2000])
    return tmp_path / "posts"


def test_an_unchanged_rerun_imports_nothing_heavy(posts, tmp_path, truthsift):
    created = run(posts, tmp_path / "out").record
    done = truthsift(
        "run", posts, "--out", tmp_path / "out", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pyarrow", "dask", "numba"}
    assert "Most discussed" in done.stdout
    assert load(tmp_path / "out").record == created


@pytest.mark.parametrize(
    ("change", "reads", "clusters"),
    [
        ({"method": "srtd"}, None, False),
        ({"pseudonymize": True}, None, False),
        ({"similarity": 0.5}, None, True),
        ({"track": "A bridge has collapsed"}, None, True),
        ({"scoring": "paper"}, 1, True),
        ({"read": {"match": "the"}}, 1, True),
        ("add a file", 1, True),
        ("edit a file", 1, True),
        ("delete a table", None, False),
        ("delete the cache", 1, True),
    ],
)
def test_a_rerun_does_only_what_changed_and_equals_a_fresh_run(
    change, reads, clusters, posts, records, tmp_path, cache, write_posts, assert_same
):
    run(posts, tmp_path / "out")
    if change == "add a file":
        write_posts(posts / "b.jsonl", records[1900:])
    elif change == "edit a file":
        write_posts(posts / "a.jsonl", records[1000:])
    elif isinstance(change, str):
        (tmp_path / "out/claims.parquet").unlink()
        shutil.rmtree(cache if change == "delete the cache" else cache / "users")
    settings, watch = change if isinstance(change, dict) else {}, Watch()
    again = run(posts, tmp_path / "out", listener=watch, **settings)
    assert (watch.tasks.get("read"), "cluster" in watch.tasks) == (reads, clusters)
    shutil.rmtree(cache)
    assert_same(again, run(posts, **settings))


def test_only_an_added_file_is_read(posts, records, write_posts, monkeypatch):
    from truthsift.pipeline.posts import reading

    run(posts)
    write_posts(posts / "0.jsonl", records[2000:])
    opened, split = [], reading.split
    monkeypatch.setattr(
        reading, "split", lambda file, *rest: opened.append(file) or split(file, *rest)
    )
    assert run(posts).counts["posts"] == len(records)
    assert [Path(file.name).name for file in opened] == ["0.jsonl"]


def test_the_cache_is_private_and_bounded(posts, cache, monkeypatch):
    def size():
        return sum(path.stat().st_size for path in cache.rglob("*") if path.is_file())

    run(posts)
    limit = size()
    monkeypatch.setenv("TRUTHSIFT_CACHE_GB", str(limit / 1e9))
    run(posts, scoring="paper")
    assert 0 < size() <= limit
    assert (cache / "stages").stat().st_mode & 0o077 == 0


def test_as_of_equals_a_run_on_the_posts_until_then(posts, records, write_posts, assert_same):
    then, early = records[1999]["time"], run(posts)
    write_posts(posts / "b.jsonl", [record for record in records if record["time"] > then])
    replay, later = run(posts, as_of=then), run(posts)
    assert_same(replay, early)
    assert replay.counts["posts"] + replay.counts["skipped"] == later.counts["posts"]
    assert early.claims.claim_id.isin(later.claims.claim_id).mean() > 0.8
    assert not any(diff(early, replay).values())


def test_kills_at_random_points_leave_a_whole_result(posts, tmp_path, cache, assert_same):
    out, rng = tmp_path / "out", random.Random(0)
    wholes = {method: run(posts, method=method) for method in ("srtd", "corroboration")}
    run(posts, out)
    for stage in ("read", "cluster", "rounds", "write", "write", "write"):
        if stage == "read":
            shutil.rmtree(cache)
        other = next(iter(wholes.keys() - {load(out).record["settings"]["method"]}))
        command = [*COMMAND, posts, "--out", out, "--method", other]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            any(f"] {stage}" in line for line in process.stderr)
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
        assert_same(load(out), wholes[load(out).record["settings"]["method"]])
    watch = Watch()
    run(posts, out, method="vote", listener=watch)
    assert set(watch.tasks) == {"write"}


def test_a_full_disk_leaves_the_last_result(posts, tmp_path, truthsift):
    before = run(posts, tmp_path / "out").record

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = truthsift(
        "run",
        posts,
        "--out",
        tmp_path / "out",
        "--set",
        "parameters.tol=0.1",
        preexec_fn=small_disk,
    )
    assert done.returncode == 2
    assert "free some space" in done.stderr
    assert load(tmp_path / "out").record == before


def test_two_runs_on_one_folder_leave_one_of_them(posts, tmp_path, assert_same):
    command = [*COMMAND, posts, "--out", tmp_path / "out", "--quiet", "--method"]
    processes = [subprocess.Popen([*command, method]) for method in ("srtd", "vote")]
    assert [process.wait() for process in processes] == [0, 0]
    result = load(tmp_path / "out")
    assert_same(result, run(posts, method=result.record["settings"]["method"]))
