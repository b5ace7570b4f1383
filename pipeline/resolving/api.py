"""The public `resolve`: a table of source, object and value in, truths and reliabilities out."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ...data.errors import InputError
from ...data.folder import check_spared, check_writable, replacing, write_record
from ...data.reading.options import ReadOptions
from ...data.results import write_table
from ...data.variables import Constraint
from ...models import registry
from ...models.method import Method
from ..result import Result
from .coded_table import CodedTable, ValueKind, code_table
from .output import record_of, sources_table, truths_table
from .rules import Declared, codes_of, constrain

DEFAULT_METHOD, DEFAULT_TIMED_METHOD = "copy-aware", "copy-aware-ca-dtd"


def resolve(
    table: Any,
    out: str | PathLike[str] | None = None,
    *,
    method: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    values: ValueKind = "auto",
    interval: str | timedelta | None = None,
    constraints: Sequence[Constraint] = (),
    variables: Sequence[Declared] = (),
    complementary: Sequence[str] = (),
    read: ReadOptions | None = None,
) -> Result:
    """Find each object's true value, and write the result folder `out`.

    `table` is a path or a pandas, polars or Arrow table. With a time column, each interval has
    its own truth; `constraints` then hold for every object, `variables` declare single objects,
    and `complementary` names the sources that are outlets or agencies. With no `out`, the result
    lives in a temporary folder for as long as the returned object does.

    >>> rows = {"source": [*"abc"], "object": ["capital"] * 3, "value": ["Bern", "bern", "Zug"]}
    >>> resolve(pa.table(rows)).truths["value"].tolist()
    ['Bern']
    """
    table = fspath(table) if isinstance(table, PathLike) else table
    if out is not None:
        check_writable(Path(out))
        check_spared(Path(out), [table] if isinstance(table, str) else [])
    # Made first, so that a misspelt name is found before a large table is read.
    estimator = registry.create(method, **parameters or {}) if method else None
    coded = code_table(table, read or ReadOptions(), interval, values)
    method = method or (DEFAULT_TIMED_METHOD if coded.calendar else DEFAULT_METHOD)
    estimator = estimator or registry.create(method, **parameters or {})
    if method.lower() in registry.DYNAMIC and not coded.calendar:
        raise InputError(f"{method} follows values in time, and the table has no time column")
    settings = {
        "method": method,
        "parameters": {k: v for k, v in estimator.get_params().items() if k != "known"},
        "constraints": constraints,
        "variables": variables,
        "complementary": complementary,
        "read": read,
    }
    coded = _inform(estimator, method, coded, constraints, variables, complementary)
    estimator.fit(coded.observations)

    folder = Path(out or tempfile.mkdtemp(prefix="truthsift-"))
    with replacing(folder) as draft:
        write_table(draft, "truths", truths := truths_table(coded, estimator))
        write_table(draft, "sources", sources_table(coded, estimator))
        write_record(draft, record_of(table, coded, estimator, settings, truths))
    result = Result(folder)
    if not out:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    return result


def _inform(
    estimator: Method,
    name: str,
    coded: CodedTable,
    constraints: Sequence[Constraint],
    variables: Sequence[Declared],
    complementary: Sequence[str],
) -> CodedTable:
    """Tell a CA-DTD what is known beside the reports."""
    given = constraints or variables or complementary
    if not (coded.calendar and "known" in estimator.get_params()):
        if given:
            lack = f"a form of CA-DTD, not {name}" if coded.calendar else "a time column"
            raise InputError(f"constraints and complementary sources need {lack}")
        return coded
    from ...models.dynamic.timed import Knowledge

    calendar, outlets = coded.calendar, codes_of(complementary, coded.sources, "source")
    coded, domains = (
        constrain(coded, constraints, variables) if constraints or variables else (coded, {})
    )
    estimator.set_params(known=Knowledge(domains, outlets, calendar, _as_dask_tasks))
    return coded


def _as_dask_tasks(tasks: Sequence[Callable[[], Any]]) -> Sequence[Any]:
    import dask

    return dask.compute(*(dask.delayed(task)() for task in tasks), scheduler="threads")
