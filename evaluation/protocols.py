"""Which methods a comparison holds, and with which settings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, Literal, TypeVar

from ..models import registry

Protocol = Literal["default", "paper"]
Found = TypeVar("Found")

# The last four are the CA-DTD paper's static baselines.
ON_TIMELINES = (
    *("weighted-ca-dtd", "ca-dtd", "interval-vote", "sstd", "dynatd", "recursive-em"),
    *("recursive-map", "truthfinder", "catd", "etciboot", "rtd"),
)


def expand(methods: Sequence[str], everything: Sequence[str]) -> list[str]:
    """Names given singly or with commas, where "all" stands for `everything`."""
    names = [name.strip() for each in methods for name in each.split(",") if name.strip()]
    groups = (everything if name.lower() == "all" else [name] for name in names)
    return list(dict.fromkeys(name for group in groups for name in group))


def over_time(name: str, protocol: Protocol) -> dict[str, Any]:
    """How a method is applied to timelines."""
    return {"whole_trace": True} if protocol == "paper" and name in registry.STATIC else {}


def settings_to_try(name: str, protocol: Protocol) -> Iterator[dict[str, Any]]:
    """The defaults and, under the papers' protocol, the rest of the method's grid."""
    yield {}
    method = registry.create(name)
    if protocol == "paper":
        for values in product(*method.grid.values()):
            settings = dict(zip(method.grid, values, strict=True))
            if not settings.items() <= method.get_params().items():
                yield settings


def at_best(
    name: str,
    protocol: Protocol,
    attempt: Callable[[str, dict[str, Any]], Found],
    merit: Callable[[Found], float],
) -> tuple[dict[str, str], Found]:
    """The columns that name the method, and its best attempt. The defaults win a tie."""
    attempts = ((settings, attempt(name, settings)) for settings in settings_to_try(name, protocol))
    settings, found = max(attempts, key=lambda pair: merit(pair[1]))
    spelt = ", ".join(f"{key}={value}" for key, value in settings.items()) or "defaults"
    return {"method": name} | ({"parameters": spelt} if protocol == "paper" else {}), found
