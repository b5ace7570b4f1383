"""scikit-learn's parameter protocol, which every method follows."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from ..data.errors import InputError


@dataclass(kw_only=True)
class Estimator:
    """Settings are dataclass fields; results are attributes that end in an underscore.

    `sklearn.base.clone` and parameter grids work on it, without the cost of importing them.
    """

    # The least and the most that each numeric setting may be.
    limits: ClassVar[dict[str, tuple[float, float]]] = {}
    usual_limits: ClassVar[tuple[float, float]] = 0, math.inf

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known: dict[str, Any] = {setting.name: setting.default for setting in fields(self)}
        for name, value in params.items():
            if name not in known:
                raise InputError(
                    f"{type(self).__name__} has no setting {name!r}; it has: {', '.join(known)}"
                )
            if isinstance(known[name], int | float) and not _fits(value, known[name]):
                kind = "whole number" if type(known[name]) is int else "value"
                raise InputError(f"{name} takes a {kind} like {known[name]}, not {value!r}")
            setattr(self, name, value)
        return self

    def check(self) -> None:
        for name, value in self.get_params().items():
            least, most = self.limits.get(name, self.usual_limits)
            if isinstance(value, Real) and not least <= float(value) <= most:
                end = f"to {most:,}" if most < math.inf else "up"
                raise InputError(f"the setting {name} runs from {least:,} {end}, not {value}")


def _fits(value: Any, example: float) -> bool:
    kind = Integral if isinstance(example, int) else Real
    return isinstance(value, kind) and math.isfinite(value)
