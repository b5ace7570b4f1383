"""Runs each stage's Dask graph. This base runs on the threaded scheduler, with no port."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import dask
import dask.bag
from dask.delayed import Delayed


def _same(item: Any) -> Any:
    return item


class Runner:
    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or len(os.sched_getaffinity(0))
        self.decisions: list[dict[str, Any]] = []

    def compute(self, stage: str, tasks: Sequence[Delayed]) -> list[Any]:
        """The results of `tasks`, in order."""
        return list(dask.compute(*tasks, scheduler="threads", num_workers=self.workers))

    def map(
        self,
        stage: str,
        items: Iterable[Any],
        work: Callable[[Any], Any],
        *,
        load: Callable[[Any], Any] = _same,
        store: Callable[[Any], Any] = _same,
        total: int | None = None,
    ) -> Iterator[Any]:
        """Yield `store(work(load(item)))` for each item, in order, through a Dask bag.

        Only `load` and `store` may touch files: where workers cannot see ours, those two run
        here. `items` is drawn a few at a time, so it may stream more than fits in memory.
        """
        stream = iter(items)
        while window := list(islice(stream, 4 * self.workers)):
            bag = dask.bag.from_sequence(range(len(window)), partition_size=1)
            bag = bag.map(lambda index: store(work(load(window[index]))))
            yield from bag.compute(scheduler="threads", num_workers=self.workers)

    def hold(self, stage: str, blocks: Sequence[Delayed]) -> "HeldBlocks":
        """Keep `blocks` on the workers for rounds of map-reduce.

        A block has `work`, a number, and `split()`, which gives two halves of like work, or
        itself alone if it cannot be split.
        """
        return HeldBlocks(self, stage, self.compute(stage, blocks))


class HeldBlocks:
    def __init__(self, runner: Runner, stage: str, blocks: list[Any]) -> None:
        self._runner, self._stage, self._blocks = runner, stage, blocks

    def step(self, function: Callable[[Any, Any], tuple[Any, Any]], shared: Any) -> list[Any]:
        """One round: `function(block, shared)` gives the next block and a partial result.

        The partial results come back in the blocks' order.
        """
        tasks = [
            dask.delayed(lambda block=block: function(block, shared))() for block in self._blocks
        ]
        results = self._runner.compute(self._stage, tasks)
        self._blocks = [block for block, _ in results]
        return [partial for _, partial in results]
