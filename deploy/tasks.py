"""What runs on a cluster's workers.

Our functions and data travel as pickled bytes that a task opens for itself. So Dask never searches
or hashes them, and a failed import is that task's error instead of the death of the worker.
"""

import functools
import os
import pickle
import signal
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dask.sizeof import sizeof
from distributed import Worker, get_worker
from distributed.utils import sync

from .runner import timed

_fetching = threading.Lock()


def dask_setup(_: Worker) -> None:
    """A local worker's preload. Ctrl-C reaches it too, but it is for the client to close it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@dataclass(frozen=True)
class Parcel:
    """A pickled value. A large one waits on the scheduler, where no eviction can lose it."""

    content: bytes = b""
    shelf: tuple[str, ...] = ()  # Its key in the scheduler's metadata.

    def open(self) -> Any:
        if not self.shelf:
            return pickle.loads(self.content)
        with _fetching:
            return _fetch(self.shelf)


@functools.lru_cache(maxsize=4)
def _fetch(shelf: tuple[str, ...]) -> Any:
    worker = get_worker()
    return pickle.loads(sync(worker.loop, worker.scheduler.get_metadata, keys=list(shelf)))


@dataclass(frozen=True)
class Outcome:
    """A task's value, how long it took and where. A round's outcome also keeps its block."""

    value: Any = None
    seconds: float = 0.0
    worker: str | None = None
    block: Any = None

    def __sizeof__(self) -> int:
        """Dask spills and moves results by their size."""
        parts = [self.value, self.block]
        parts += [field for part in parts for field in getattr(part, "__dict__", {}).values()]
        return sum(map(sizeof, parts))


class FilesUnseen(Exception):
    """This worker does not see the client's files."""


Sighting = tuple[str, int, bool]


def sighting(path: str) -> Sighting | None:
    """What tells a path from another of that name on a node's own disk, and whether it is usable.

    A network file system shows the same inode number to every machine that mounts it.
    """
    if not os.access(path, os.R_OK):
        return None
    return path, Path(path).stat().st_ino, Path(path).is_dir() and os.access(path, os.W_OK)


def first_unseen(sightings: Sequence[Sighting]) -> str | None:
    return next((seen[0] for seen in sightings if sighting(seen[0]) != seen), None)


@functools.lru_cache(maxsize=1)
def _unseen(sightings: Parcel) -> str | None:
    return first_unseen(sightings.open())


def apply(function: Parcel, item: Parcel, sightings: Parcel | None) -> Outcome:
    # Every worker checks for itself: some nodes of a pool may mount what others do not.
    if sightings and (path := _unseen(sightings)):
        raise FilesUnseen(path)
    return Outcome(*timed(function.open(), item.open()))


def evaluate(node: Parcel, *inputs: Outcome) -> Outcome:
    """One node of a delayed graph, given the outcomes of those that it depends on."""
    task, keys = node.open()
    return Outcome(task({key: each.value for key, each in zip(keys, inputs, strict=True)}))


def keep(made: Outcome) -> Outcome:
    return Outcome(made.value.work, 0.0, get_worker().address, made.value)


def advance(function: Parcel, shared: Parcel, last: Outcome) -> Outcome:
    (block, result), seconds = timed(function.open(), last.block, shared.open())
    return Outcome(result, seconds, get_worker().address, block)


def without_block(outcome: Outcome) -> Outcome:
    return Outcome(outcome.value, outcome.seconds, outcome.worker)


def halve(last: Outcome) -> Outcome:
    halves = list(last.block.split())
    return Outcome(len(halves), block=halves)


def half(index: int, halved: Outcome) -> Outcome:
    return Outcome(block=halved.block[index])
