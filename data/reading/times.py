"""Times in the spellings of platforms, databases and spreadsheets, a column at a time."""

import contextlib
import datetime as dt
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array, Bools, Ints
from ..errors import InputError
from ..schema import TIME
from .cells import as_text, is_empty, mask, matches, tidy, without
from .fields import Fields
from .options import DateOrder, ReadOptions

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_FIRST, _LAST = np.array(["0001-01-02", "9999-12-30"], "datetime64[us]").astype(np.int64)
_NAIVE = pa.timestamp("us")
_MONTHS = pa.array("jan feb mar apr may jun jul aug sep oct nov dec".split())  # noqa: SIM905
# Only abbreviations with one meaning: CST, IST and BST have several.
_ZONE_HOURS = {"": 0, "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONE_HOURS |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MONTH = r"(?P<month>[a-z]{3})[a-z]*\.?"
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
)
_ZONE = r" ?(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
_THEN_CLOCK = rf"(?:(?:t|_|,? |,? at | - ){_CLOCK}{_ZONE})?"
_TWITTER = np.frombuffer(b"Thu Jul 28 16:10:07 +0000 2022", np.uint8)
_TWITTER_WEEKDAYS = np.frombuffer(b"Mon Tue Wed Thu Fri Sat Sun ", np.uint32)
_TWITTER_MONTHS = np.frombuffer(b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", np.uint32)
_SWAPPABLE = r"(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)[-/.]" + _YEAR
_SPELLINGS = [
    rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_THEN_CLOCK}",
    r"(?P<year>\d{4})-(?P<month>\d\d)",
    _SWAPPABLE + _THEN_CLOCK,
    rf"{_WEEKDAY}{_DAY_OF_MONTH}[- /]?{_MONTH}[- /,]*{_YEAR}{_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH}[- ]{_DAY_OF_MONTH},?[- ]{_YEAR}{_THEN_CLOCK}",
    rf"{_WEEKDAY}{_MONTH} {_DAY_OF_MONTH} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
    rf"{_CLOCK} [·-] {_MONTH} {_DAY_OF_MONTH}, {_YEAR}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    rf"(?:[t ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_ZONE})?",
]
_FIRST_EPOCH = 10**8  # 1973
_SPREADSHEET_DAYS = 20_000, 80_000  # 1954 to 2119, counted from the end of 1899
_SPREADSHEET_EPOCH = 25_569


def as_time(column: pa.Array, options: ReadOptions) -> tuple[pa.Array, Bools]:
    """UTC times, and which cells could not be read as one."""
    if pa.types.is_date(column.type):
        column = column.cast(_NAIVE)
    if pa.types.is_dictionary(column.type) or pa.types.is_nested(column.type):
        column = as_text(column)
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


def pick_time(fields: Fields, names: Sequence[str]) -> pa.Array | None:
    """The time column, joined to a `date` column where it holds only the time of day."""
    times = fields.pick(names)
    if times is None or "date" not in fields or times is fields.pick(["date"]):
        return times
    return _with_clock(fields.first("date"), times)


def _with_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    """`clocks`, with the date put before each cell that holds only a time of day."""
    if not (pa.types.is_string(clocks.type) or pa.types.is_time(clocks.type)):
        return clocks
    # Excel holds a time of day on its day zero, and a date at midnight.
    day_zero = r"^\s*(1899-12-3[01] )?"
    bare = matches(as_text(clocks), day_zero + r"\d\d?:\d\d")
    if not bare.any():
        return clocks
    clocks = pc.replace_substring_regex(as_text(clocks), day_zero, "")
    days = pc.replace_substring_regex(tidy(dates), r"[ T]00:00:00[.0]*Z?$", "")
    return pc.if_else(bare, pc.binary_join_element_wise(days, clocks, " "), clocks)


def date_order(column: pa.Array) -> DateOrder | None:
    """The order that dates like 31/01/2024 in this column prove, if any."""
    if not pa.types.is_string(column.type):
        return None
    over_12 = r"(1[3-9]|2\d|3[01])"
    day_first = matches(column, rf"^\s*{over_12}[-/.](0?\d|1[012])[-/.]\d").any()
    month_first = matches(column, rf"^\s*(0?\d|1[012])[-/.]{over_12}[-/.]\d").any()
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"


