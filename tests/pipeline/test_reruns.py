import hashlib
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from truthsift.data.reading.files import find_files
from truthsift.data.reading.options import ReadOptions
from truthsift.deploy.runner import Runner
from truthsift.pipeline import diff, load, recall, run
from truthsift.pipeline.cache import Memo, open_cache
from truthsift.pipeline.claims import drafting
from truthsift.pipeline.posts import reading, slicing, texts
from truthsift.pipeline.timelines import reports
from truthsift.scoring.evidence import copies

COMMAND = [Path(sys.executable).with_name("truthsift"), "run"]


@pytest.fixture
def work(monkeypatch):
    """Counts the calls of the functions whose results the cache keeps."""
    calls = Counter()

    def count(module, name):
        function = getattr(module, name)

        def counted(*arguments):
            calls[name] += 1
            return function(*arguments)

        monkeypatch.setattr(module, name, counted)

    count(reading, "read")
    count(texts, "digest")
    count(drafting, "cluster_stream")
    count(slicing, "_in_order")
    count(reports, "_Candidates")
    count(reading, "_by_content")
    count(copies, "rarest_first")
    return calls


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
        ({"method": "srtd"}, 0, False),
        ({"pseudonymize": True}, 0, False),
        ({"similarity": 0.5}, 0, True),
        ({"track": "A bridge has collapsed"}, 0, False),
        ({"scoring": "paper"}, 0, True),
        ({"read": {"match": "the"}}, 1, True),
        ("add a file", 1, True),
        ("edit a file", 1, True),
        ("delete a table", 0, False),
        ("delete the cache", 1, True),
    ],
)
def test_a_rerun_does_only_what_changed_and_equals_a_fresh_run(
    change, reads, clusters, posts, records, tmp_path, cache, write_posts, assert_same, work
):
    run(posts, tmp_path / "out")
    if change == "add a file":
        write_posts(posts / "b.jsonl", records[1900:])
    elif change == "edit a file":
        write_posts(posts / "a.jsonl", records[1000:])
    elif isinstance(change, str):
        (tmp_path / "out/claims.parquet").unlink()
        shutil.rmtree(cache if change == "delete the cache" else cache / "users")
    settings = change if isinstance(change, dict) else {}
    work.clear()
    again = run(posts, tmp_path / "out", **settings)
    assert (work["read"], work["cluster_stream"]) == (reads, clusters)
    shutil.rmtree(cache)
    assert_same(again, run(posts, **settings))


def test_an_append_reads_one_file_and_redoes_only_the_last_slices(
    posts, records, write_posts, layout, work, cache, assert_same
):
    layout(300, 2)
    before = run(posts)
    slices = work["digest"]
    # Enough copies of the first posts on no claim to have founded one, had they come early.
    strays, last = before.posts[before.posts.claim_id.isna()][:25], records[2019]
    echoes = [
        last | {"id": f"{id}-{n}", "source": f"s{n}", "text": f"RT @a: {text}", "repost_of": id}
        for id, text in zip(strays.id, strays.text, strict=True)
        for n in range(21)
    ]
    write_posts(posts / "0.jsonl", records[2000:2020] + echoes)
    work.clear()
    after = run(posts)
    assert after.counts["posts"] == before.counts["posts"] + 20 + len(echoes)
    added = len(list((after.folder / "posts.parquet").iterdir())) - slices
    assert work["read"] == 1 and slices >= 5
    assert 1 <= work["digest"] <= added + 1 and work["cluster_stream"] <= added + 2
    assert work["_in_order"] == work["_Candidates"] == work["rarest_first"] == work["digest"]
    assert after.posts.claim_id[:1000].equals(before.posts.claim_id[:1000])
    shutil.rmtree(cache)
    assert_same(after, run(posts))


def test_only_the_rows_with_new_keys_are_worked_out(cache, monkeypatch):
    monkeypatch.setattr(recall, "_MOST_ROWS", 4)

    def worked_out(*keys, scope=0):
        keys, asked = np.array(keys, np.uint64), []

        def square(rows):
            asked.extend(keys[rows])
            return keys[rows] ** 2

        squares = recall.recalled(Memo(opened, "squares"), square, keys, np.array([scope]))
        assert squares.tolist() == (keys**2).tolist()
        return asked

    with open_cache() as opened:
        assert worked_out(1, 2, 3) == [1, 2, 3]
        assert worked_out() == worked_out(3, 1) == []
        assert worked_out(2, scope=1) == [2]
        assert worked_out(5, 1, 4) == [5, 4]
        assert worked_out(4, 1, 2) == [1]  # the oldest made way


def test_files_added_one_at_a_time_come_to_share_a_task(posts, records, write_posts, cache):
    with open_cache() as opened:
        for number, record in enumerate(records[2000:2040]):
            write_posts(posts / f"{number}.jsonl", [record])
            files = find_files([posts])
            reads = reading.read_files(files, ReadOptions(), opened, Runner(1))
            assert sum(batch.posts for read in reads for batch in read.batches) == 2001 + number
            assert len(reads) <= 16


