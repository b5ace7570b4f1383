"""A variable's declared constraints (definitions 5 to 8), as arrays over its states and steps."""

import pkgutil
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import numpy as np
from scipy.special import expit

from ...data.arrays import Bools, Floats, Ints
from ...data.errors import InputError
from ...data.variables import (
    Constraint,
    Frequency,
    GlobalPath,
    Order,
    Plugin,
    SpatialTemporal,
    parse_duration,
    spell,
)
from .timed import Calendar, Domain

_EARTH_KM = 6371.0
# Equation 1 never reaches 1, but in floating point it would, and no journey could ever be made.
_ALMOST_ONE = 1 - 1e-4


@dataclass(frozen=True)
class Restrictions:
    """Over a variable's states, of which the first stands for any other value and is left free."""

    domain: Domain
    barred: Bools | None  # step, state
    hardness: Floats  # constraint, from, to
    limits: Ints  # rows of (changes, within so many intervals)

    @property
    def burdensome(self) -> bool:
        """Whether what is allowed at a step depends on the path that led there."""
        return len(self.limits) > 0 or bool(((self.hardness > 0) & (self.hardness < 1)).any())

    def refusal(self, problem: str) -> InputError:
        names = ", ".join(map(_describe, self.domain.constraints))
        return InputError(f"variable {self.domain.name!r}, constrained by {names}: {problem}")


def directions(domain: Domain) -> set[str]:
    return {rule.direction for rule in domain.constraints if isinstance(rule, Order)}


def needs_pairs(domain: Domain) -> bool:
    """Whether each pair of values has a hardness of its own."""
    paired = any(isinstance(rule, SpatialTemporal | Plugin) for rule in domain.constraints)
    return paired or len(directions(domain)) > 1


def needs_every_interval(domain: Domain) -> bool:
    """Whether a change may have to be placed in an interval with no report."""
    return any(isinstance(rule, GlobalPath | Frequency) for rule in domain.constraints)


def has_limits(domain: Domain) -> bool:
    return any(isinstance(rule, Frequency) for rule in domain.constraints)


def refuges(domain: Domain) -> list[int]:
    """Counts that a path may be forced onto although nobody reported them."""
    paths = [rule for rule in domain.constraints if isinstance(rule, GlobalPath)]
    if domain.labels is not None or not paths:
        return []
    edges = [edge for rule in paths for edge in (rule.min, rule.max) if edge is not None]
    beside = [int(value) + side for rule in paths for value in rule.forbid for side in (-1, 1)]
    return [count for count in (*edges, *beside) if 0 <= count < 2**62]


def restrictions_of(domain: Domain, codes: Ints, times: Ints, calendar: Calendar) -> Restrictions:
    """`codes` are the values of the states after the first, and `times` the steps' intervals."""
    barred, pairs, limits = None, [], []
    for rule in domain.constraints:
        if isinstance(rule, GlobalPath):
            if barred is None:
                barred = np.zeros((len(times), len(codes) + 1), bool)
            barred[:, 1:] |= np.outer(_during(rule, times, calendar), _barred(rule, domain, codes))
        elif isinstance(rule, Frequency):
            limits.append((rule.changes, -(-parse_duration(rule.within) // calendar.step)))
        elif isinstance(rule, SpatialTemporal):
            pairs.append(_travel(rule, np.array([domain.coordinates[code] for code in codes])))
        elif isinstance(rule, Plugin):
            pairs.append(_plugged(rule, domain, codes))
    if len(directions(domain)) > 1:
        pairs.append(np.ones((len(codes), len(codes))))
    hardness = np.zeros((len(pairs), len(codes) + 1, len(codes) + 1))
    for matrix, given in zip(hardness, pairs, strict=True):
        matrix[1:, 1:] = given
        np.fill_diagonal(matrix, 0.0)  # staying put is never hard
    return Restrictions(domain, barred, hardness, np.array(limits, np.int64).reshape(-1, 2))


def _during(rule: GlobalPath, times: Ints, calendar: Calendar) -> Bools:
    def first_from(moment: datetime | None, otherwise: float) -> float:
        return -((calendar.start - moment) // calendar.step) if moment else otherwise

    return (times >= first_from(rule.start, -np.inf)) & (times < first_from(rule.end, np.inf))


def _barred(rule: GlobalPath, domain: Domain, codes: Ints) -> Bools:
    forbidden = set(map(spell, rule.forbid))
    return np.array(
        [
            spell(value) in forbidden
            or (rule.min is not None and value < rule.min)
            or (rule.max is not None and value > rule.max)
            for value in map(domain.label, codes.tolist())
        ],
        bool,
    )


def _travel(rule: SpatialTemporal, places: Floats) -> Floats:
    """Equation 1, on great-circle distances."""
    latitude, longitude = np.radians(places.reshape(-1, 2)).T
    north, east = (np.sin((angle[:, None] - angle) / 2) ** 2 for angle in (latitude, longitude))
    haversine = north + np.outer(np.cos(latitude), np.cos(latitude)) * east
    km = 2 * _EARTH_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))
    return np.minimum(expit((km - rule.km) / (rule.softness or rule.km / 10)), _ALMOST_ONE)


def _plugged(rule: Plugin, domain: Domain, codes: Ints) -> Floats:
    values = [domain.label(code) for code in codes.tolist()]
    hardness, doing = np.zeros((len(values), len(values))), "could not be loaded"
    try:
        function = _load(rule.function)
        for i, j in zip(*np.nonzero(~np.eye(len(values), dtype=bool)), strict=True):
            doing = f"failed on the change from {values[i]!r} to {values[j]!r}"
            hardness[i, j] = given = function(values[i], values[j], **rule.options)
            if not 0 <= hardness[i, j] <= 1:
                raise ValueError(f"it gave {given!r}, not a hardness from 0 to 1")
    except Exception as error:  # a user's code can raise anything
        raise InputError(
            f"variable {domain.name!r}: the {_describe(rule)} {doing}: "
            f"{type(error).__name__}: {error}"
        ) from error
    return hardness


def _load(function: str | Callable[..., Any]) -> Callable[..., Any]:
    if callable(function):
        return function
    place, _, name = function.rpartition(":")
    return runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(function)


def _describe(rule: Constraint) -> str:
    if isinstance(rule, Plugin):
        return f"plug-in {getattr(rule.function, '__name__', rule.function)}"
    settings = msgspec.to_builtins(rule)
    kind = settings.pop("type")
    given = (f"{key} {value}" for key, value in settings.items() if value not in (None, (), []))
    return f"{kind} ({', '.join(given)})"
