"""A SIMULATION of 10 and 100 workers, from the measured tasks and bytes of a real run's graphs.

    python benchmarks/pool_simulation.py [--only 10 | 100] [--inputs FOLDER]

It runs 17 million simulated posts on one thread, laid out as for the pool, and replays every graph.
A task goes to the worker that would end it first, and pays to fetch what it lacks. Exchanges go
through a shared disk. One scheduler pays for every task, and the client's own time is added whole.
The inputs, the cache and the result are read and written at the speed of this machine's disk.
`--scale 0.1` is a rough preview: a tenth of the posts in as many slices, with each task's seconds
and bytes multiplied by 10. That overstates every task's fixed cost.
"""

import heapq
import os
import tempfile
import time
from collections import Counter, defaultdict
from functools import wraps
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from dask.local import SynchronousExecutor, get_async
from dask.sizeof import sizeof
from dask.task_spec import DataNode
from harness import header, parser_of, row
from scale import simulated

from truthsift.deploy.packing import pack
from truthsift.deploy.runner import Runner
from truthsift.deploy.spill import Stored
from truthsift.pipeline import flow
from truthsift.pipeline.cache import open_cache
from truthsift.pipeline.job import Job, event_of
from truthsift.pipeline.posts import order, slicing
from truthsift.pipeline.progress import Listener
from truthsift.pipeline.stages import Stages

# Assumed: each worker's bytes a second, the opening of a file, and Dask's own figure for a task.
LINKS = {"1 Gbit/s": 1e8, "10 Gbit/s": 1e9}
OPENING, SCHEDULING = 0.0005, 0.0005
POSTS, TARGETS = 17_000_000, {"10": "6x", "100": "15x"}


class Measured(NamedTuple):
    needs: set
    seconds: float
    size: int  # of what stays on its worker
    exchanged: int  # bytes that it writes to the shared disk or reads there
    opened: int  # files


def size_of(value):
    return sum(map(len, pack(value)))


class Recorder(Runner):
    """Runs on this thread, and measures each task."""

    def __init__(self, pool, scratch):
        super().__init__(1, scratch=scratch)
        self.pool, self.graphs, self.overhead, self.stage = pool, [], 0.0, None
        self.fetched = Counter()

    one_process = False  # The graphs are a cluster's.
    most_workers = property(lambda self: self.pool)

    def fetching(self, function, files):
        """Notes what `function` brings from the shared disk, in `files(*arguments)` files."""

        @wraps(function)
        def noted(*arguments, **settings):
            rows = function(*arguments, **settings)
            self.fetched.update(size=sizeof(rows), files=files(*arguments))
            return rows

        return noted

    def get(self, graph, keys, cache=None, **_):
        tasks, started, entered = {}, [], time.process_time()

        def before(*_):
            started.append(time.process_time())

        def after(key, result, _graph, state, _id):
            seconds, size = started.pop() - started.pop(), size_of(result)
            sent = size * (isinstance(result, list) and isinstance(result[0], flow.Pieces))
            exchanged = sent + self.fetched.pop("size", 0), self.fetched.pop("files", 0)
            tasks[key] = Measured(state["dependencies"][key], seconds, size - sent, *exchanged)

        def timed(function, *arguments):
            """Ends the clock before the scheduler stores the result."""
            future = SynchronousExecutor().submit(function, *arguments)
            before()
            return future

        # What the client shares must travel too.
        for key, node in graph.items():
            if isinstance(node, DataNode) and not isinstance(node.value, Stored):
                tasks[key] = Measured(set(), 0, size := size_of(node.value), size, 0)
        callbacks = [(None, None, before, after, None)]
        results = get_async(timed, 1, graph, keys, cache=cache, callbacks=callbacks, chunksize=1)
        self.graphs.append((self.stage, tasks))
        self.overhead += time.process_time() - entered
        return results

    def _run(self, stage, graphs):
        self.stage = stage
        return super()._run(stage, graphs)

    def run_round(self, *arguments):
        self.stage = "rounds"
        return super().run_round(*arguments)

    def run(self, job, cache):
        """The CPU seconds that the client spends outside the graphs."""
        regrouped = self.fetching(flow._regrouped, lambda _, *senders: len(senders))
        gathered = self.fetching(slicing.gather_batches, lambda batches, *_: len(batches))
        started = time.process_time()
        with (
            patch("dask.threaded.get", self.get),
            patch.object(flow.FiledPieces, "of", lambda pieces, *_: pieces),  # The replay pays.
            patch.object(flow, "_regrouped", regrouped),
            patch.object(slicing, "gather_batches", gathered),
        ):
            Stages(job, cache, Listener()).run(self)
        return time.process_time() - started - self.overhead


