"""Times in the spellings of platforms, databases and spreadsheets, a column at a time."""

import contextlib
import datetime as dt
import re
import zoneinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array, Bools
from ..errors import InputError
from ..formats.layout import CALENDAR
from ..schema import TIME
from .cells import as_text, is_empty, joined, mask, matches, replaced, tidy, without
from .options import DateOrder, ReadOptions

_FIRST, _LAST = np.array(["0001-01-02", "9999-12-30"], "datetime64[us]").astype(np.int64)
_NAIVE, _DURATION = pa.timestamp("us"), pa.duration("us")
_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_ZONES = {name: offset for offset, names in CALENDAR["zones"].items() for name in names}
VAGUE_ZONE = r"(?i) ([a-z]{2,3}t|[a-z. ]+ time)$"
# What a page shows in place of a date: an age, a day with no year, or only the time of day.
UNDATED = (
    r"(?i)\bago\W*($|\()|\b(yesterday|today|now|hace|il y a|vor|há|lalu|önce)\b|назад|[前昨今刚전]"
    r"|^\s*(\d\d?\s?\pL+\.?|\pL+\.? \d\d?|\d\d?[-/月]\d\d?日?)?"
    r"(,?( at)? ?\d\d?:\d\d( ?[ap]m)?)?\s*$"
)
_PARTS = (
    r"^(?:(?P<before>.*?)[ t_])??(?P<hour>\d\d?)[:.h](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?P<zone>(?: [a-z. ]+ time| ?[a-z]{1,4})?(?: ?[-+]\d\d?(?::?\d\d)?)?)(?: ?[\[(].*[\])])?"
    r"(?P<after> \d{4}| [·-] .*)?$"
)
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)[t _]?([0-2]\d)([0-5]\d)([0-5]\d)?(\D.*)?$"
_DOTTED_DATE = r"^\d+\.\d+\.\d+\.?$|^\w+\.? \d\d\.\d\d$"
_DAY_ZERO = r"^\s*1899-12-3[01] "  # where Excel holds a time of day
_FIRST_EPOCH = 10**8  # 1973
_SPREADSHEET_DAYS = 20_000, 80_000  # 1954 to 2119, counted from the end of 1899
_SPREADSHEET_EPOCH = 25_569


class SwappableDates(InputError):
    """Nothing shows whether the day or the month comes first."""


def as_time(
    column: pa.Array, options: ReadOptions, zones: pa.Array | None = None
) -> tuple[pa.Array, Bools]:
    """UTC times, and which cells could not be read. `zones` serve the times that name none."""
    if pa.types.is_date(column.type):
        column = column.cast(_NAIVE)
    if pa.types.is_dictionary(column.type) or pa.types.is_nested(column.type):
        column = as_text(column)
    if zones is not None and not is_empty(zones):
        return _with_zones(column, options, zones)
    times, given = _uniform_times(column, options.timezone), column.is_valid()
    if times is None:
        encoded = column.dictionary_encode()
        distinct = tidy(encoded.dictionary)
        times = _mixed_times(distinct, options).take(encoded.indices)
        given = distinct.is_valid().take(encoded.indices)
    micros = times.cast(pa.int64()).fill_null(0).to_numpy()
    times = without(times, (micros < _FIRST) | (micros > _LAST))
    return times, mask(pc.and_not(given, times.is_valid()))


def parse_time(text: str, options: ReadOptions) -> dt.datetime:
    """One time that a user typed."""
    time = as_time(pa.array([text], pa.string()), options)[0][0].as_py()
    if time is None or re.fullmatch(r"\s*\d{1,7}\s*", text):
        raise InputError(f"{text!r} is not a time: write it like 2024-01-31 or 2024-01-31T14:00")
    return time


def with_dates(clocks: pa.Array, dates: pa.Array) -> pa.Array:
    """`clocks`, with the date put before each cell that holds only a time of day."""
    if not (pa.types.is_string(clocks.type) or pa.types.is_time(clocks.type)):
        return clocks
    bare = matches(as_text(clocks), rf"({_DAY_ZERO}|^\s*)\d\d?:\d\d[^·]*$")
    if not bare.any():
        return clocks
    clocks = replaced(as_text(clocks), _DAY_ZERO, "")
    days = replaced(tidy(dates), r"[ T]00:00:00[.0]*Z?$", "")
    return pc.if_else(bare, joined(days, " ", clocks), clocks)


