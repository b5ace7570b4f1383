"""The few shapes that every stage's graph is made of.

Each element of a bag is a whole batch: a slice of the posts, or a bucket of some key. `each` maps
over them, `combined` reduces them, and `Flow.exchange` regroups their rows on the workers.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.bag import Bag
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from dask.utils import funcname

from ..data.arrays import Array, Ints
from ..data.grouping import group_order
from ..data.hashing import mix
from ..deploy.runner import Graph, Runner, keys_of, task_name
from .columns import Columns, joined
from .pieces import FiledPieces, Pieces

ROW_BITS = 32  # a post's place is its slice's number, and then its row there
_FAN_IN = 16
_MOST_BUCKETS = 64
_SLICES_PER_BUCKET = 8  # at most, so that a bucket fits in memory
_SLICES_IN_MEMORY = 64  # with more, even threads exchange rows through files


def each(function: Callable[..., Any], *arguments: Graph, **settings: Any) -> Bag:
    """`function` on the bags' elements side by side. A delayed argument goes to every call."""
    in_bag = [isinstance(item, Bag) for item in arguments]
    (size,) = {item.npartitions for item in arguments if isinstance(item, Bag)}
    given = [keys_of([item]) * (1 if isinstance(item, Bag) else size) for item in arguments]
    call = partial(_on_elements, partial(function, **settings), in_bag)
    calls = [(call, *map(TaskRef, keys)) for keys in zip(*given, strict=True)]
    return _bag(funcname(function), calls, arguments)


def once(function: Callable[..., Any], *arguments: Any, **settings: Any) -> Delayed:
    """One task. A bag among its arguments arrives as the list of its elements."""
    name = task_name(funcname(function))
    graphs: list[Any] = [item for item in arguments if isinstance(item, Graph)]
    task = Task(name, partial(function, **settings), *map(_argument, arguments))
    return Delayed(name, HighLevelGraph.from_collections(name, {name: task}, graphs))


def elements(bag: Bag) -> Delayed:
    return once(list, bag)


def together(named: Mapping[str, Delayed]) -> Delayed:
    """The values as one dictionary."""
    return once(name_values, list(named), *named.values())


def name_values(names: list[str], *values: Any) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))


def bag_of(items: Sequence[Any]) -> Bag:
    """A partition for each item, which may be delayed."""
    delayed = [item for item in items if isinstance(item, Delayed)]
    return _bag("items", [(_alone, _argument(item)) for item in items], delayed)


def combined(tables: Bag, combine: Callable[[pa.Table], pa.Table] | None = None) -> Delayed:
    """The bag's tables as one, in order. `combine` shortens a few of them at a time."""
    while combine and tables.npartitions > _FAN_IN:
        keys = list(map(TaskRef, keys_of([tables])))
        few = (keys[start : start + _FAN_IN] for start in range(0, len(keys), _FAN_IN))
        calls = [(_alone, Task(None, combine_tables, _listed(some), combine)) for some in few]
        tables = _bag("combine_tables", calls, [tables])
    return once(combine_tables, tables, combine=combine)


def combine_tables(tables: list[pa.Table], combine: Any) -> pa.Table:
    return combine(joined(tables)) if combine else joined(tables)


def rows_at(places: Ints, among: Ints) -> Ints:
    """Where each of `places` stands `among` those of one slice's posts, or -1."""
    first, span = (among[0], among[-1] - among[0] + 1) if len(among) else (0, 0)
    rows = np.full(span + 1, -1)
    rows[among - first] = np.arange(len(among))
    return rows[np.clip(places - first, -1, span)]


class Route(NamedTuple):
    """Which of `size` partitions each row goes to, by its value in `column`."""

    column: str
    size: int
    partition: Callable[[Array], Ints]


def by_hash(column: str, count: int) -> Route:
    return Route(column, count, partial(_hashed, count))


def by_range(column: str, starts: Array) -> Route:
    """`starts` are the least values of every partition but the first."""
    return Route(column, len(starts) + 1, partial(_ranged, starts))


