"""Rounds of map-reduce over blocks that stay where they are, with the controller's local knob."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from time import perf_counter
from typing import Any, NamedTuple, Protocol

from dask.delayed import Delayed

from .policy import laggards

RoundFunction = Callable[[Any, Any], tuple[Any, Any]]

# Noise only ever adds time, so a time is the least of the last few, and one alone decides nothing.
FEWEST_TIMINGS, MOST_TIMINGS = 2, 6


@dataclass
class Held:
    """A block, or on a cluster the future of one, and what the controller knows of it."""

    block: Any
    work: float
    origin: int  # which of the blocks that were first held it is, or is a part of
    splittable: bool = True
    timings: deque[float] = field(default_factory=lambda: deque(maxlen=MOST_TIMINGS))

    @property
    def seconds(self) -> float:
        return min(self.timings)


class Partials(NamedTuple):
    """What some blocks gave in a round."""

    results: list[Any]  # one for each, or else their sum alone
    seconds: list[float]

    @staticmethod
    def of(outcome: tuple[Any, Any, float]) -> "Partials":
        return Partials([outcome[1]], [outcome[2]])

    @staticmethod
    def joined(add: bool, *some: "Partials") -> "Partials":
        results = [result for each in some for result in each.results]
        seconds = [seconds for each in some for seconds in each.seconds]
        return Partials([sum(results)] if add else results, seconds)


class Holder(Protocol):
    """What the rounds need of a `Runner`."""

    control: bool
    on_progress: Callable[[str, int, int | None], None]

    @property
    def workers(self) -> int: ...
    def run_round(
        self, stage: str, blocks: Sequence[Held], function: RoundFunction, shared: Any, add: bool
    ) -> tuple[Sequence[Any], Partials]: ...
    def split(self, stage: str, block: Any) -> Sequence[Any]: ...
    def as_delayed(self, block: Any) -> Delayed: ...
    def pace_rounds(self, stage: str, seconds: float) -> None: ...
    def record(self, stage: str, action: str, reason: str, **details: Any) -> None: ...


def advance(function: RoundFunction, block: Any, shared: Any) -> tuple[Any, Any, float]:
    """The next block, its partial result, and the seconds that they took."""
    started = perf_counter()
    return *function(block, shared), perf_counter() - started


def _alike(one: RoundFunction, other: RoundFunction | None) -> bool:
    """Whether two functions are the same code, if perhaps wrapped anew for each round."""
    first, second = (getattr(each, "func", each) for each in (one, other))
    return getattr(first, "__code__", first) == getattr(second, "__code__", second)


class HeldBlocks:
    """Made by `Runner.hold`."""

    def __init__(self, runner: Holder, stage: str, blocks: Sequence[Held]) -> None:
        self._runner, self._stage, self._blocks = runner, stage, list(blocks)
        self._round_timings: deque[float] = deque(maxlen=FEWEST_TIMINGS)
        self._timed_on = runner.workers
        self._timed_function: RoundFunction | None = None
        self.rounds = 0

    def __len__(self) -> int:
        return len(self._blocks)

    def step(self, function: RoundFunction, shared: Any) -> list[Any]:
        """One round: `function(block, shared)` gives the next block and a partial result.

        The partial results come back in the blocks' order. There may be more than in the last
        round, since a lagging block is replaced by its halves. `function` must leave its
        arguments as they were: a round that is lost with its worker is run again.
        """
        return self._round(function, shared, add=False)

    def total(self, function: RoundFunction, shared: Any) -> Any:
        """A `step` whose partial results are added up on the workers, since each may be large."""
        return sum(self._round(function, shared, add=True))

    def _round(self, function: RoundFunction, shared: Any, add: bool) -> list[Any]:
        if not _alike(function, self._timed_function):
            self._forget_timings(function)
        if self._runner.control:
            self._turn_knobs()
        self.rounds += 1
        started = perf_counter()
        name = f"{self._stage} {self.rounds}"
        blocks, partials = self._runner.run_round(name, self._blocks, function, shared, add)
        self._round_timings.append(perf_counter() - started)
        for held, block, seconds in zip(self._blocks, blocks, partials.seconds, strict=True):
            held.block = block
            held.timings.append(seconds)
        self._runner.on_progress(self._stage, self.rounds, None)
        return partials.results

    def parts(self) -> list[list[Delayed]]:
        """For each block that was first held, the parts that it now consists of."""
        by_origin = groupby(self._blocks, lambda held: held.origin)
        return [[self._runner.as_delayed(held.block) for held in parts] for _, parts in by_origin]

    def _forget_timings(self, function: RoundFunction) -> None:
        """Another function's times say nothing about this one's."""
        self._timed_function = function
        self._round_timings.clear()
        for held in self._blocks:
            held.timings.clear()

    def _turn_knobs(self) -> None:
        if self._timed_on != self._runner.workers:
            self._round_timings.clear()
            self._timed_on = self._runner.workers
        if len(self._round_timings) < FEWEST_TIMINGS:
            return
        lagging = laggards([held.seconds for held in self._blocks], self._runner.workers)
        # From the back, so that the indices still to come stay right.
        halved = [self._split(index, lagging[index]) for index in sorted(lagging, reverse=True)]
        if any(halved):
            self._round_timings.clear()
        elif not lagging:  # No number of workers would hasten a block that cannot be split.
            self._runner.pace_rounds(self._stage, min(self._round_timings))

    def _split(self, index: int, reason: str) -> bool:
        held = self._blocks[index]
        halves = self._runner.split(self._stage, held.block) if held.splittable else []
        if len(halves) < 2:
            held.splittable = False
            return False
        parts = [Held(half, held.work / 2, held.origin) for half in halves]
        self._blocks[index : index + 1] = parts
        self._runner.record(self._stage, "split", reason, round=self.rounds, block=index)
        return True