def date_order(column: pa.Array) -> DateOrder | None:
    """The order that dates like 31/01/2024 in this column prove, if any."""
    if not pa.types.is_string(column.type) or not matches(column[:99], r"^\s*\d\d?[-/.]").any():
        return None
    over_12 = r"(1[3-9]|2\d|3[01])"
    day_first = matches(column, rf"^\s*{over_12}[-/.](0?\d|1[012])[-/.]\d").any()
    month_first = matches(column, rf"^\s*(0?\d|1[012])[-/.]{over_12}[-/.]\d").any()
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"


def _with_zones(column: pa.Array, options: ReadOptions, zones: pa.Array) -> tuple[pa.Array, Bools]:
    times, unread = as_time(column, options)
    names = tidy(zones)
    order = options.date_order or date_order(column)
    for name in names.drop_null().unique().to_pylist():
        if zone := _zone(name):
            rows = mask(pc.equal(names, name))
            local = as_time(column.filter(rows), ReadOptions(timezone=zone, date_order=order))[0]
            times = pc.replace_with_mask(times, rows, local)
    return times, unread


def _zone(name: str) -> str | None:
    """A zone as Arrow takes it, from an offset, an abbreviation or a name like Europe/Paris."""
    if offset := re.fullmatch(r"(?:[a-zA-Z]* ?)([-+]?)([01]?\d):?([0-5]\d)?", name):
        return f"{offset[1] or '+'}{offset[2]:0>2}:{offset[3] or '00'}"
    with contextlib.suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name).key if "/" in name else _ZONES.get(name.lower())
    return None


def _in_zone(naive: pa.Array, zone: str) -> pa.Array:
    if zone != "UTC":
        naive = pc.assume_timezone(naive, zone, ambiguous="earliest", nonexistent="latest")
    return naive.cast(TIME)


def _uniform_times(column: pa.Array, zone: str) -> pa.Array | None:
    """The quick way, for a column that is typed, or all in one of the usual spellings."""
    if is_empty(column):
        return pa.nulls(len(column), TIME)
    if pa.types.is_timestamp(column.type):
        if column.type.tz:
            return column.cast(TIME, safe=False)
        return _in_zone(column.cast(_NAIVE, safe=False), zone)
    sample = str(column[pc.index(column.is_valid(), True).as_py()].as_py())
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if re.fullmatch(r"1[0-8]\d{8}(\d{3}|\d{6})?(\.\d+)?", sample):
            counts = column.cast(pa.float64(), safe=False)
            if pc.min(counts).as_py() >= _FIRST_EPOCH:
                return _epoch_times(counts.fill_null(0).to_numpy(), mask(pc.is_finite(counts)))
        elif pa.types.is_string(column.type):
            if re.search(r" [-+]\d{4} \d{4}$", sample):
                encoded = column.dictionary_encode()
                times = pc.strptime(encoded.dictionary, _TWITTER, "us")
                return times.cast(TIME).take(encoded.indices)
            if re.search(r":.*(Z|[-+][\d:]+)$", sample[:99]):
                return column.cast(TIME)
            return _in_zone(column.cast(_NAIVE), zone)
    return None


