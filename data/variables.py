"""Facts that change, and the constraints on how they change, as an event file declares them.

>>> Variable(name="arrest", kind="flag", about=["suspect arrested"], constraints=[Order()]).labels
(False, True)
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from .errors import InputError

_UNITS = {
    spelling: seconds
    for seconds, spellings in {
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86_400: "d day days",
        604_800: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_TERM = r"(\d{1,9}(?:\.\d{1,9})?)\s*([a-z]+)\s*"
_MOST_CHANGES = 1_000_000
_LONGEST = timedelta(days=36_525)


def parse_duration(duration: str | timedelta) -> timedelta:
    """A length of time such as "15m", "1h30m" or "2 days", in whole seconds.

    >>> parse_duration("1h30m").total_seconds()
    5400.0
    """
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    else:
        text = str(duration).strip().lower()
        terms = re.findall(_TERM, text) if re.fullmatch(f"(?:{_TERM})+", text) else []
        if not terms or any(unit not in _UNITS for _, unit in terms):
            raise InputError(
                f'{duration!r} is not a length of time; write it like "30s", "15m", "1h" or "2d"'
            )
        seconds = sum(float(amount) * _UNITS[unit] for amount, unit in terms)
    if not 1 <= seconds <= _LONGEST.total_seconds():
        raise InputError(f"the length of time {duration!r} must be between 1 second and 100 years")
    return timedelta(seconds=round(seconds))


def _moment(given: object) -> datetime:
    try:
        moment = datetime.fromisoformat(given.isoformat() if isinstance(given, date) else given)  # type: ignore[arg-type]
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{given!r} is not a time; write it like 2024-05-31T18:00:00Z") from None


def _phrases(given: str | Iterable[str], owner: str) -> tuple[str, ...]:
    phrases = (given,) if isinstance(given, str) else tuple(given)
    for phrase in phrases:
        if not any(character.isalnum() for character in phrase):
            raise InputError(f"{owner}: the phrase {phrase!r} has no words")
    return phrases


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, uses in Counter(names).items() if uses > 1), None)


class _Declared(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class _Windowed(_Declared, frozen=True, kw_only=True):
    """From `start` up to, but not including, `end`. A time with no zone is UTC."""

    start: Any = None
    end: Any = None

    def __post_init__(self) -> None:
        for edge in ("start", "end"):
            if getattr(self, edge) is not None:
                force_setattr(self, edge, _moment(getattr(self, edge)))
        if self.start and self.end and self.start >= self.end:
            raise InputError(f"start ({self.start}) must come before end ({self.end})")


class Order(_Declared, frozen=True, kw_only=True, tag="order"):
    """The value moves one way only: by size, from false to true, or in the order listed."""

    direction: Literal["up", "down"] = "up"

    def __post_init__(self) -> None:
        if self.direction not in ("up", "down"):
            raise InputError(f'an order\'s direction is "up" or "down", not {self.direction!r}')


class GlobalPath(_Windowed, frozen=True, kw_only=True, tag="global-path"):
    """Values that are impossible, always or in the intervals that begin within a window."""

    forbid: Sequence[bool | int | str] = ()
    min: int | None = None
    max: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        force_setattr(self, "forbid", tuple(self.forbid))
        if not self.forbid and self.min is None and self.max is None:
            raise InputError("a global-path constraint needs forbid, min or max")
        if any(not 0 <= bound < 2**62 for bound in (self.min or 0, self.max or 0)):
            raise InputError("a global-path constraint's min and max are counts, from 0 up")


class Frequency(_Declared, frozen=True, kw_only=True, tag="frequency"):
    """At most `changes` changes in any stretch of time as long as `within`."""

    changes: int
    within: str

    def __post_init__(self) -> None:
        parse_duration(self.within)
        if not 1 <= self.changes <= _MOST_CHANGES:
            raise InputError(
                f"a frequency constraint allows at least 1 change, and at most {_MOST_CHANGES:,}"
            )


class SpatialTemporal(_Declared, frozen=True, kw_only=True, tag="spatial-temporal"):
    """Moving more than `km` in one interval is hard (equation 1).

    `softness` is the paper's tau, in kilometres; a tenth of `km` unless given.
    """

    km: float
    softness: float | None = None

    def __post_init__(self) -> None:
        if not all(0 < x < math.inf for x in (self.km, self.softness) if x is not None):
            raise InputError("a spatial-temporal constraint's km and softness must be above 0")


class Plugin(_Declared, frozen=True, kw_only=True, tag="plugin"):
    """`function(before, after, **options)` gives a change's hardness, from 0 (free) to 1 (never).

    It is a callable, or names one as "rules.py:name" or "package.module:name".
    """

    function: Any
    options: dict[str, Any] = {}

    def __post_init__(self) -> None:
        named = isinstance(self.function, str) and re.fullmatch(r".+:\w+", self.function)
        if not (named or callable(self.function)):
            raise InputError(
                f'a plug-in\'s function is written like "rules.py:name", not {self.function!r}'
            )


Constraint = Order | GlobalPath | Frequency | SpatialTemporal | Plugin


class Value(_Declared, frozen=True, kw_only=True):
    """One value of a category. `about` is its name unless given; `at` is latitude, longitude."""

    name: str
    about: str | Sequence[str] = ()
    at: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "about", _phrases(self.about or self.name, f"value {self.name!r}"))
        if self.at and not (abs(self.at[0]) <= 90 and abs(self.at[1]) <= 180):
            raise InputError(f"value {self.name!r}: at is [latitude, longitude], in degrees")


class Variable(_Windowed, frozen=True, kw_only=True):
    """A fact to follow. Only posts between `start` and `end` are read for it."""

    name: str
    kind: Literal["count", "flag", "category"]
    about: str | Sequence[str] = ()
    exclude: str | Sequence[str] = ()
    values: Sequence[str | Value] = ()
    claim: str | None = None  # a claim's id, to follow as a flag in place of `about`
    constraints: Sequence[Constraint] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        owner = f"variable {self.name!r}"
        force_setattr(self, "about", _phrases(self.about, owner))
        force_setattr(self, "exclude", _phrases(self.exclude, owner))
        force_setattr(self, "values", tuple(self.choices))
        force_setattr(self, "constraints", tuple(self.constraints))
        for problem in (self._problem(), *map(self._misfit, self.constraints)):
            if problem:
                raise InputError(f"{owner}: {problem}")

    @property
    def choices(self) -> list[Value]:
        """A category's values, with bare names spelled out."""
        return [Value(name=value) if isinstance(value, str) else value for value in self.values]

    @property
    def labels(self) -> tuple[bool | str, ...] | None:
        """Every possible value, in order; None for a count, whose values come from the posts."""
        if self.kind == "count":
            return None
        return (False, True) if self.kind == "flag" else tuple(v.name for v in self.choices)

    def relative_to(self, folder: Path) -> Self:
        """The same variable, with its plug-ins' files looked for in `folder`."""
        constraints = [
            replace(rule, function=str(folder / rule.function))
            if isinstance(rule, Plugin) and ".py:" in str(rule.function)
            else rule
            for rule in self.constraints
        ]
        return replace(self, constraints=tuple(constraints))

    def _problem(self) -> str | None:
        if not self.name.strip():
            return "the name is empty"
        if self.kind not in ("count", "flag", "category"):
            return f'kind is "count", "flag" or "category", not {self.kind!r}'
        if self.claim is not None and (self.kind != "flag" or self.about):
            return 'a claim is followed with kind = "flag" and no about'
        if self.kind == "category":
            if twice := _repeated(value.name for value in self.choices):
                return f"the value {twice!r} is listed twice"
            return None if self.values else 'a category needs values, such as ["north", "south"]'
        if self.values:
            return f"a {self.kind} takes no values; only a category does"
        if not self.about and self.claim is None:
            return 'say how posts speak of it, such as about = ["dead", "killed"]'
        return None

    def _misfit(self, rule: object) -> str | None:
        if not isinstance(rule, Constraint):
            return f"{rule!r} is not a constraint; wrap a function as Plugin(function=...)"
        if isinstance(rule, SpatialTemporal) and not (
            self.values and all(value.at for value in self.choices)
        ):
            return (
                "a spatial-temporal constraint needs a category with at = [lat, lon] on each value"
            )
        if not isinstance(rule, GlobalPath):
            return None
        if self.labels is None:
            unknown = [value for value in rule.forbid if not spell(value).isdecimal()]
            advice = "a category lists its values, as values = [...]"
            return f"a count cannot be {unknown[0]!r}; {advice}" if unknown else None
        if rule.min is not None or rule.max is not None:
            return "min and max are for counts; list the impossible values under forbid"
        known = [spell(label) for label in self.labels]
        unknown = [value for value in rule.forbid if spell(value) not in known]
        return (
            f"forbid names {unknown[0]!r}; the values are {', '.join(known)}" if unknown else None
        )


# What a run follows if it is told nothing, so far as the posts report it.
TOLLS = (
    Variable(name="deaths", kind="count", about=["dead", "killed"]),
    Variable(name="injured", kind="count", about=["injured", "wounded"]),
    Variable(name="missing", kind="count", about=["missing"]),
)


def spell(value: object) -> str:
    """A value as timelines show it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def check_names(variables: Iterable[Variable]) -> None:
    if twice := _repeated(variable.name for variable in variables):
        raise InputError(f"two variables are named {twice!r}; give each a name of its own")
