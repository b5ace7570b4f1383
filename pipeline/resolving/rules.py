"""Constraints and complementary sources for a table, in the codes that the models take."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.declarations import declared_as, read_toml
from ...data.errors import InputError
from ...data.reading.spellings import canonical
from ...data.variables import Constraint, GlobalPath, Order, Variable, spell
from ...models.dynamic.timed import Domain
from .coded_table import CodedTable

Declared = Variable | Mapping[str, Any]


class _RulesFile(msgspec.Struct, forbid_unknown_fields=True):
    constraints: list[dict[str, Any]] = []
    variable: list[dict[str, Any]] = []


def load_rules(path: Path) -> dict[str, Any]:
    """`resolve`'s `constraints` and `variables`, from a TOML file."""
    try:
        rules = declared_as(_RulesFile, read_toml(path))
        shared = _variable({"name": "every object", "constraints": rules.constraints})
        variables = [_variable(each).relative_to(path.parent) for each in rules.variable]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return {"constraints": shared.relative_to(path.parent).constraints, "variables": variables}


def _variable(declared: Declared) -> Variable:
    """A table has no text, so a variable needs neither phrases nor, mostly, a kind."""
    if isinstance(declared, Variable):
        return declared
    implied = {"kind": "category" if "values" in declared else "count", "about": "value"}
    try:
        return declared_as(Variable, {**implied, **declared})
    except InputError as error:
        owner = f"variable {declared.get('name')!r}: "
        raise InputError(owner + str(error).removeprefix(owner)) from None


def codes_of(names: Sequence[str], among: pa.Array, what: str) -> list[int]:
    codes = pc.index_in(pa.array(names, pa.string()), among).to_pylist()
    if None in codes:
        raise InputError(f"the table has no {what} named {names[codes.index(None)]!r}")
    return codes


def constrain(
    table: CodedTable, constraints: Sequence[Constraint], variables: Sequence[Declared]
) -> tuple[CodedTable, dict[int, Domain]]:
    """Each constrained object's domain. Listed values get codes of their own, in their order."""
    shared = _variable({"name": "every object", "constraints": constraints}).constraints
    declared = [_variable(each) for each in variables]
    named = codes_of([each.name for each in declared], table.objects, "object")
    own = dict(zip(named, declared, strict=True))
    names, spellings = table.objects.to_pylist(), table.values.to_pylist()
    labels: list[Any] = [
        text if np.isnan(number) else int(number) if number.is_integer() else number
        for text, number in zip(spellings, table.numbers.tolist(), strict=True)
    ]
    places: list[tuple[float, float] | None] = [None] * len(labels)
    thing, value = table.observations.object, table.observations.value.copy()
    for code, variable in own.items():
        if variable.labels is None:
            continue
        rows, listed = np.flatnonzero(thing == code), [spell(label) for label in variable.labels]
        given = table.values.take(value[rows])
        place = pc.index_in(canonical(given), canonical(pa.array(listed)))
        if place.null_count:
            raise InputError(
                f"{variable.name!r} is reported as {given.filter(place.is_null())[0].as_py()!r}, "
                f"which is not one of its values: {', '.join(listed)}"
            )
        value[rows] = len(labels) + place.to_numpy()
        labels += variable.labels
        spellings += listed
        places += [choice.at for choice in variable.choices] or [None] * len(listed)

    wordy = np.array([isinstance(label, str) for label in labels])
    wordy[len(table.values) :] = False
    has_words = np.bincount(thing, wordy[value]) > 0
    domains = {}
    for code in range(len(names)) if shared else own:
        rules = (*shared, *(own[code].constraints if code in own else ()))
        if has_words[code] and any(map(_compares, rules)):
            raise InputError(
                f"{names[code]!r} has values that are not numbers, so they have no order; "
                'list them in order, as values = ["low", "high"]'
            )
        domains[code] = Domain(
            name=names[code], labels=labels, constraints=rules, coordinates=places
        )
    numbers = np.append(table.numbers, np.full(len(labels) - len(table.values), np.nan))
    # Constraints choose among the reported values, so nothing is averaged.
    observations = replace(table.observations, value=value, numbers=None)
    coded = replace(table, observations=observations, values=pa.array(spellings), numbers=numbers)
    return coded, domains


def _compares(rule: Constraint) -> bool:
    bounded = isinstance(rule, GlobalPath) and (rule.min, rule.max) != (None, None)
    return bounded or isinstance(rule, Order)
