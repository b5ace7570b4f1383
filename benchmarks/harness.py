"""What the benchmarks share: timing whole processes and calls, and printing a table."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TRUTHSIFT = Path(sys.executable).with_name("truthsift")
QUICK = "--effort", "quick"
# A process inherits the peak memory of the one that starts it, so a small one stands between.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - started
print(f"\\n{seconds} {sum(usage[:2])} {usage.ru_maxrss * 1024 / 1e9}", file=sys.stderr)
sys.exit(bool(status))
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str


def process(*command, **options):
    """The time and the peak resident memory of one command."""
    launch = sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)
    done = subprocess.run(launch, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"failed: {command}\n{done.stderr}")
    return Cost(*map(float, done.stderr.splitlines()[-1].split()), done.stdout)


def with_empty_cache(*command):
    """The cost of a command that starts in an empty folder, and finds nothing in the cache."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"TRUTHSIFT_CACHE": f"{scratch}/cache"}
        return process(*command, env=environment, cwd=scratch)


def fresh_run(posts, *flags, repeats=1, prefix=()):
    """The best of some whole runs, each with an empty cache."""
    command = *prefix, TRUTHSIFT, "run", Path(posts).absolute(), "--quiet", *flags
    return min(with_empty_cache(*command) for _ in range(repeats))


def compile_kernels():
    """The first run after installing compiles, and is not to be timed.

    pip also writes the bytecode, which a checkout lacks under PYTHONDONTWRITEBYTECODE.
    """
    for marker in Path(__file__).parents[1].glob("*/py.typed"):
        compileall.compile_dir(marker.parent, quiet=1)
    fresh_run(Path(__file__).parents[1] / "examples/demo/event.toml", *QUICK)


def best_seconds(call, repeats=3):
    """The best wall time of a call, and its result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return min(times), result


def parser_of(description, parts):
    """A parser whose `--only` chooses among `parts`, and whose `--scale` shrinks the inputs."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--scale", type=float, default=1, help="0.1 takes a tenth of each size")
    return parser


def header(*cells):
    row(*cells)
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
