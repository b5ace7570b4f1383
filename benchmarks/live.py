"""Following a live event: whether claims stay put, what an append costs, and a watch's memory.

python benchmarks/live.py moves POSTS... [--effort quick]
python benchmarks/live.py append [--size 5000000] [--growing] [--inputs FOLDER]
python benchmarks/live.py memory [--size 2000]

`append` needs about 2 GB of disk for each million posts.
"""

import argparse
import json
import os
import resource
import shutil
import tempfile
from itertools import islice
from pathlib import Path

import polars as pl
from harness import QUICK, TRUTHSIFT, compile_kernels, header, process, row
from scale import simulated

from truthsift.data.simulation import simulate
from truthsift.pipeline import Event, Listener, load, run
from truthsift.pipeline.live.watching import Watch

WINDOW = 100  # posts


def moves(options, scratch):
    """The share of the earlier posts that have another claim id after 3% more."""
    header("Event", "Posts", "Moved")
    for file in options.posts:
        times = pl.DataFrame(run(file, effort="quick").table("posts", ["time"]))["time"]
        for share in (0.3, 0.5, 0.7, 0.9):
            moments = (times.quantile(share * more, "lower") for more in (1, 1.03))
            results = (run(file, effort=options.effort, as_of=at) for at in moments)
            old, new = (pl.DataFrame(r.table("posts", ["id", "claim_id"])) for r in results)
            both = old.join(new, on="id")
            moved = both["claim_id"].ne_missing(both["claim_id_right"]).mean()
            row(file, f"{len(old):,}", f"{moved:.1%}")


def append(options, scratch):
    """1% more posts, in a file of their own or at the end of the first file."""

    def cost(cache, out):
        command = TRUTHSIFT, "run", feed, "--out", scratch / out, *QUICK, "--quiet"
        return process(*command, env=os.environ | {"TRUTHSIFT_CACHE": str(scratch / cache)})

    size, feed = options.size or 5_000_000, scratch / "feed"
    posts = simulated(options.inputs or scratch, size, gzipped=False) / "posts.jsonl"
    feed.mkdir()
    with posts.open("rb") as lines, (feed / "first.jsonl").open("wb") as file:
        file.writelines(islice(lines, size * 100 // 101))
        more = lines.read()
    compile_kernels()
    first = cost("cache", "out")
    with (feed / ("first.jsonl" if options.growing else "more.jsonl")).open("ab") as file:
        file.write(more)
    again = cost("cache", "out")
    shutil.rmtree(scratch / "cache")
    cost("cache", "fresh")

    results = load(scratch / "out"), load(scratch / "fresh")
    same = all(are_equal(results, table) for table in ("claims", "posts", "sources"))
    shares = f"{again.seconds / first.seconds:.0%}", f"{again.cpu_seconds / first.cpu_seconds:.0%}"
    header("1% more posts", "Seconds", "Of the first run", "Of its CPU time", "Equals a fresh run")
    row(
        "A growing file" if options.growing else "A new file", f"{again.seconds:.1f}", *shares, same
    )


def are_equal(results, table):
    return results[0].table(table) == results[1].table(table)


def memory(options, scratch):
    """Each refresh gains a post and loses one, so that any growth is the watch's own."""
    refreshes, file = options.size or 2000, scratch / "posts.jsonl"
    os.environ["TRUTHSIFT_CACHE"] = str(scratch / "cache")
    posts = simulate(posts=refreshes + WINDOW, seed=0).posts.to_pylist()
    lines = [json.dumps(post, default=str).ljust(999) + "\n" for post in posts]
    event = Event(inputs=(str(file),), effort="quick")
    header("Refreshes", "Resident MB", "Files in the cache")
    with Watch.opened(lambda: event, scratch / "out", Listener()) as watching:
        next(looks := watching.follow(0, False, None))
        for number in range(1, refreshes + 1):
            file.write_text("".join(lines[number : number + WINDOW]))
            next(looks)
            if number % max(refreshes // 10, 1) == 0:
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                cached = len(list((scratch / "cache/stages").iterdir()))
                row(f"{number:,}", f"{pages * resource.getpagesize() / 1e6:.0f}", cached)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (moves, append, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("posts", nargs="*")
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--size", type=int, help="Posts, or refreshes.")
    parser.add_argument("--growing", action="store_true", help="Append to the file itself.")
    parser.add_argument("--inputs", type=Path, help="A folder in which scale.py keeps its posts.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tables[options.table](options, Path(folder))
