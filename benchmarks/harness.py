"""What the benchmarks share: timing whole processes and calls, and printing a table."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TRUTHSIFT = Path(sys.executable).with_name("truthsift")


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    gigabytes: float
    output: str


def process(*command, **options):
    """Wall time and peak resident memory of one command."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, output)


def fresh_run(posts, *flags, repeats=1, prefix=()):
    """The best of some whole runs, each with an empty cache."""

    def once():
        with tempfile.TemporaryDirectory() as scratch:
            environment = os.environ | {"TRUTHSIFT_CACHE": f"{scratch}/cache"}
            command = TRUTHSIFT, "run", posts, "--out", f"{scratch}/out", "--quiet", *flags
            return process(*prefix, *command, env=environment)

    return min(once() for _ in range(repeats))


def best_seconds(call, repeats=3):
    """The best wall time of a call, and its result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result


def header(*cells):
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