@dataclass(frozen=True)
class Flow:
    """A run's layout. The data decides the slices; the buckets can change no answer."""

    runner: Runner
    slices: int
    buckets: int

    @staticmethod
    def of(runner: Runner, slices: int) -> "Flow":
        return Flow(runner, slices, bucket_count(slices, runner.most_workers))

    @property
    def numbers(self) -> Bag:
        """Each slice's number."""
        return bag_of(range(self.slices))

    @property
    def home(self) -> Route:
        """Back to the slice that holds each row's `place`."""
        return by_range("place", np.arange(1, self.slices) << ROW_BITS)

    def by(self, column: str) -> Route:
        return by_hash(column, self.buckets)

    def keep(self, stage: str, *graphs: Graph) -> list[Any]:
        return self.runner.keep(stage, graphs)

    def compute(self, stage: str, *tasks: Delayed) -> list[Any]:
        return self.runner.compute(stage, tasks)

    def exchange(
        self,
        route: Route,
        send: Callable[..., pa.Table],
        *arguments: Graph,
        reach: Sequence[range] | None = None,
        **settings: Any,
    ) -> Bag:
        """The rows of `each(send, ...)`, regrouped. They keep the order of their senders.

        `reach` has the partitions that each sender can have rows for, if that is known.
        """
        # Between processes, a file for each sender or a task for each piece moves no whole table.
        travels = route.size > 1 and not self.runner.one_process
        is_filed = self.runner.shared_filesystem and (travels or self.slices > _SLICES_IN_MEMORY)
        folder = self.runner.scratch if is_filed and route.size > 1 else None
        sent = each(_Sender(partial(send, **settings), route, folder, travels), *arguments)
        keys = list(map(TaskRef, keys_of([sent])))
        wanted = [
            [key for at, key in enumerate(keys) if not reach or partition in reach[at]] or keys[:1]
            for partition in range(route.size)
        ]
        if travels and not folder:
            picks = [(_picked, at, key) for at, senders in enumerate(wanted) for key in senders]
            picked = map(TaskRef, keys_of([sent := _bag("pick", picks, [sent])]))
            wanted = [list(islice(picked, len(senders))) for senders in wanted]
        return _bag("regroup", [(_regrouped, at, *keys) for at, keys in enumerate(wanted)], [sent])

    def round_trip(
        self,
        route: Route,
        ask: Callable[..., pa.Table],
        answer: Callable[[pa.Table], pa.Table],
        *arguments: Graph,
    ) -> Bag:
        """Slices `ask`, each bucket finds its `answer`, and those rows go to their slices."""
        return self.exchange(self.home, answer, self.exchange(route, ask, *arguments))


def bucket_count(slices: int, workers: int) -> int:
    """As many for each worker, so that none waits while another does the last."""
    return min(slices, _MOST_BUCKETS, workers * -(-slices // (workers * _SLICES_PER_BUCKET)))


@dataclass(frozen=True)
class _Sender:
    send: Callable[..., pa.Table]
    route: Route
    folder: Path | None
    travels: bool

    @property
    def __name__(self) -> str:
        return funcname(self.send)

    def __call__(self, *arguments: Any) -> Pieces | FiledPieces:
        table, route = self.send(*arguments), self.route
        if route.size == 1:
            return Pieces(table, np.array([0, len(table)]))
        partition = route.partition(getattr(Columns(table), route.column))
        bounds = np.append(0, np.cumsum(np.bincount(partition, minlength=route.size)))
        if (partition[1:] < partition[:-1]).any():
            table = pc.take(table, group_order(partition, route.size), boundscheck=False)
        pieces = Pieces(table, bounds)
        return FiledPieces.of(pieces, self.folder, self.travels) if self.folder else pieces


def _bag(stage: str, calls: Sequence[tuple[Any, ...]], inputs: Sequence[Any]) -> Bag:
    """A partition for each of `calls`, which are a function and its arguments."""
    name = task_name(stage)
    layer: dict[Any, Task] = {(name, at): Task((name, at), *call) for at, call in enumerate(calls)}
    return Bag(HighLevelGraph.from_collections(name, layer, inputs), name, len(calls))


def _argument(item: Any) -> Any:
    if isinstance(item, Bag):
        return _listed(map(TaskRef, keys_of([item])))
    return TaskRef(item.key) if isinstance(item, Delayed) else item


def _listed(partitions: Iterable[TaskRef]) -> Task:
    return Task(None, _elements_of, *partitions)


def _elements_of(*partitions: list[Any]) -> list[Any]:
    return [element for (element,) in partitions]


def _on_elements(function: Callable[..., Any], in_bag: list[bool], *given: Any) -> list[Any]:
    pairs = zip(given, in_bag, strict=True)
    return [function(*(item[0] if is_partition else item for item, is_partition in pairs))]


def _alone(item: Any) -> list[Any]:
    return [item]


def _hashed(count: int, keys: Array) -> Ints:
    keys = keys if keys.dtype == np.uint64 else keys.astype(np.int64)
    return ((mix(keys, keys) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)).astype(np.int32)


def _ranged(starts: Array, values: Array) -> Ints:
    return np.searchsorted(starts, values, "right")


def _picked(partition: int, sent: list[Pieces]) -> list[pa.Table]:
    return [_detached(sent[0].piece(partition))]


def _regrouped(partition: int, *sent: list[Pieces | FiledPieces | pa.Table]) -> list[pa.Table]:
    pieces = (item if isinstance(item, pa.Table) else item.piece(partition) for (item,) in sent)
    return [_detached(joined(pieces))]


def _detached(table: pa.Table) -> pa.Table:
    """A copy, if it is a small part of another table: it would be held and sent with its whole."""
    is_part = table.get_total_buffer_size() > 2 * table.nbytes
    return table.take(np.arange(len(table))) if is_part else table