def test_only_the_changed_stretches_of_a_large_file_are_read_again(
    posts, records, write_posts, cache, work, assert_same, monkeypatch
):
    monkeypatch.setattr(reading, "plan", partial(reading.plan, size=50_000))
    run(posts)
    assert work["read"] >= 6
    work.clear()
    run(posts)
    assert work["read"] == work["_by_content"] == 0
    edited = records[900] | {"text": records[900]["text"][::-1]}
    path = write_posts(posts / "a.jsonl", [*records[:900], edited, *records[901:2005]])
    work.clear()
    again = run(posts)
    assert 2 <= work["read"] <= 3
    assert again.record["inputs"][0]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    shutil.rmtree(cache)
    assert_same(again, run(posts))


@pytest.mark.parametrize("harm", ["cut", "delete", "zero", "empty"])
def test_a_damaged_cache_is_made_again(harm, posts, cache, assert_same):
    whole = run(posts)
    for entry in (cache / "stages").iterdir():
        content, middle = entry.read_bytes(), entry.stat().st_size // 2
        damaged = {
            "cut": content[:middle],
            "zero": content[:middle] + bytes(9) + content[middle + 9 :],
        }
        if entry.suffix != ".read":
            entry.unlink() if harm == "delete" else entry.write_bytes(damaged.get(harm, b""))
    assert_same(run(posts), whole)


@pytest.mark.parametrize("name", ["report.html", "posts.parquet/part-00000.parquet", "run.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 0)])
def test_a_damaged_result_is_written_again(name, harm, posts, tmp_path):
    path = run(posts, tmp_path / "out").folder / name
    (notes := tmp_path / "out/notes.txt").write_text("mine")
    harm(path)
    assert len(run(posts, tmp_path / "out").posts) == 2000
    assert path.stat().st_size > 1000 and notes.read_text() == "mine"


def test_a_failed_write_to_the_cache_names_it(posts, cache, truthsift, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = truthsift("run", posts, "--out", tmp_path / "out", preexec_fn=small_disk)
    assert f"the cache in {cache}" in done.stderr


def test_a_deleted_posts_words_stay_nowhere(tmp_path, cache, write_posts):
    def tweet(id, text, **more):
        time = f"Tue Jan 01 10:0{id}:00 +0000 2030"
        return {"id_str": id, "created_at": time, "text": text, "user": {"screen_name": id}} | more

    def holders():
        files = (path for path in cache.rglob("*") if path.is_file())
        return [path for path in files if b"Quorvale" in path.read_bytes()]

    secret = tweet("1", "The Quorvale dam has burst")
    repost = tweet("2", f"RT @1: {secret['text']}", retweeted_status=secret)
    by_hand = tweet("3", f"RT @1: {secret['text']}")
    rows = [secret, repost, by_hand, tweet("4", "The harbour is closed")]
    run(write_posts(tmp_path / "a.jsonl", rows[:1]))
    assert holders()
    write_posts(tmp_path / "a.jsonl", rows)
    write_posts(tmp_path / "b.jsonl", [{"delete": {"status": {"id_str": "1"}}}])
    result = run(str(tmp_path / "*.jsonl"))
    assert list(result.posts.id) == ["4"]
    assert not holders()
    assert len(run(tmp_path / "a.jsonl").posts) == 4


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


def test_kills_at_random_points_leave_a_whole_result(posts, tmp_path, cache, assert_same, work):
    out, rng, killed = tmp_path / "out", random.Random(0), 0
    wholes = {method: run(posts, method=method) for method in ("srtd", "corroboration")}
    run(posts, out)
    for stage in ("read", "rounds", "write", "write"):
        if stage == "read":
            shutil.rmtree(cache)
        other = next(iter(wholes.keys() - {load(out).record["settings"]["method"]}))
        command = [*COMMAND, posts, "--out", out, "--method", other]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            assert any(f"] {stage}" in line for line in process.stderr)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
            killed += process.wait() < 0
        assert_same(load(out), wholes[load(out).record["settings"]["method"]])
    assert killed >= 3
    work.clear()
    run(posts, out, method="vote")
    assert not work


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
    assert done.returncode == 3
    assert "free some space" in done.stderr
    assert load(tmp_path / "out").record == before


def test_two_runs_on_one_folder_leave_one_of_them(posts, tmp_path, assert_same):
    command = [*COMMAND, posts, "--out", tmp_path / "out", "--quiet", "--method"]
    processes = [subprocess.Popen([*command, method]) for method in ("srtd", "vote")]
    assert [process.wait() for process in processes] == [0, 0]
    result = load(tmp_path / "out")
    assert_same(result, run(posts, method=result.record["settings"]["method"]))