def _uniform_times(column: pa.Array, zone: str) -> pa.Array | None:
    """The quick way, for a column that is typed, all ISO 8601 or all Twitter's."""
    if is_empty(column):
        return pa.nulls(len(column), TIME)
    if pa.types.is_timestamp(column.type):
        if column.type.tz:
            return column.cast(TIME, safe=False)
        return _in_zone(column.cast(_NAIVE, safe=False), zone)
    sample = str(column[pc.index(column.is_valid(), True).as_py()].as_py())
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if re.fullmatch(r"\d{9,13}", sample):
            counts = column.cast(pa.int64())
            least, most = pc.min_max(counts).as_py().values()
            if least >= _FIRST_EPOCH and most < 10**13:  # longer ones may be dates and times
                return _epoch_times(counts.fill_null(0).to_numpy(), mask(counts.is_valid()))
        elif pa.types.is_string(column.type):
            if " +0000 " in sample:
                return _twitter_times(column)
            if re.search(r":.*(Z|[-+][\d:]+)$", sample[:99]):
                return column.cast(TIME)
            return _in_zone(column.cast(_NAIVE), zone)
    return None


def _twitter_times(texts: pa.Array) -> pa.Array | None:
    """Rearrange the bytes of times spelled as `_TWITTER` into ISO 8601."""
    fixed = texts.drop_null().cast(pa.binary(len(_TWITTER)))
    raw = np.frombuffer(fixed.buffers()[1], np.uint8, offset=fixed.offset * len(_TWITTER))
    raw = raw[: len(fixed) * len(_TWITTER)].reshape(len(fixed), -1)
    weekday, month = raw[:, :8].copy().view(np.uint32).T
    is_month = month == _TWITTER_MONTHS[:, None]
    named = is_month.any(axis=0) & (weekday == _TWITTER_WEEKDAYS[:, None]).any(axis=0)
    if not named.all() or (raw[:, 19:26] != _TWITTER[19:26]).any():
        return None
    iso = np.full((len(raw), 19), ord("-"), np.uint8)
    iso[:, :4], iso[:, 8:] = raw[:, 26:], raw[:, 8:19]
    iso[:, 5], iso[:, 6] = np.add(np.divmod(is_month.argmax(axis=0) + 1, 10), ord("0"))
    spelled = pa.Array.from_buffers(pa.binary(19), len(iso), [None, pa.py_buffer(iso)])
    times = spelled.cast(pa.string()).cast(_NAIVE).cast(TIME)
    return pc.replace_with_mask(pa.nulls(len(texts), TIME), texts.is_valid(), times)


def _in_zone(naive: pa.Array, zone: str) -> pa.Array:
    if zone != "UTC":
        naive = pc.assume_timezone(naive, zone, ambiguous="earliest", nonexistent="latest")
    return naive.cast(TIME)


def _mixed_times(texts: pa.Array, options: ReadOptions) -> pa.Array:
    times = pa.nulls(len(texts), TIME)
    left = np.ones(len(texts), bool)
    # A few stray cells should not send a column of ISO times down the slow way.
    usual = matches(texts, r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|\+00:00)$")
    with contextlib.suppress(pa.ArrowInvalid):
        times = without(texts, ~usual).cast(TIME)
        left = ~usual
    rest = pc.replace_substring_regex(pc.utf8_lower(texts.filter(left)), r"[\s\pZ]+", " ")
    spelled = pa.nulls(len(rest), TIME)
    for spelling in _SPELLINGS:
        fits = matches(rest, f"^{spelling}$")
        if fits.any():
            found = _spelled_times(rest.filter(fits), spelling, options)
            spelled = pc.replace_with_mask(spelled, pa.array(fits), found)
            rest = without(rest, fits)
    filled = len(texts) - texts.null_count
    spelled = pc.coalesce(spelled, _counted_times(rest, options.timezone, filled))
    return pc.replace_with_mask(times, pa.array(left), spelled)


