"""Runs the stages' graphs on a distributed scheduler, and outlives its workers.

Nothing is scattered. Each task's input waits on the scheduler, which gives it to another worker
when one is lost, and held blocks are made again from their history.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent import futures
from functools import partial
from statistics import median
from time import monotonic
from typing import Any

import cloudpickle
import dask
from dask._task_spec import convert_legacy_graph, cull
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.typing import Key
from distributed import Client, Future

from . import policy, tasks
from .blocks import Held, HeldBlocks, Step, costs
from .errors import ClusterError
from .knob import GlobalKnob
from .policy import Limits, Scale
from .runner import Progress, Runner, Steps, bag_of, merged_graph, task_name
from .tasks import FilesUnseen, Outcome, Parcel, Sighting
from .watch import Watch, as_cluster_errors

_SHELVE_FROM = 32_000  # Bytes. Larger values go to each worker once, not with every task.


class ClusterRunner(Runner):
    """`shared_filesystem` says whether `load` and `store` run on the workers."""

    def __init__(
        self,
        client: Client,
        watch: Watch,
        *,
        knob: GlobalKnob | None,
        limits: Limits,
        deadline: float | None,
        say: Callable[[str], None],
        on_progress: Progress,
    ) -> None:
        super().__init__(1, on_progress=on_progress)
        self.client = client
        self._watch, self._knob, self._limits, self._say = watch, knob, limits, say
        self._ends = None if deadline is None else monotonic() + deadline
        self._shelf = task_name("truthsift")
        self._sightings: Parcel | None = None
        self._may_stream = self.shared_filesystem = True

    @property
    def workers(self) -> int:
        return max(1, sum(self._watch.threads().values()))

    def close(self, *, wait: bool = True) -> None:
        if self.client.status == "running":
            self.client.set_metadata([self._shelf], None)

    def use_files(self, sightings: Sequence[Sighting], *, may_stream: bool) -> None:
        """Let workers load and store for themselves, as long as each sees these files."""
        self._sightings, self._may_stream = self._pack(sightings), may_stream

    def stream_files(self, unseen: str) -> None:
        """Load and store here from now on, because a worker does not see `unseen`."""
        if not self._may_stream:
            raise ClusterError(f"a worker cannot use {unseen}: drop the shared_filesystem setting")
        if self.shared_filesystem:
            self.shared_filesystem = False
            self._say(f"A worker does not see {unseen}, so batches go through this machine.")

    def call(self, stage: str, function: Callable[[Any], Any], argument: Any) -> Any:
        """`function(argument)`, on whichever worker is free."""
        call = partial(tasks.apply, self._pack(function), _inline(argument), None)
        return self._result(self._send(stage, call))[0][0].value

    def compute(self, stage: str, delayed: Sequence[Delayed], /) -> list[Any]:
        self.on_progress(stage, 0, len(delayed))
        graph, keys = _portable(stage, delayed)
        fetches = [self._fetch(future) for future in self._submit(graph, keys)]
        results = []
        for fetch in fetches:
            results.append(self._result(fetch).value)
            self.on_progress(stage, len(results), len(keys))
        return results

    def hold(self, stage: str, blocks: Sequence[Delayed]) -> HeldBlocks:
        graph, made = _portable(stage, blocks)
        name = task_name(stage)
        kept = [Task((name, index), tasks.keep, TaskRef(key)) for index, key in enumerate(made)]
        held, outcomes = self._run_and_keep(stage, kept, graph)
        pairs = zip(held, outcomes, strict=True)
        return HeldBlocks(self, stage, [Held(at, each.value, each.worker) for at, each in pairs])

    @as_cluster_errors()
    def record(self, stage: str, action: str, reason: str, **details: Any) -> None:
        super().record(stage, action, reason, **details)
        self.client.log_event("truthsift", self.decisions[-1])

    def run_round(
        self, stage: str, number: int, blocks: Sequence[Held], function: Step, shared: Any
    ) -> list[Any]:
        name = task_name(f"{stage} {number}")
        advance = partial(tasks.advance, self._pack(function), self._pack(shared))
        steps = [
            Task((name, index), advance, TaskRef(held.block.key))
            for index, held in enumerate(blocks)
        ]
        with dask.annotate(**self._steering(blocks)):
            kept, outcomes = self._run_and_keep(stage, steps, {})
        for held, future, outcome in zip(blocks, kept, outcomes, strict=True):
            held.block, held.home = future, outcome.worker
            held.timings.append(outcome.seconds)
        return [outcome.value for outcome in outcomes]

    def split(self, stage: str, block: Future[Any]) -> Sequence[Future[Any]]:
        halve = Task((task_name(f"{stage} split"), 0), tasks.halve, TaskRef(block.key))
        (halved,), (outcome,) = self._run_and_keep(stage, [halve], {})
        keys = [(task_name(f"{stage} split"), index) for index in range(outcome.value)]
        graph: dict[Key, Any] = {
            key: Task(key, tasks.half, key[1], TaskRef(halved.key)) for key in keys
        }
        return self._submit(graph, keys)

    def pace_rounds(self, stage: str, seconds: float) -> None:
        if self._knob and (present := len(self._watch.threads())):
            scale = policy.scale_rounds(
                seconds,
                wanted=self._knob.wanted,
                present=present,
                limits=self._limits,
                time_left=self._time_left(),
            )
            if scale:
                self._turn(self._knob, stage, scale)

    def _stream(
        self, stage: str, items: Iterable[Any], steps: Steps, total: int | None
    ) -> Generator[Any, None, None]:
        parcels: dict[bool, Parcel] = {}
        sent: dict[futures.Future[Any], tuple[Any, bool]] = {}
        timings: deque[float] = deque(maxlen=16)
        done = 0

        def start(item: Any) -> futures.Future[Any]:
            if (remote := self.shared_filesystem) not in parcels:
                parcels[remote] = self._pack(steps if remote else steps.work)
            batch = _inline(item if remote else steps.load(item))
            call = partial(tasks.apply, parcels[remote], batch, self._sightings if remote else None)
            fetch = self._send(stage, call)
            sent[fetch] = (item if remote else None), remote
            return fetch

        def finish(fetch: futures.Future[Any]) -> Any:
            nonlocal done
            (item, remote), kept_waiting = sent.pop(fetch), not fetch.done()
            try:
                ((outcome,),) = self._result(fetch)
            except FilesUnseen as unseen:
                self.stream_files(str(unseen))
                return finish(start(item))
            done += 1
            timings.append(outcome.seconds)
            if done >= 3:  # A worker's first batch also pays for imports.
                self._pace_stage(stage, done, total, median(timings), kept_waiting)
            return outcome.value if remote else steps.store(outcome.value)

        yield from self._in_order(items, start, finish)
        for parcel in parcels.values():
            if parcel.shelf:
                self.client.set_metadata(list(parcel.shelf), None)

    def _pace_stage(
        self, stage: str, done: int, total: int | None, seconds: float, kept_waiting: bool
    ) -> None:
        if not (self._knob and self.control):
            return
        # A stream of unknown length is taken to be half done.
        left = done if total is None else total - done
        scale = policy.scale_stage(left, seconds, limits=self._limits, time_left=self._time_left())
        # More workers help only if they are what we wait for. A stage's need falls as it ends,
        # which says nothing of the next, so only its first estimate may give workers back.
        grow = scale.workers > self._knob.wanted and kept_waiting
        shrink = scale.workers < self._knob.wanted and done == 3 and total is not None
        if grow or shrink:
            self._turn(self._knob, stage, scale)

    def _turn(self, knob: GlobalKnob, stage: str, scale: Scale) -> None:
        action = "grow" if scale.workers > knob.wanted else "shrink"
        knob.wanted = scale.workers
        self.record(stage, action, scale.reason, workers=scale.workers)

    def _time_left(self) -> float | None:
        return None if self._ends is None else self._ends - monotonic()

    def _steering(self, blocks: Sequence[Held]) -> dict[str, Any]:
        """Annotations that start the slowest blocks first, and spread them over the workers."""
        if not (self.control and (threads := self._watch.threads())):
            return {}
        seconds = costs(blocks)
        ranks = {index: -rank for rank, index in enumerate(policy.slowest_first(seconds))}
        homes = policy.place(seconds, [held.home for held in blocks], threads)
        return {
            "priority": lambda key: ranks[key[1]],
            "workers": lambda key: [homes[key[1]]],
            "allow_other_workers": True,
        }

    def _run_and_keep(
        self, stage: str, steps: Sequence[Task], graph: dict[Key, Any]
    ) -> tuple[list[Future[Any]], list[Outcome]]:
        """Futures of `steps`, whose blocks stay on the workers, and their outcomes without."""
        name = task_name(f"{stage} results")
        results = [
            Task((name, index), tasks.without_block, step.ref()) for index, step in enumerate(steps)
        ]
        nodes = {node.key: node for node in (*steps, *results)}
        submitted = self._submit(graph | nodes, list(nodes))
        return submitted[: len(steps)], self._result(self._fetch(submitted[len(steps) :]))

    def _send(self, stage: str, call: Callable[[], Outcome]) -> futures.Future[Any]:
        bag = bag_of(stage, call)
        return self._fetch(self._submit(dict(bag.dask), bag.__dask_keys__()))

    @as_cluster_errors()
    def _submit(self, graph: dict[Key, Any], keys: Sequence[Any]) -> list[Future[Any]]:
        if not keys:
            return []
        # A plain dictionary would be hashed, batches and all.
        layered = HighLevelGraph.from_collections(task_name("graph"), graph)
        return self.client.get(layered, list(keys), sync=False, fifo_timeout="0ms")

    def _fetch(self, wanted: Future[Any] | list[Future[Any]]) -> futures.Future[Any]:
        """Bring results here in the background, so that waiting for them can be interrupted."""

        async def gather() -> Any:
            # Cancelled, Dask's gather would leave helper tasks that print errors at exit. So it is
            # left to end, and its error is read even if nobody waits for it any longer.
            gathering = asyncio.ensure_future(self.client.gather(wanted, asynchronous=True))
            gathering.add_done_callback(lambda done: done.cancelled() or done.exception())
            return await asyncio.shield(gathering)

        loop: Any = self.client.loop
        return asyncio.run_coroutine_threadsafe(gather(), loop.asyncio_loop)

    @as_cluster_errors()
    def _result(self, fetch: futures.Future[Any]) -> Any:
        while not futures.wait([fetch], timeout=0.25).done:
            self._watch.check()
        return fetch.result()

    @as_cluster_errors()
    def _pack(self, value: Any) -> Parcel:
        parcel = _inline(value)
        if len(parcel.content) < _SHELVE_FROM:
            return parcel
        shelf = (self._shelf, task_name("parcel"))
        self.client.set_metadata(list(shelf), parcel.content)
        return Parcel(shelf=shelf)


def _inline(value: Any) -> Parcel:
    return Parcel(cloudpickle.dumps(value))


def _portable(stage: str, delayed: Sequence[Delayed]) -> tuple[dict[Key, Any], list[Key]]:
    """The same graph with every task named after the stage, and the keys of its results."""
    nodes = cull(convert_legacy_graph(merged_graph(delayed)), [task.key for task in delayed])
    name = task_name(stage)
    renamed: dict[Key, Key] = {key: (name, index) for index, key in enumerate(nodes)}
    graph = {}
    for key, node in nodes.items():
        needs = list(node.dependencies)
        inputs = [TaskRef(renamed[need]) for need in needs]
        graph[renamed[key]] = Task(renamed[key], tasks.evaluate, _inline((node, needs)), *inputs)
    return graph, [renamed[task.key] for task in delayed]
