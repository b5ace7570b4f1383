"""Tables, and the times and numbers in them."""

import datetime as dt
import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.data.reading import tables
from truthsift.data.reading.cells import as_number
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.tables import Column, read_table
from truthsift.data.reading.times import as_time

COLUMNS = [
    Column("source", ("worker",)),
    Column("value"),
    Column("time", ("date",), "time", required=False),
    Column("post", kind="id", required=False),
]
FRAME = pd.DataFrame(
    {
        "Value": ["NA", "12", None],
        "Worker": [1, 2, 3],
        "extra": "x",
        "date": pd.to_datetime(["2024-01-24"] * 3),
        "post": [5.0, 1250.0, None],
    }
)
DAY = dt.datetime(2024, 1, 24, tzinfo=dt.UTC)
EXPECTED = {
    "source": ["1", "2", "3"],
    "value": ["NA", "12", None],
    "time": [DAY] * 3,
    "post": ["5", "1250", None],
}


@pytest.mark.parametrize(
    ("write", "first_line"),
    [
        (lambda path: FRAME.to_csv(path), 2),
        (lambda path: FRAME.to_csv(path, sep=";", date_format="%d.%m.%Y"), 2),
        (lambda path: FRAME.to_csv(path, sep="\t", compression="gzip"), 2),
        (lambda path: FRAME.to_parquet(path), 1),
        (lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"), 1),
        (lambda path: FRAME.to_excel(path, startrow=3, engine="xlsxwriter"), 5),
    ],
)
@pytest.mark.parametrize("block_bytes", [20, 1 << 20])
def test_files(tmp_path, monkeypatch, write, first_line, block_bytes):
    monkeypatch.setattr(tables, "BLOCK_BYTES", block_bytes)
    write(tmp_path / "table.xlsx")
    lines = list(range(first_line, first_line + 3))
    assert read_table(tmp_path / "table.xlsx", COLUMNS).to_pydict() == EXPECTED | {"line": lines}


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_frames(convert):
    assert read_table(convert(FRAME), COLUMNS).to_pydict() == EXPECTED | {"line": [1, 2, 3]}


def test_an_absent_optional_column_is_left_out():
    table = read_table(FRAME[["Worker", "extra"]], COLUMNS, ReadOptions(columns={"value": "extra"}))
    assert table.column_names == ["source", "value", "line"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("source,answer\na,b\n", "no value column among 'source', 'answer'"),
        ("source,value\na,b\n\na,b,c\n", "line 4: expected 2 cells"),
        ("source,value,time\na,b,soon\n", "line 2: time 'soon'"),
        ("source,value,time\na,b,03/04/2024\n", "--date-order"),
        ('{"source": "a", "value": 1}\n{"source"\n', "line 2: cut off"),
        ('{"source": {"0": "a"}, "value": {"0": 1}}', "line 1: source holds a list or an object"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "table").write_text(content)
    with pytest.raises(InputError, match=f"table.*{message}"):
        read_table(tmp_path / "table", COLUMNS)


@pytest.mark.parametrize(
    ("cells", "whole", "numbers"),
    [
        (["1.250", "1.234.567", "1,234,567", "1 250"], True, [1250, 1234567, 1234567, 1250]),
        (["１２", "7.0", "1,250.00"], True, [12, 7, 1250]),
        (["(0.5)", "0.5-", "−1", "50%"], False, [-0.5, -0.5, -1, 0.5]),
        (["0,250", "n/a", " 1 "], False, [0.25, None, 1]),
    ],
)
def test_numbers(cells, whole, numbers):
    values, unread = as_number(pa.array(cells), whole)
    assert values.to_pylist() == numbers and not unread.any()


def test_an_accent_typed_apart_names_the_same_source(read):
    names = ["Jos\u00e9", "Jose\u0301"]
    assert read_table({"source": names}, COLUMNS[:1])["source"].to_pylist() == names[:1] * 2
    assert read(f"source,text\n{names[1]},Ferry late\n").rows[0]["source"] == names[0]


def times(cells, **options):
    return as_time(pa.array(cells), ReadOptions(**options))[0].to_pylist()


SPELLINGS = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.000000000+0000",
    "%Y-%m-%d %H:%M:%S UTC",
    "%Y/%m/%d %H:%M:%S",
    "%Y%m%d%H%M%S",
    "%a %b %d %H:%M:%S +0000 %Y",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M:%S %p",
    "%d-%b-%y %H:%M:%S",
    "%b %d, %Y @ %H:%M:%S.000",
    "%G-W%V-%uT%H:%M:%SZ",
    "%Y-%jT%H:%M:%SZ",
    "%Y年%m月%d日 %H:%M:%S",
    "%I:%M:%S %p · %b %d, %Y",
    "%Y-%m-%dT%H:%M:%S+00:00[Europe/London]",
    "%A, %B %d, %Y at %I:%M:%S\u202f%p",
]


@pytest.fixture(scope="module")
def moments():
    rng = random.Random(0)
    return [dt.datetime.fromtimestamp(rng.randrange(10**9, 2 * 10**9), dt.UTC) for _ in range(300)]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_time(moments, spelling):
    cells = [moment.strftime(spelling) for moment in moments]
    assert times(cells) == moments
    assert times([None, *cells]) == [None, *moments]
    assert times([*cells, "soon", None]) == [*moments, None, None]


@pytest.mark.parametrize("kind", [int, float, str])
@pytest.mark.parametrize("per_second", [1, 10**3, 10**6])
def test_time_since_1970(moments, kind, per_second):
    assert times([kind(int(each.timestamp()) * per_second) for each in moments]) == moments


def test_spellings_and_offsets_mix(moments):
    rng = random.Random(1)
    cells = []
    for moment in moments:
        zone = dt.timezone(dt.timedelta(minutes=rng.randrange(-720, 720, 30)))
        spelling = rng.choice(["%Y-%m-%dT%H:%M:%S%z", "%a %b %d %H:%M:%S %z %Y", "%d %B %Y %X %z"])
        cells.append(moment.astimezone(zone).strftime(spelling))
    assert times(cells, timezone="Asia/Tokyo") == moments


def test_other_times():
    assert times(["45315.375"]) == [DAY.replace(hour=9)]  # a spreadsheet's day number
    assert times([20240124]) == times([dt.date(2024, 1, 24)]) == [DAY]
    assert times(["202401240900", "20240124T0900Z"]) == [DAY.replace(hour=9)] * 2
    assert times(["2024-01-23 24:00", "2024-01-23 24:30"]) == [DAY, None]
    assert times(["2024-01-24 02:00 CEST+0200", "23 Jan 2024 19:00 CDT"]) == [DAY] * 2
    assert times([2024]) == times(["2024-01"]) == [DAY.replace(day=1)]
    assert times(["03/04/2024"], date_order="month-first") == [DAY.replace(month=3, day=4)]
    assert (
        times(["2024-01-24", "2024-02-30", "2024-01-24 25:00", "5", "1.7E+09"])
        == [DAY] + [None] * 4
    )


def test_a_zone_applies_only_to_times_without_one():
    cells = ["2024-01-24 01:00", "2024-07-24 02:00", "2024-01-24T00:00Z", "1706054400"]
    expected = [DAY, DAY.replace(month=7), DAY, DAY]
    assert times(cells, timezone="Europe/Paris") == expected
    assert times(cells[:2], timezone="Europe/Paris") == expected[:2]
