"""A first event file for some posts, with the variables that they suggest."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import tomli_w

from ..data.errors import InputError
from ..data.reading.options import ReadOptions
from .api import run_jobs
from .event import FORMAT_VERSION
from .job import Job, event_of, is_event_file
from .progress import Listener

_OPTIONAL = """
# Outlets and agencies whose reports steady the timelines: files of posts, or accounts.
# complementary = ["news.csv"]
# complementary_sources = ["an_agency"]

# What you know. Posts are named by their id, which `truthsift explain` and the report show.
# track = ["The bridge has collapsed"]
# checked = [{ post = "1001", verdict = "false" }]
# stance = [{ post = "1002", stance = "deny" }]
# merge = [["1001", "1003"]]
# trusted = ["a_fire_service"]
# ignored = ["a_parody_account"]

# Carry the sources' reliability from one event to the next.
# ledger = "../sources.ledger"
"""


def write_starter(inputs: Sequence[str], path: Path, read: ReadOptions, listener: Listener) -> None:
    """Write the event file `path`. The next run reuses the reading that this needs."""
    if path.exists():
        raise InputError(f"{path} already exists; name another file with --out")
    if not is_event_file(path.name):
        raise InputError(f"{path}: an event file's name must end in .toml")
    if any(map(is_event_file, inputs)):
        raise InputError("give `init` files of posts, not an event file")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    if "-" in inputs:
        raise InputError("an event file cannot name standard input; save the posts to a file")
    proposed = _proposed(inputs, read, listener)
    names = [
        name if "://" in name else Path(os.path.relpath(name, path.parent)).as_posix()
        for name in inputs
    ]
    settings = {"format_version": FORMAT_VERSION, "inputs": names, "out": "out", "interval": "1h"}
    usual = msgspec.to_builtins(ReadOptions())
    reading = {
        key: value for key, value in msgspec.to_builtins(read).items() if value != usual[key]
    }
    parts = [
        "# Run it with `truthsift run`. Paths are relative to this file.",
        tomli_w.dumps(settings) + _OPTIONAL,
        tomli_w.dumps({"read": reading}) if reading else "",
        "# Facts to follow hour by hour, each with a value in these posts. Keep those that matter.",
        proposed
        or '# [[variable]]\n# name = "deaths"\n# kind = "count"\n# about = ["dead", "killed"]',
    ]
    with path.open("x", encoding="utf-8") as file:
        file.write("\n".join(filter(None, parts)).rstrip() + "\n")


def _proposed(inputs: Sequence[str], read: ReadOptions, listener: Listener) -> str:
    event = event_of(inputs, {"read": read, "effort": "quick"})
    with TemporaryDirectory() as folder:
        (result,) = run_jobs([replace(Job.of(event, Path(folder)), only_proposes=True)], listener)
    if isinstance(result, Exception):
        raise result
    return result.record["proposed_variables"]