def record(event, pool):
    """Each stage's graphs, and the CPU seconds that the client spent outside them."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRUTHSIFT_CACHE"] = f"{scratch}/cache"
        job = Job.of(event_of([str(event)], {"effort": "quick"}), Path(scratch, "out"))
        with open_cache() as cache:
            recorder = Recorder(pool, cache.scratch)
            return recorder.graphs, recorder.run(job, cache)


def replay(tasks, workers, bandwidth, holders, sizes, scale):
    """The seconds that one graph takes. `holders` and `sizes` carry over from graph to graph."""
    waiting = {key: len(task.needs & tasks.keys()) for key, task in tasks.items()}
    users, free, scheduler, ended = defaultdict(list), [0.0] * workers, 0.0, {}
    for key, task in tasks.items():
        sizes[key] = task.size * scale
        for need in task.needs:
            users[need].append(key)
    position = {key: number for number, key in enumerate(tasks)}
    ready = [(0.0, position[key], key) for key, count in waiting.items() if not count]
    heapq.heapify(ready)
    while ready:
        earliest, _, key = heapq.heappop(ready)
        needs, seconds, _, exchanged, opened = tasks[key]
        scheduler = max(scheduler, earliest) + SCHEDULING
        seconds, near = (seconds + exchanged / bandwidth) * scale + opened * OPENING, Counter()
        wanted = sum(sizes.get(need, 0) for need in needs)
        for need in needs:
            near.update(dict.fromkeys(holders[need], sizes.get(need, 0)))
        ended[key], worker = min(
            (max(free[at], scheduler) + (wanted - near[at]) / bandwidth + seconds, at)
            for at in range(workers)
        )
        free[worker], holders[key] = ended[key], {worker}
        for need in needs:
            holders[need].add(worker)
        for user in users[key]:
            waiting[user] -= 1
            if not waiting[user]:
                inputs = max(ended.get(need, 0) for need in tasks[user].needs)
                heapq.heappush(ready, (inputs, position[user], user))
    return max(ended.values(), default=0.0)


def simulate_pool(posts, pool, scale):
    graphs, client = record(posts, pool)
    alone, together = Counter(), {link: Counter() for link in LINKS}
    for stage, tasks in graphs:
        alone[stage] += sum(task.seconds for task in tasks.values()) / scale
    for link, seconds in together.items():
        holders, sizes = defaultdict(set), {}
        for stage, tasks in graphs:
            seconds[stage] += replay(tasks, pool, LINKS[link], holders, sizes, 1 / scale)
    columns = alone, *together.values()
    for seconds in columns:
        seconds["the client"] = client
        seconds["whole run"] = seconds.total()
    header("SIMULATED seconds", "One thread", *(f"{pool} workers, {link}" for link in LINKS))
    for stage in alone:
        row(stage, *(f"{seconds[stage]:.1f}" for seconds in columns))
    gains = (f"{alone['whole run'] / seconds['whole run']:.1f}x" for seconds in columns)
    row(f"speed-up (target {TARGETS[str(pool)]})", *gains)
    print()


if __name__ == "__main__":
    parser = parser_of(__doc__, TARGETS)
    parser.add_argument("--inputs", type=Path, help="a folder in which scale.py keeps its posts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        record(Path(__file__).parents[1] / "examples/demo/event.toml", 1)  # Loads the kernels.
        posts = simulated(options.inputs or Path(folder), int(POSTS * options.scale), gzipped=True)
        order.SAMPLED = round(order.SAMPLED * options.scale)
        for pool in options.only:
            simulate_pool(posts, int(pool), options.scale)
