"""Fewer and larger tasks, so that less is scheduled, spilled and sent between workers."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from dask.core import get_dependencies
from dask.task_spec import Task
from dask.typing import Key


def fused(graph: Mapping[Key, Any], wanted: Collection[Key]) -> dict[Key, Any]:
    """The tasks that `wanted` need. One whose result only its partition's next uses, joins that."""
    users: dict[Key, list[Key]] = defaultdict(list)
    needs: dict[Key, Collection[Key]] = {}
    for key in (waiting := list(wanted)):
        if key not in needs:
            needs[key] = _needs(graph, key)
            waiting += needs[key]
            for needed in needs[key]:
                users[needed].append(key)

    def joins(key: Key) -> bool:
        if key in wanted or len(users[key]) != 1 or not isinstance(key, tuple):
            return False
        (user,) = users[key]
        return (
            all(isinstance(graph[each], Task) for each in (key, user))
            and isinstance(user, tuple)
            and key[1:] == user[1:]
            # A task that gathers many partitions would wait for the others, and then do this one.
            and sum(isinstance(each, tuple) and each[0] == key[0] for each in needs[user]) == 1
        )

    joining, tasks = set(filter(joins, needs)), {}
    for key in needs:
        if key not in joining:
            for member in (members := [key]):
                members += joining.intersection(needs[member])
            tasks[key] = (
                Task.fuse(*(graph[each] for each in members)) if members[1:] else graph[key]
            )
    return tasks


def _needs(graph: Mapping[Key, Any], key: Key) -> list[Key]:
    """Dask's own collections may hold tuples for tasks, and futures that are in no graph."""
    node = graph[key]
    needed = node.dependencies if isinstance(node, Task) else get_dependencies(graph, key)
    return [each for each in needed if each in graph]
