import numpy as np
import pytest

from truthsift.models import WeightedCADTD
from truthsift.models.dynamic.timed import CountWording, Domain, TimedReports

TOLL = Domain(name="toll", in_news=True, grows=True)
MISSING = Domain(name="missing", in_news=True)
WAYS = {">": 0, "<": 1, "^": 2, "v": 3}  # more than, nearly, rises to, falls to


def follow(*hours, domain=TOLL):
    """An hour is written like "51x20 v24x2": twenty say 51, and two that it fell to 24."""
    rows, ways = [], []
    for hour, reports in enumerate(hours):
        for report in reports.split():
            value, people = map(int, report.lstrip("".join(WAYS)).split("x"))
            rows += [(hour, value)] * people
            ways += [WAYS.get(report[0], -1)] * people
    interval, value = np.array(rows).T
    reports = TimedReports(
        variable=0 * value,
        interval=interval,
        value=value,
        weight=np.full(len(rows), 0.8),
        source=np.arange(len(rows)),
        wording=CountWording(*(np.array(ways) == way for way in WAYS.values())),
    )
    return WeightedCADTD().fit(reports, {0: domain}).timelines_


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        (["51x30", "51x30", "51x12 v24x2", "51x4", "51x3 24x1"], [51, 51, 24, 24, 24]),
        (["51x30", "51x30", "51x12 24x2", "51x4"], [51, 51, 51, 51]),
        (["20x30", "20x30", "20x2 ^26x2", "20x1"], [20, 20, 26, 26]),
        (["148x30", "148x20 150x40", "150x20", "148x1", "148x1"], [148, 150, 150, 150, 150]),
        (["90x20", "90x20", "4x5", "4x3"], [90, 90, 90, 90]),
        (["50x9", "50x9", "50x1 23000x2", "50x1"], [50, 50, 50, 50]),
        (["<300x8 283x4"], [283]),
        ([">100x8 112x4"], [112]),
        (["70x9", ">100x8"], [70, 100]),
    ],
)
def test_a_toll_in_the_news(hours, expected):
    found = follow(*hours)
    assert found.value_then.tolist() == found.value.tolist() == expected


def test_the_missing_fall_more_easily_than_the_dead():
    assert follow("100x9", "20x3", domain=MISSING).value.tolist() == [100, 20]
    assert follow("100x9", "20x3").value.tolist() == [100, 100]


def test_a_place_that_is_newly_named_takes_over_from_the_one_that_names_the_event():
    place = Domain(name="place", labels="abc", closed=True, in_news=True)
    assert follow(*["0x40"] * 20, "0x40 1x12", domain=place).value_then[-2:].tolist() == [0, 1]
    assert follow(*["0x40"] * 20, "0x40 1x1", domain=place).value_then[-1] == 0


def test_the_probability_allows_for_misreading():
    few, many = (follow(f"7x{people}").probability_then[0] for people in (2, 2000))
    assert 0.5 < few < 0.9 < many < 0.97
