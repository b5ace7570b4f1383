"""Runs each stage's Dask graph. This base runs on the threaded scheduler, with no port.

Graphs go straight to the scheduler: `dask.compute` would import `distributed` to look for a client.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any
from uuid import uuid4

import dask.local
import dask.threaded
from dask.bag import Bag
from dask.delayed import Delayed
from dask.system import CPU_COUNT
from dask.task_spec import Task
from dask.typing import Key
from dask.utils import ensure_dict

from .blocks import Held, HeldBlocks, Step, costs
from .policy import slowest_first

Function = Callable[[Any], Any]
Progress = Callable[[str, int, int | None], None]


def unchanged(item: Any) -> Any:
    return item


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


def task_name(stage: str) -> str:
    """A name that no other task has, which the dashboard shortens to `stage`."""
    return f"{stage.replace('-', ' ')}-{uuid4().hex}"


def bag_of(stage: str, call: Callable[[], Any]) -> Bag:
    """The next partition of a stage's bag. A stream has no known end, so each is sent alone.

    What `call` holds is hidden from Dask, which would otherwise search and hash it.
    """
    name = task_name(stage)
    return Bag({(name, 0): Task((name, 0), _partition, call)}, name, npartitions=1)


def _partition(call: Callable[[], Any]) -> list[Any]:
    return [call()]


def merged_graph(tasks: Sequence[Delayed]) -> dict[Key, Any]:
    # Tasks often share one graph, such as the chunks of an array. It is read once.
    graphs = {id(task.dask): task.dask for task in tasks}.values()
    return {key: node for graph in graphs for key, node in ensure_dict(graph).items()}


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = perf_counter()
    return function(*arguments), perf_counter() - started


@dataclass(frozen=True)
class Steps:
    """What a stage does to each item."""

    load: Function
    work: Function
    store: Function

    def __call__(self, item: Any) -> Any:
        return self.store(self.work(self.load(item)))


class Runner:
    """`workers` is how many tasks can run at once; `decisions` is the controller's log.

    `on_progress(stage, done, total)` is called on the caller's thread; `total` may be None.
    """

    def __init__(self, workers: int | None = None, *, on_progress: Progress = no_progress) -> None:
        self.on_progress = on_progress
        self.control = True  # Whether the feedback controller acts.
        self.decisions: list[dict[str, Any]] = []
        self._threads = workers or CPU_COUNT
        self._executor = dask.threaded.ContextAwareThreadPoolExecutor(self._threads, "truthsift")
        self._started = perf_counter()

    @property
    def workers(self) -> int:
        return self._threads

    def close(self, *, wait: bool = True) -> None:
        self._executor.shutdown(wait=wait, cancel_futures=True)

    def compute(self, stage: str, tasks: Sequence[Delayed], /) -> list[Any]:
        """The results of `tasks`, in order. They may not touch files."""
        keys = [task.key for task in tasks]
        waiting = set(keys)

        def finished(key: Key, *_: Any) -> None:
            if key in waiting:
                waiting.remove(key)
                self.on_progress(stage, len(keys) - len(waiting), len(keys))

        self.on_progress(stage, 0, len(keys))
        callbacks = [(None, None, None, finished, None)]
        graph = merged_graph(tasks)
        return list(dask.threaded.get(graph, keys, pool=self._executor, callbacks=callbacks))

    def map(
        self,
        stage: str,
        items: Iterable[Any],
        work: Function,
        *,
        load: Function = unchanged,
        store: Function = unchanged,
        total: int | None = None,
    ) -> Iterator[Any]:
        """Yield `store(work(load(item)))` for each item, in order, through a Dask bag.

        Only `load` and `store` may touch files, by absolute paths: where workers cannot see ours,
        those two run here. An item may be run twice. `items` is drawn on the caller's thread, a
        little ahead of the workers, so it may stream more than fits in memory.
        """
        if total is None and isinstance(items, Sequence):
            total = len(items)
        self.on_progress(stage, 0, total)
        with closing(self._stream(stage, items, Steps(load, work, store), total)) as results:
            for done, result in enumerate(results, 1):
                self.on_progress(stage, done, total)
                yield result

    def hold(self, stage: str, blocks: Sequence[Delayed]) -> HeldBlocks:
        """Keep `blocks` on the workers for rounds of map-reduce.

        A block has `work`, a number, and `split()`, which gives two halves of like work, or a
        sequence of itself alone if it cannot be split.
        """
        keys = [block.key for block in blocks]
        made = dask.threaded.get(merged_graph(blocks), keys, pool=self._executor)
        return HeldBlocks(self, stage, [Held(block, block.work) for block in made])

    def record(self, stage: str, action: str, reason: str, **details: Any) -> None:
        """Log one decision of the controller."""
        seconds = round(perf_counter() - self._started, 3)
        self.decisions.append(
            {"seconds": seconds, "stage": stage, "action": action, **details, "reason": reason}
        )

    def run_round(
        self, stage: str, number: int, blocks: Sequence[Held], function: Step, shared: Any
    ) -> list[Any]:
        """Advance and time each of `blocks`, and return their partial results."""
        name = task_name(stage)
        order = slowest_first(costs(blocks))
        # Among independent tasks, the threaded scheduler starts with the greatest key.
        keys = {index: (name, f"{len(order) - rank:09}") for rank, index in enumerate(order)}
        graph = {
            key: Task(key, partial(timed, function, blocks[index].block, shared))
            for index, key in keys.items()
        }
        in_order = [keys[index] for index in range(len(blocks))]
        partials = []
        results = dask.threaded.get(graph, in_order, pool=self._executor)
        for held, ((block, result), seconds) in zip(blocks, results, strict=True):
            held.block = block
            held.timings.append(seconds)
            partials.append(result)
        return partials

    def split(self, stage: str, block: Any) -> Sequence[Any]:
        return block.split()

    def pace_rounds(self, stage: str, seconds: float) -> None:
        """Hear how long even rounds take. Threads have no global knob to turn."""

    def _stream(
        self, stage: str, items: Iterable[Any], steps: Steps, total: int | None
    ) -> Generator[Any, None, None]:
        def start(item: Any) -> Future[Any]:
            bag = bag_of(stage, partial(steps, item))
            return self._executor.submit(_only_element, bag)

        return self._in_order(items, start, Future.result)

    def _in_order(
        self,
        items: Iterable[Any],
        start: Callable[[Any], Future[Any]],
        finish: Callable[[Future[Any]], Any],
    ) -> Generator[Any, None, None]:
        """A sliding window: a thread that ends one item finds the next already waiting."""
        pending: deque[Future[Any]] = deque()
        stream, failure = iter(items), None
        try:
            while True:
                try:
                    pending.append(start(next(stream)))
                except StopIteration:
                    break
                except Exception as error:  # Earlier items first, so errors come in one order.
                    failure = error
                    break
                while pending and (pending[0].done() or len(pending) >= 2 * self.workers + 2):
                    yield finish(pending.popleft())
            while pending:
                yield finish(pending.popleft())
            if failure:
                raise failure
        except Exception:
            # The caller may now remove the folder that running tasks write to.
            wait([future for future in pending if not future.cancel()])
            raise
        finally:
            for future in pending:
                future.cancel()


def _only_element(bag: Bag) -> Any:
    # Dask's global callbacks are not safe to use from several threads at once.
    (element,) = dask.local.get_sync(bag.dask, (bag.name, 0), callbacks=())
    return element
