"""Runs the stages' graphs on a distributed scheduler, and outlives its workers.

Nothing is scattered, so Dask can make any lost result again from its history.
"""

import asyncio
import pickle
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from functools import partial
from operator import attrgetter, itemgetter, methodcaller
from pathlib import Path
from time import monotonic
from typing import Any

import cloudpickle
from dask.delayed import Delayed
from dask.tokenize import normalize_token
from dask.typing import Key
from distributed import Client, futures_of, wait

from . import policy
from .blocks import Held, HeldBlocks, Partials, RoundFunction, advance
from .errors import FIX_ENVIRONMENT, ClusterError
from .feed import Feed
from .files import Files, FilesUnseen, Sighting, first_unseen, sighting
from .knob import GlobalKnob
from .policy import Limits, Scale
from .runner import (
    Graph,
    Progress,
    Runner,
    after_round,
    keys_of,
    later,
    rebuilt,
    share,
    task_name,
    tasks_of,
)
from .survey import failed_imports
from .watch import Watch, as_cluster_errors

_LOOK_EVERY = 0.25  # seconds


class _NewGraph(dict[Key, Any]):
    """Dask names a plain graph by hashing all that is in it, which costs more than sending it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)


normalize_token.register(_NewGraph, lambda _: task_name("graph"))


class ClusterRunner(Runner):
    one_process = False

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
        super().__init__(on_progress=on_progress)
        self.client = client
        self._watch, self._knob, self._limits, self._say = watch, knob, limits, say
        self._ends = None if deadline is None else monotonic() + deadline
        self._sightings: list[Sighting] = []
        self._sighted: set[str] = set()  # the workers that are known to see them
        self._may_stream = True
        self._feed: Feed | None = None

    @property
    def workers(self) -> int:
        return max(1, sum(self._watch.threads().values()))

    @property
    def most_workers(self) -> int:
        return max(self.workers, self._limits.maximum * self._limits.threads)

    def use_files(self, paths: Sequence[Path], shared: bool | None) -> None:
        """Let tasks open these files, if each worker sees them. `shared` forces either way."""
        self._may_stream, self.shared_filesystem = not shared, shared is not False
        self._sightings = [seen for path in paths if (seen := sighting(str(path.absolute())))]
        self._sighted.clear()
        if self.shared_filesystem and (unseen := self._unseen(self._sightings)):
            self._stream_files(unseen)

    def files(self, folder: Path) -> Files:
        seen = sighting(str(folder))
        if self.shared_filesystem and seen and not self._unseen([seen]):
            return Files()
        self._feed = self._feed or Feed(self.client)
        return self._feed

    @as_cluster_errors()
    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """`function(argument)` on some worker. Unlike a task, it may fail to import harmlessly."""
        sent = cloudpickle.dumps(partial(function, argument))
        run = partial(self.client.run, lambda sent: pickle.loads(sent)(), sent)
        while True:
            self._watch.wait_for_a_worker()
            for worker in self._watch.threads():
                with suppress(OSError):  # It was evicted.
                    return self._wait(partial(run, workers=[worker]))[worker]

    def require(self, module: str) -> None:
        for failure in self.call(failed_imports, [module]):
            raise ClusterError(f"{failure} on the cluster: {FIX_ENVIRONMENT}")

    @as_cluster_errors()
    def compute(self, stage: str, tasks: Sequence[Delayed], /) -> list[Any]:
        return self._gather(self.keep(stage, tasks))

    @as_cluster_errors()
    def keep(self, stage: str, graphs: Sequence[Graph]) -> list[Any]:
        wanted = futures_of(kept := self._submit(graphs))

        def report() -> None:
            self.on_progress(stage, sum(future.done() for future in wanted), len(wanted))
            self._pace_stage(stage)

        self.on_progress(stage, 0, len(wanted))
        self._wait(partial(wait, wanted), report)
        self._check_newcomers()
        for future in wanted:
            if future.status in ("error", "cancelled"):
                future.result()
        self.on_progress(stage, len(wanted), len(wanted))
        return kept

    def hold(self, stage: str, blocks: Sequence[Delayed]) -> HeldBlocks:
        kept = self.keep(stage, blocks)
        work = self.compute(stage, [later(stage, attrgetter("work"), block) for block in kept])
        return HeldBlocks(self, stage, list(map(Held, kept, work, range(len(kept)))))

    @as_cluster_errors()
    def run_round(
        self, stage: str, blocks: Sequence[Held], function: RoundFunction, shared: Any, add: bool
    ) -> tuple[Sequence[Any], Partials]:
        step, scores = share(function), share(shared)
        outcomes = [later(stage, advance, step, held.block, scores) for held in blocks]
        *after, partials = self._submit(after_round(stage, outcomes, add))
        return after, self._gather([partials])[0]

    def split(self, stage: str, block: Delayed) -> Sequence[Delayed]:
        name = f"{stage} split"
        (halves,) = self.keep(stage, [later(name, methodcaller("split"), block)])
        (count,) = self.compute(stage, [later(name, len, halves)])
        return self.keep(stage, [later(name, itemgetter(at), halves) for at in range(count)])

    def as_delayed(self, block: Delayed) -> Delayed:
        return block

    @as_cluster_errors()
    def record(self, stage: str, action: str, reason: str, **details: Any) -> None:
        super().record(stage, action, reason, **details)
        self.client.log_event("truthsift", self.decisions[-1])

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

    def _pace_stage(self, stage: str) -> None:
        """Ask for the workers that the waiting tasks need, by the scheduler's own timings.

        The need falls whenever a wave of tasks ends, which says nothing of the next wave.
        """
        if not (self._knob and self.control and self._knob.wanted < self._limits.maximum):
            return
        seconds = policy.stage_target(self._time_left())
        workers = self._limits.clamp(self.client.sync(self._knob.needed, seconds))
        if workers > self._knob.wanted:
            reason = f"the waiting tasks are to be done in {seconds:.1f} s"
            self._turn(self._knob, stage, Scale(workers, reason))

    def _turn(self, knob: GlobalKnob, stage: str, scale: Scale) -> None:
        action = "grow" if scale.workers > knob.wanted else "shrink"
        knob.wanted = scale.workers
        self.record(stage, action, scale.reason, workers=scale.workers)

    def _time_left(self) -> float | None:
        return None if self._ends is None else self._ends - monotonic()

    def _check_newcomers(self) -> None:
        """Some nodes of a pool may mount what others do not."""
        present = self._watch.threads().keys()
        if self.shared_filesystem and self._sightings and present - self._sighted:
            self._sighted |= present
            if unseen := self._unseen(self._sightings):
                self._stream_files(unseen)
                raise FilesUnseen(unseen)

    def _unseen(self, sightings: Sequence[Sighting]) -> str | None:
        """A path that some worker does not see."""
        answers = self._wait(partial(self.client.run, first_unseen, sightings, on_error="ignore"))
        return next(filter(None, answers.values()), None)

    def _stream_files(self, unseen: str) -> None:
        if not self._may_stream:
            raise ClusterError(f"a worker cannot use {unseen}: drop the shared_filesystem setting")
        self.shared_filesystem = False
        self._say(f"A worker does not see {unseen}, so batches go through this machine.")

    def _submit(self, graphs: Sequence[Graph]) -> list[Any]:
        keys = keys_of(graphs)
        futures = self.client.get(_NewGraph(tasks_of(graphs)), keys, sync=False) if graphs else []
        return rebuilt(graphs, dict(zip(keys, futures, strict=True)))

    def _gather(self, kept: Sequence[Delayed]) -> list[Any]:
        return self._wait(partial(self.client.gather, [futures_of(task)[0] for task in kept]))

    def _wait(self, ask: Callable[[], Any], meanwhile: Callable[[], None] = lambda: None) -> Any:
        """Make a call of the client's on its event loop, and watch the workers until it ends."""

        async def shielded() -> Any:
            # Cancelled, Dask's calls would leave helper tasks that print errors at exit. So they
            # are left to end, and an error is read even if nobody waits for it any longer.
            running = asyncio.ensure_future(ask())
            running.add_done_callback(lambda done: done.cancelled() or done.exception())
            return await asyncio.shield(running)

        loop: Any = self.client.loop
        call = asyncio.run_coroutine_threadsafe(shielded(), loop.asyncio_loop)
        while not futures.wait([call], timeout=_LOOK_EVERY).done:
            self._watch.check()
            meanwhile()
        return call.result()
