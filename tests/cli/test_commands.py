import json
import os
import pty
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

POSTS = (
    "text,user,date\nThe dam has burst \x1b[2J\u202e and 3 people are dead,ann,2030-01-01 10:00\n"
)


def test_version_and_help_import_nothing_heavy(truthsift):
    assert truthsift("--version").stdout == f"truthsift {version('truthsift')}\n"
    done = truthsift("run", "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "truthsift run posts.jsonl.gz" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pyarrow", "dask", "numba", "pandas"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv: no such file"),
        (["untitled.csv"], "text"),
        (["empty.csv"], "empty.csv"),
        (["posts.csv", "--out", "posts.csv/out"], "is not a folder"),
        (["posts.csv", "--out", "."], "not a truthsift result"),
        (["posts.csv", "--method", "srdt"], "did you mean 'srtd'"),
        (["posts.csv", "--set", "similarty=0.2"], "did you mean `similarity`"),
        (["posts.csv", "--set", "parameters.tol=small"], "tol"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(arguments, message, truthsift, tmp_path):
    for name, content in {"posts": POSTS, "untitled": "a,b\n1,2\n", "empty": ""}.items():
        (tmp_path / f"{name}.csv").write_text(content)
    done = truthsift("run", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    (line,) = (line for line in done.stderr.splitlines() if not line.startswith("Compiling"))
    assert message in line
    assert not (tmp_path / "out").exists()


def test_one_failing_event_does_not_stop_the_rest_and_posts_stay_text(truthsift, tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    for name, posts in {"lost": "no.csv", "bad": "bad.csv", "dam": "posts.csv"}.items():
        (tmp_path / f"{name}.toml").write_text(f'inputs = ["{posts}"]')
    done = truthsift("run", "lost.toml", "bad.toml", "dam.toml", "--out", "all", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.count("truthsift:") == 2
    explained = truthsift("explain", "all/dam", "dam", "burst", cwd=tmp_path)
    for printed in (done.stdout, explained.stdout):
        assert "The dam has burst [2J and 3 people" in printed
    changes = truthsift("diff", "all/dam", "all/dam", "--json", cwd=tmp_path)
    assert json.loads(changes.stdout)["flipped"] == []


def test_a_terminal_gets_bars(truthsift, tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    drawn = []

    def read(terminal):
        drawn.append(os.read(terminal, 65536))
        return b" " * bool(drawn[-1])

    program = truthsift("--version").args[0]
    command = [
        "env",
        "TERM=xterm",
        program,
        "run",
        tmp_path / "posts.csv",
        "--out",
        tmp_path / "out",
    ]
    assert pty.spawn(command, read, lambda _: b"") == 0
    assert "━" in b"".join(drawn).decode()


def test_a_reader_that_leaves_does_not_stop_the_run(tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    reading, writing = os.pipe()
    os.close(reading)
    command = [Path(sys.executable).with_name("truthsift"), "run", "posts.csv"]
    done = subprocess.run(command, stdout=writing, stderr=writing, cwd=tmp_path, timeout=300)
    os.close(writing)
    assert done.returncode == 0
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "posts.csv", "--out", "flood"], "must end in .toml"),
        (["init", "flood.toml"], "not an event file"),
        (["inspect", "flood.toml"], "is an event file"),
    ],
)
def test_an_event_file_is_not_taken_for_posts(arguments, message, truthsift, tmp_path):
    done = truthsift(*arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
