"""Runs each stage's Dask graph. This base runs on the threaded scheduler, with no port.

Graphs go straight to the scheduler: `dask.compute` would import `distributed` to look for a client.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from time import perf_counter
from typing import Any, cast
from uuid import uuid4

import dask.threaded
from dask.bag import Bag
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.system import CPU_COUNT
from dask.task_spec import DataNode, Task, TaskRef
from dask.typing import Key
from dask.utils import ensure_dict

from .blocks import Held, HeldBlocks, Partials, RoundFunction, advance
from .files import Files
from .fusing import fused
from .spill import Results, Spill, Stored

Progress = Callable[[str, int, int | None], None]
Graph = Bag | Delayed
MEMORY_BUDGET = 3 * 2**29  # bytes of results that threads keep before they spill
_ADDED_AT_ONCE = 8


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


def task_name(stage: str) -> str:
    """A name that no other task has, which the dashboard shortens to `stage`."""
    return f"{stage.replace('-', ' ')}-{uuid4().hex}"


def share(value: Any) -> Delayed:
    """A value for any number of tasks. Dask sends it to each worker once, and cannot lose it."""
    name = task_name("shared")
    return Delayed(name, {name: DataNode(name, value)})


def call_later(stage: str, function: Callable[..., Any], *arguments: Any) -> Delayed:
    """A task named after `stage`. Unlike `dask.delayed`, it does not search its arguments."""
    name = task_name(stage)
    return Delayed(name, {name: Task(name, partial(function, *arguments))})


def later(stage: str, function: Callable[..., Any], *arguments: Delayed) -> Delayed:
    """A task named after `stage`, on the results of others."""
    name, inputs = task_name(stage), cast(Any, arguments)
    task = Task(name, function, *(TaskRef(argument.key) for argument in arguments))
    return Delayed(name, HighLevelGraph.from_collections(name, {name: task}, inputs))


def after_round(stage: str, outcomes: Sequence[Delayed], add: bool) -> list[Delayed]:
    """Each of the next blocks, and then the `Partials` of them all."""
    name, join = f"{stage} results", partial(Partials.joined, add)
    partials = [later(name, Partials.of, outcome) for outcome in outcomes]
    while len(partials) > _ADDED_AT_ONCE:
        starts = range(0, len(partials), _ADDED_AT_ONCE)
        partials = [later(name, join, *partials[at : at + _ADDED_AT_ONCE]) for at in starts]
    return [*(later(name, itemgetter(0), each) for each in outcomes), later(name, join, *partials)]


def keys_of(graphs: Sequence[Graph]) -> list[Key]:
    return [key for graph in graphs for key in cast(list[Key], graph.__dask_keys__())]


def tasks_of(graphs: Sequence[Graph]) -> dict[Key, Any]:
    """One graph for them all."""
    merged = {key: node for graph in graphs for key, node in ensure_dict(graph.dask).items()}
    for key, node in merged.items():
        if isinstance(getattr(node, "func", None), Stored):  # Or it would be stored again.
            merged[key] = DataNode(key, node.func)
    return fused(merged, dict.fromkeys(keys_of(graphs)))


def rebuilt(graphs: Sequence[Graph], nodes: Mapping[Key, Any]) -> list[Any]:
    """The same bags and delayed values, with `nodes` for their results and no history."""
    kept = []
    for graph in graphs:
        rebuild, arguments = graph.__dask_postpersist__()
        kept.append(rebuild({key: nodes[key] for key in keys_of([graph])}, *arguments))
    return kept


class Runner:
    """`workers` is how many tasks can run at once; `decisions` is the controller's log.

    `on_progress(stage, done, total)` is called on the caller's thread; `total` may be None.
    Results that do not fit in memory go to `scratch`, if it is given.
    """

    shared_filesystem = True  # Whether tasks can open the inputs and the cache.
    one_process = True

    def __init__(
        self,
        workers: int | None = None,
        *,
        on_progress: Progress = no_progress,
        scratch: Path | None = None,
    ) -> None:
        self.on_progress, self.scratch = on_progress, scratch
        self.control = True  # Whether the feedback controller acts.
        self.decisions: list[dict[str, Any]] = []
        self._threads = workers or CPU_COUNT
        self._executor = dask.threaded.ContextAwareThreadPoolExecutor(self._threads, "truthsift")
        self._spill = Spill(scratch, MEMORY_BUDGET)
        self._started = perf_counter()

    @property
    def workers(self) -> int:
        return self._threads

    @property
    def most_workers(self) -> int:
        """How many tasks could run at once, were the cluster as large as it may grow."""
        return self.workers

    def close(self, *, wait: bool = True) -> None:
        self._executor.shutdown(wait=wait, cancel_futures=True)

    def require(self, module: str) -> None:
        """Fail now if workers cannot import it: a task that they cannot unpickle kills them."""

    def files(self, folder: Path) -> Files:
        """The way for tasks to read and write in `folder`."""
        return Files()

    def compute(self, stage: str, tasks: Sequence[Delayed], /) -> list[Any]:
        """The results of `tasks`, in order."""
        return self.compute_here(stage, tasks)

    def compute_here(self, stage: str, tasks: Sequence[Delayed], /) -> list[Any]:
        """The same on this process's threads, for inputs that no worker can open."""
        results = self._run(stage, tasks)
        return [results[task.key] for task in tasks]

    def map(self, stage: str, items: Iterable[Any], work: Callable[[Any], Any]) -> list[Any]:
        """`work(item)` for each item, as a task that may be run twice."""
        return self.compute(stage, [call_later(stage, work, item) for item in items])

    def keep(self, stage: str, graphs: Sequence[Graph]) -> list[Any]:
        """The same bags and delayed values, computed and left where the work is done."""
        stored = self._run(stage, graphs).stored
        return rebuilt(graphs, {key: Task(key, stored[key]) for key in keys_of(graphs)})

    def hold(self, stage: str, blocks: Sequence[Delayed]) -> HeldBlocks:
        """Keep `blocks` on the workers for rounds of map-reduce.

        A block has `work`, a number, and `split()`, which gives two halves of like work, or a
        sequence of itself alone if it cannot be split.
        """
        made = enumerate(self.compute(stage, blocks))
        return HeldBlocks(self, stage, [Held(block, block.work, origin) for origin, block in made])

    def run_round(
        self, stage: str, blocks: Sequence[Held], function: RoundFunction, shared: Any, add: bool
    ) -> tuple[Sequence[Any], Partials]:
        """The next blocks, and what they gave."""
        outcomes = [call_later(stage, advance, function, held.block, shared) for held in blocks]
        tasks = after_round(stage, outcomes, add)
        *after, partials = dask.threaded.get(tasks_of(tasks), keys_of(tasks), pool=self._executor)
        return after, partials

    def split(self, stage: str, block: Any) -> Sequence[Any]:
        return block.split()

    def as_delayed(self, block: Any) -> Delayed:
        """A held block, for use in other graphs."""
        return share(block)

    def pace_rounds(self, stage: str, seconds: float) -> None:
        """Hear how long a round takes once no block lags. Threads have no global knob to turn."""

    def record(self, stage: str, action: str, reason: str, **details: Any) -> None:
        """Log one decision of the controller."""
        seconds = round(perf_counter() - self._started, 3)
        self.decisions.append(
            {"seconds": seconds, "stage": stage, "action": action, **details, "reason": reason}
        )

    def _run(self, stage: str, graphs: Sequence[Graph]) -> Results:
        def advanced(_key: Key, _result: Any, _graph: Any, state: dict[str, Any], _id: Any) -> None:
            total = sum(len(state[part]) for part in ("finished", "running", "ready", "waiting"))
            self.on_progress(stage, len(state["finished"]), total)

        def starting(_graph: Any, state: dict[str, Any]) -> None:
            if state["ready"]:
                self.on_progress(stage, 0, len(state["ready"]) + len(state["waiting"]))

        results = Results(self._spill)
        dask.threaded.get(
            tasks_of(graphs),
            keys_of(graphs),
            cache=results,
            pool=self._executor,
            callbacks=[(None, starting, None, advanced, None)],
        )
        return results
