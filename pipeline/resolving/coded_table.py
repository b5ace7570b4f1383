"""A user's table of source, object, value and time, as integer codes and what they stand for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Floats, Ints
from ...data.errors import InputError
from ...data.reading.options import ReadOptions
from ...data.reading.spellings import NUMBER, canonical
from ...data.reading.tables import Column, read_table
from ...data.variables import parse_duration
from ...models.dynamic.timed import Calendar
from ...models.observations import Observations

ValueKind = Literal["auto", "categories", "numbers"]

COLUMNS = (
    Column("source", ("worker", "annotator", "rater", "user", "author")),
    Column("object", ("task", "item", "variable", "question", "entity")),
    Column("value", ("label", "answer")),
    Column("time", ("timestamp", "datetime", "date"), kind="time", required=False),
)
NO_INTERVALS = "none"  # times only say which of a source's reports is its last
_MICROSECOND, _HOUR = timedelta(microseconds=1), timedelta(hours=1)
_STEP_NUMBERS = timedelta(days=100)  # times such as 1, 2, 3 are read as seconds into 1970
_EPOCH = datetime.fromtimestamp(0, UTC)
# Numbers are measurements if fewer than this share of the claims on a shared cell have an equal.
_RARE_AGREEMENT = 0.2
_ENOUGH_TO_TELL = 30  # a few whole numbers that differ are more likely counts or codes


@dataclass(frozen=True)
class CodedTable:
    """Codes follow sorted order, numerically for numbers, so the order of rows cannot matter."""

    observations: Observations
    sources: pa.Array
    objects: pa.Array
    values: pa.Array  # each in its most common spelling
    numbers: Floats  # NaN for a value that is not a number
    calendar: Calendar | None
    empty_rows: int


def code_table(
    source: Any, options: ReadOptions, interval: str | timedelta | None, kind: ValueKind
) -> CodedTable:
    if kind not in ("auto", "categories", "numbers"):
        raise InputError(f"values are 'auto', 'categories' or 'numbers', not {kind!r}")
    whole = read_table(source, COLUMNS, options)
    table = whole.filter(whole["value"].is_valid()) if whole["value"].null_count else whole
    place = f"{source}, line" if isinstance(source, str) else "the table, row"
    if not len(table):
        raise InputError(f"{place.rpartition(',')[0]} has no row with a value")
    if "time" in table.column_names and table["time"].null_count == len(table):
        table = table.drop_columns("time")
    for name in table.column_names:
        if table[name].null_count:
            line = table["line"].filter(table[name].is_null())[0]
            raise InputError(f"{place} {line}: there is a value but no {name}")

    with ThreadPoolExecutor() as threads:
        names = threads.map(_codes, [table["source"], table["object"]])
        value, values, numbers = _value_codes(table["value"])
        (who, sources), (what, objects) = names
    if kind == "numbers" and np.isnan(numbers).any():
        row = int(np.isnan(numbers[value]).argmax())
        raise InputError(
            f"{place} {table['line'][row]}: {table['value'][row].as_py()[:60]!r} is not a number"
        )
    observations, calendar = Observations(source=who, object=what, value=value), None
    if "time" in table.column_names:
        time = table["time"].cast(pa.int64()).to_numpy()
        if interval != NO_INTERVALS:
            calendar = _calendar(time, what, interval)
            since = time - (calendar.start - _EPOCH) // _MICROSECOND
            observations = replace(observations, interval=since // (calendar.step // _MICROSECOND))
        # The value settles which of a source's reports is its last where the time does not.
        observations = observations.take(np.lexsort((value, time)))
    elif interval not in (None, NO_INTERVALS):
        raise InputError("an interval needs a time column; name one with --column time=NAME")
    elif len(observations.facts.row) < len(observations):
        observations = observations.take(np.argsort(value))
    if kind == "numbers" or (kind == "auto" and _measured(observations, numbers)):
        observations = replace(observations, numbers=numbers)
    empty = len(whole) - len(table)
    return CodedTable(observations, sources, objects, values, numbers, calendar, empty)


def _codes(column: pa.ChunkedArray | pa.Array) -> tuple[Ints, pa.Array]:
    encoded = pa.chunked_array(column).dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    return rank[encoded.indices.to_numpy()], encoded.dictionary.take(order)


def _value_codes(column: pa.ChunkedArray) -> tuple[Ints, pa.Array, Floats]:
    spelling, spellings = _codes(column)
    meaning, meanings = _codes(pa.chunked_array([canonical(spellings)]))
    numeric = pc.if_else(pc.match_substring_regex(meanings, NUMBER), meanings, None)
    numbers = numeric.cast(pa.float64()).to_numpy(zero_copy_only=False)
    numbers = np.where(np.abs(numbers) < 1e100, numbers, np.nan)
    order = np.argsort(numbers, kind="stable")
    code = np.argsort(order)[meaning]
    commonest_first = np.lexsort((-np.bincount(spelling), code))
    _, first = np.unique(code[commonest_first], return_index=True)
    return code[spelling], spellings.take(commonest_first[first]), numbers[order]


def _calendar(time: Ints, thing: Ints, interval: str | timedelta | None) -> Calendar:
    """By default the table's own step, or an hour if each report has a moment to itself."""
    first = int(time.min())
    if interval is None:
        moments, moment = np.unique(time, return_inverse=True)
        step = int(np.gcd.reduce(moments - first)) * _MICROSECOND
        cells = pc.count_distinct(pa.array(thing * len(moments) + moment)).as_py()
        counted = first >= 0 and moments[-1] < _STEP_NUMBERS // _MICROSECOND
        if step >= _HOUR or (step >= timedelta(seconds=1) and (counted or 2 * cells <= len(time))):
            return Calendar(_EPOCH + first * _MICROSECOND, step)
        if not step:
            return Calendar(_EPOCH + first * _MICROSECOND, _HOUR)
    step = parse_duration(interval or _HOUR)
    return Calendar(_EPOCH + first * _MICROSECOND // step * step, step)


def _measured(observations: Observations, numbers: Floats) -> bool:
    if np.isnan(numbers).any():
        return False
    facts = observations.facts
    shared = facts.votes[facts.cell_total(facts.votes) > 1].sum()
    if shared < _ENOUGH_TO_TELL and not (numbers % 1).any():
        return False
    return bool(facts.votes[facts.votes > 1].sum() < _RARE_AGREEMENT * shared)