def _mixed_times(texts: pa.Array, options: ReadOptions) -> pa.Array:
    times, usual = pa.nulls(len(texts), TIME), np.zeros(len(texts), bool)
    # A few stray cells should not send a column of ISO times down the slow way.
    iso = matches(texts, r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|\+00:00)$")
    with contextlib.suppress(pa.ArrowInvalid):
        times, usual = without(texts, ~iso).cast(TIME), iso
    rest = replaced(pc.utf8_lower(texts.filter(~usual)), r"[\s\pZ]{2,}|[^\PZ ]|\t", " ")
    rest = replaced(replaced(rest, r'^"(.*)"$', r"\1"), r"([ap])\. m\.", r"\1m")
    rest = replaced(rest, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
    rest = replaced(rest, r"(:\d\d):(\D|$)", r"\1\2")  # where that found no seconds
    counted = matches(rest, r"^(\d{1,19}([.,]\d*)?|\d\.\d{9,}e\+?[01]?\d)$")
    counted &= ~matches(rest, r"^(19|20)\d\d[01]\d[0-3]\d$")
    spelled = _spelled_times(without(rest, counted), options)
    filled = len(texts) - texts.null_count
    numbers = _counted_times(without(rest, ~counted), options.timezone, filled)
    return pc.replace_with_mask(times, ~usual, pc.coalesce(spelled, numbers))


def _counted_times(texts: pa.Array, zone: str, filled: int) -> pa.Array:
    """Time since 1970, a spreadsheet's days, or years. The column has `filled` cells in all."""
    numeric = mask(texts.is_valid())
    counts = pc.replace_substring(texts, ",", ".").cast(pa.float64()).fill_null(0).to_numpy()

    def all_within(low: int, high: int) -> bool:
        return bool(((counts >= low) & (counts < high))[numeric].all())

    if all_within(*_SPREADSHEET_DAYS):
        seconds = np.round((counts - _SPREADSHEET_EPOCH) * 86_400).astype(np.int64)
        return _in_zone(pa.array(seconds, pa.timestamp("s"), mask=~numeric).cast(_NAIVE), zone)
    if numeric.sum() < filled:
        numeric &= counts >= _FIRST_EPOCH  # among dates, a small number is a slip
    elif all_within(1900, 2100):
        return _in_zone(pc.strptime(texts, "%Y", "us", error_is_null=True), zone)
    return _epoch_times(counts, numeric)


def _epoch_times(counts: Array, valid: Bools) -> pa.Array:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by their size."""
    counts = np.where(valid & (counts < 9e18), counts, 9e18)
    scale = np.select([counts < 1e11, counts < 1e14, counts < 1e17], [1e6, 1e3, 1], 1e-3)
    return pa.array(np.round(counts * scale).astype(np.int64), TIME, mask=counts == 9e18)


def _spelled_times(texts: pa.Array, options: ReadOptions) -> pa.Array:
    """A date, a time of day and a zone, each read by itself. Dates and zones are few."""
    found = pc.extract_regex(without(texts, matches(texts, _DOTTED_DATE)), _PARTS)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    dates = pc.coalesce(joined(parts["before"], parts["after"]), texts).dictionary_encode()
    numeric = dates.dictionary.filter(matches(dates.dictionary, r"^\d\d?\D"))
    order = options.date_order or date_order(numeric)
    days = pa.array([_day(each, order) for each in dates.dictionary.to_pylist()], _NAIVE)
    clocks = pc.if_else(found.is_valid(), _clocks(parts), pa.scalar(0, _DURATION))
    naive, zones = pc.add(days.take(dates.indices), clocks), parts["zone"].fill_null("")
    times = pa.nulls(len(texts), TIME)
    for name in zones.unique().to_pylist():
        # The user's zone also serves a name with several meanings.
        open_name = options.timezone != "UTC" and re.fullmatch(VAGUE_ZONE, name)
        if zone := _zone(name.strip()) or (options.timezone if open_name or not name else None):
            rows = mask(pc.equal(zones, name))
            times = pc.replace_with_mask(times, rows, _in_zone(naive.filter(rows), zone))
    return times


def _clocks(parts: dict[str, pa.Array]) -> pa.Array:
    """The time since midnight."""
    clock = joined(parts["hour"], ":", parts["minute"], ":", pc.ascii_lpad(parts["second"], 2, "0"))
    whole_day = pc.equal(clock, "24:00:00")
    read = pc.if_else(
        pc.equal(parts["half"], ""),
        pc.strptime(clock, "%H:%M:%S", "us", error_is_null=True),
        pc.strptime(joined(clock, parts["half"], "m"), "%I:%M:%S%p", "us", error_is_null=True),
    )
    since = pc.subtract(read, pa.scalar(dt.datetime(1900, 1, 1), _NAIVE))
    micros = pc.utf8_slice_codeunits(pc.ascii_rpad(parts["fraction"], 6, "0"), 0, 6)
    since = pc.add(since, micros.cast(pa.int64()).cast(_DURATION))
    return pc.if_else(whole_day, pa.scalar(dt.timedelta(days=1), _DURATION), since)


def _day(text: str, order: DateOrder | None) -> dt.datetime | None:
    months, shapes = CALENDAR["months"], CALENDAR["dates"]
    words = [
        next((month for month, begins in months.items() if re.match(begins, word)), word)
        for word in re.findall(r"[a-zà-ÿа-я]+|\d+", re.sub(CALENDAR["filler"], "", text))
    ]
    spelled = " ".join(words)
    form = next((form for shape, form in shapes.items() if re.fullmatch(shape, spelled)), "")
    if form.endswith("%Y") and len(words[-1]) == 2:
        form = form.replace("%Y", "%y")
    if form.startswith("%d %m"):
        first, second = int(words[0]), int(words[1])
        # Dates with dots are day first wherever they are written.
        if not order and first != second and max(first, second) <= 12 and "." not in text:
            raise SwappableDates(
                f"day and month could be swapped in {text!r}:"
                " say which with --date-order day-first or --date-order month-first"
            )
        if order == "month-first" or (not order and second > 12):
            form = form.replace("%d %m", "%m %d")
    try:
        return dt.datetime.strptime(spelled, form) if form else None
    except ValueError:
        return None