def _counted_times(texts: pa.Array, zone: str, filled: int) -> pa.Array:
    """Time since 1970, a spreadsheet's days, or years. The column has `filled` cells in all."""
    # 1.7E+09 is not among them: the spreadsheet that wrote it threw the hours away.
    numeric = matches(texts, r"^(\d{1,19}([.,]\d*)?|\d\.\d{9,}e\+?[01]?\d)$")
    digits = pc.replace_substring(without(texts, ~numeric), ",", ".")
    counts = digits.cast(pa.float64()).fill_null(0).to_numpy()

    def all_within(low: int, high: int) -> bool:
        return bool(((counts >= low) & (counts < high))[numeric].all())

    if all_within(*_SPREADSHEET_DAYS):
        seconds = np.round((counts - _SPREADSHEET_EPOCH) * 86_400).astype(np.int64)
        return _in_zone(pa.array(seconds * _SECOND, _NAIVE, mask=~numeric), zone)
    if numeric.sum() < filled:
        numeric &= counts >= _FIRST_EPOCH  # among dates, a small number is a slip
    elif all_within(1900, 2100):
        years = (counts - 1970).astype("datetime64[Y]").astype("datetime64[us]")
        return _in_zone(pa.array(years, mask=~numeric), zone)
    return _epoch_times(counts, numeric)


def _epoch_times(counts: Array, valid: Bools) -> pa.Array:
    """Seconds, milliseconds, microseconds or nanoseconds, told apart by their size."""
    scale = np.select([counts < 1e11, counts < 1e14, counts < 1e17], [1e6, 1e3, 1], 1e-3)
    return pa.array(np.round(counts * scale).astype(np.int64), TIME, mask=~valid)


def _spelled_times(texts: pa.Array, spelling: str, options: ReadOptions) -> pa.Array:
    found = pc.extract_regex(texts, f"^{spelling}$")
    parts = dict(zip(found.type.names, found.flatten(), strict=True))

    def text(name: str) -> pa.Array:
        return parts[name] if name in parts else pa.repeat("", len(texts))

    def number(name: str) -> Ints:
        return pc.ascii_lpad(text(name), 1, "0").cast(pa.int64()).to_numpy()

    def equals(name: str, value: str) -> Bools:
        return mask(pc.equal(text(name), value))

    year, day = number("year"), number("day") if "day" in parts else np.ones(len(texts), int)
    year = np.where(matches(text("year"), "^..$"), year + np.where(year < 69, 2000, 1900), year)
    if _MONTH in spelling:
        month = pc.index_in(text("month"), _MONTHS).fill_null(-1).to_numpy() + 1
    else:
        month = number("month")
    if _SWAPPABLE in spelling:
        swap = _month_first(texts, day, month, equals("mark", "."), options.date_order)
        day, month = np.where(swap, month, day), np.where(swap, day, month)
    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (month >= 1) & (month <= 12) & (minute < 60) & (second <= 60)
    valid &= hour <= np.where(equals("half", ""), 24, 12)
    hour = np.where(equals("half", ""), hour, hour % 12 + 12 * equals("half", "p"))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid &= days.astype("datetime64[M]") == months

    zones = pc.index_in(text("zone"), pa.array(list(_ZONE_HOURS)))
    valid &= mask(zones.is_valid())
    offset = np.array(list(_ZONE_HOURS.values()))[zones.fill_null(0).to_numpy()] * 60
    offset += np.where(equals("sign", "-"), -1, 1) * (number("hours") * 60 + number("minutes"))
    parts["fraction"] = pc.utf8_slice_codeunits(pc.ascii_rpad(text("fraction"), 6, "0"), 0, 6)
    seconds = (hour * 60 + minute - offset) * 60 + second
    micros = days.astype(np.int64) * _DAY + seconds * _SECOND + number("fraction")
    times = pa.array(micros, _NAIVE, mask=~valid)
    local = equals("zone", "") & equals("sign", "")
    return pc.if_else(local, _in_zone(times, options.timezone), times.cast(TIME))


def _month_first(
    texts: pa.Array, first: Ints, second: Ints, dotted: Bools, order: DateOrder | None
) -> bool | Bools:
    order = order or date_order(texts)
    if order:
        return order == "month-first"
    # Dates with dots are day first wherever they are written.
    open_question = (first != second) & (first <= 12) & (second <= 12) & ~dotted
    if open_question.any():
        raise InputError(
            f"day and month could be swapped in {texts[int(open_question.argmax())].as_py()!r}:"
            " say which with --date-order day-first or --date-order month-first"
        )
    return second > 12
