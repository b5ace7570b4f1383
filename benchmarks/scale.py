"""How a run scales: with cores, with posts, and in what is left to the client.

    python benchmarks/scale.py [--only PART...] [--inputs FOLDER [--prepare]]

All posts are simulated, and runs are `--effort quick` with an empty cache. `--inputs` keeps the
posts for the next call, and `--prepare` only writes them. The part `largest` needs 55 GB of disk.
pool_simulation.py gives the figures for 10 and 100 workers.
"""

import gzip
import sys
import tempfile
from pathlib import Path

from harness import QUICK, compile_kernels, fresh_run, header, parser_of, row, with_empty_cache

from truthsift.data.simulation import simulate
from truthsift.data.simulation.files import json_lines

# The client's process also holds the scheduler, and its imports count.
ON_A_CLUSTER = """
import sys
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from truthsift.pipeline import run
run(sys.argv[1], effort="quick", cluster={"kind": "local", "workers": 2})
own, workers = (sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
print(own, own + workers, getrusage(RUSAGE_SELF).ru_maxrss * 1024 / 1e9)
"""


def simulated(inputs, size, gzipped):
    """A folder with one plain file, or with a gzipped file for each 100,000 posts."""
    folder = inputs / f"{size}-{'gzipped' if gzipped else 'plain'}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=inputs))
        for number, (posts, _) in enumerate(simulate(posts=size).chunks()):
            if gzipped:
                (draft / f"{number:04}.jsonl.gz").write_bytes(gzip.compress(json_lines(posts), 1))
            else:
                with (draft / "posts.jsonl").open("ab") as file:
                    file.write(json_lines(posts))
        draft.rename(folder)
    return folder


def cores(posts):
    one, two = (
        fresh_run(posts, *QUICK, prefix=("taskset", "--cpu-list", cpus)).seconds
        for cpus in ("0", "0,1")
    )
    yield "Two cores against one", f"{one / two:.2f}x ({one:.1f} and {two:.1f} s)", "1.8x"


def client(posts):
    done = with_empty_cache(sys.executable, "-c", ON_A_CLUSTER, posts)
    own, whole, gigabytes = map(float, done.output.split())
    share = f"{own / whole:.1%} ({own:.1f} of {whole:.1f} s)"
    yield "The client's share of CPU on a local cluster", share, "5%"
    yield "The client's memory", f"{gigabytes:.2f} GB", "1 GB"


def largest(posts):
    cost = fresh_run(posts, *QUICK)
    yield "Peak memory on threads", f"{cost.gigabytes:.2f} GB (in {cost.seconds:.0f} s)", "6 GB"


# What is measured, on how many posts, and whether they are gzipped.
PARTS = {
    "cores": (cores, 5e6, False),
    "client": (client, 5e6, False),
    "client-gzipped": (client, 5e6, True),
    "client-large": (client, 17e6, True),
    "largest": (largest, 50e6, True),
}


def main(options, inputs):
    inputs.mkdir(parents=True, exist_ok=True)
    compile_kernels()
    header("Figure", "Simulated posts", "Measured", "Target")
    for measure, size, gzipped in map(PARTS.get, options.only):
        posts = simulated(inputs, size := int(size * options.scale), gzipped)
        for figure, measured, target in () if options.prepare else measure(posts):
            row(figure, f"{size:,}{', gzipped' * gzipped}", measured, target)


if __name__ == "__main__":
    parser = parser_of(__doc__, PARTS)
    parser.add_argument("--inputs", type=Path)
    parser.add_argument("--prepare", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        options = parser.parse_args()
        main(options, (options.inputs or Path(scratch)).absolute())
