import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import pytest

from truthsift.data.errors import InputError
from truthsift.data.variables import Variable, check_names, parse_duration


def declared(lines):
    return msgspec.convert(tomllib.loads('name = "x"\n' + lines), Variable)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1h", 3600), ("15 min", 900), ("1H30m", 5400), (" 2 days ", 172_800), ("0.5h", 1800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "1", "h", "0h", "-1h", "1 month", "999999999w", "1" * 10_000])
def test_what_is_no_duration(text):
    with pytest.raises(InputError, match="length of time"):
        parse_duration(text)


@pytest.mark.parametrize(
    "spelling",
    ["2020-03-01", '"2020-03-01"', "2020-03-01T00:00:00", "2020-03-01T02:00:00+02:00"],
)
def test_times_however_they_are_typed(spelling):
    variable = declared(f'kind = "flag"\nabout = "shut"\nstart = {spelling}')
    assert variable.start == datetime(2020, 3, 1, tzinfo=UTC)
    assert variable.about == ("shut",)


COUNT, FLAG = 'kind = "count"\nabout = ["dead"]\n', 'kind = "flag"\nabout = ["shut"]\n'


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('kind = "count"', "say how posts speak of it"),
        ('kind = "count"\nabout = ["!"]', "has no words"),
        ('kind = "category"', "needs values"),
        ('kind = "category"\nvalues = ["a", "a"]', "listed twice"),
        ('kind = "category"\nvalues = [{ name = "a", at = [95, 0] }]', "latitude"),
        (COUNT + 'values = ["a"]', "only a category"),
        (COUNT + 'claim = "c1"', "a claim is followed"),
        (COUNT + 'start = "soon"', "not a time"),
        (COUNT + "start = 2020-03-02\nend = 2020-03-01", "must come before"),
        (COUNT + 'constraints = [{ type = "global-path" }]', "needs forbid, min or max"),
        (COUNT + 'constraints = [{ type = "global-path", forbid = ["many"] }]', "cannot be 'many'"),
        (COUNT + 'constraints = [{ type = "spatial-temporal", km = 5 }]', "needs a category"),
        (COUNT + 'constraints = [{ type = "plugin", function = "f" }]', "rules.py:name"),
        (FLAG + 'constraints = [{ type = "global-path", max = 1 }]', "are for counts"),
        (FLAG + 'constraints = [{ type = "global-path", forbid = ["yes"] }]', "false, true"),
        (FLAG + 'constraints = [{ type = "frequency", changes = 0, within = "1d" }]', "at least 1"),
    ],
)
def test_mistakes_are_named(lines, message):
    with pytest.raises(msgspec.ValidationError, match=message):
        declared(lines)


def test_names_must_differ():
    with pytest.raises(InputError, match="two variables are named 'x'"):
        check_names([declared(COUNT), declared(FLAG)])


def test_only_a_plugins_file_is_relative_to_the_event():
    rules = '{ type = "plugin", function = "r.py:f" }, { type = "plugin", function = "math:pow" }'
    variable = declared(f"{COUNT}constraints = [{rules}]").relative_to(Path("/event"))
    assert [rule.function for rule in variable.constraints] == ["/event/r.py:f", "math:pow"]
