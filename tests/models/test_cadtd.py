import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from truthsift.data.errors import InputError
from truthsift.data.variables import Frequency, GlobalPath, Order, Plugin, SpatialTemporal
from truthsift.models.dynamic.cadtd import CADTD
from truthsift.models.dynamic.timed import UNKNOWN, Domain, Knowledge, TimedReports
from truthsift.models.dynamic.weighted_cadtd import WeightedCADTD
from truthsift.models.observations import Observations

COLUMNS = "variable", "interval", "value", "weight", "source"
both = pytest.mark.parametrize("method", [CADTD, WeightedCADTD])


def told(values, people=10, **more):
    """One variable, of which the same people all give each interval's value; None is silence."""
    rows = [(0, t, v, 1, s) for t, v in enumerate(values) if v is not None for s in range(people)]
    columns = dict(zip(COLUMNS, np.array(rows).reshape(-1, 5).T, strict=True))
    return TimedReports(**columns, intervals=len(values), **more)


def under(*constraints, **more):
    return {0: Domain(name="toll", constraints=constraints, **more)}


def every_interval(model, reports, variable=0):
    hours = np.arange(reports.intervals)
    return model.timelines_.at(np.full_like(hours, variable), hours)


def follow(method, reports, domains=None):
    return every_interval(method().fit(reports, domains), reports)


def rows_of(reports, rows):
    return replace(reports, intervals=0, **{c: getattr(reports, c)[rows] for c in COLUMNS})


def noisy(seed, variables=6, intervals=40, size=900):
    rng = np.random.default_rng(seed)
    truth = np.cumsum(rng.random((variables, intervals)) < 0.08, axis=1) % 6
    variable, interval = rng.integers(variables, size=size), rng.integers(intervals, size=size)
    value = np.where(rng.random(size) < 0.6, truth[variable, interval], rng.integers(6, size=size))
    weight = rng.choice([1, 1, 1, 0.5, 0.1, -1], size)
    source = rng.integers(30, size=size)
    return TimedReports(
        variable=variable,
        interval=interval,
        value=value,
        weight=weight,
        source=source,
        complementary=[0, 1],
    )


def at_hour(hour):
    return datetime(1970, 1, 1, hour, tzinfo=UTC)


PLACES = {"labels": "abcdef", "closed": True, "coordinates": [(0, n) for n in range(6)]}
MIXED = {
    1: Domain(name="up", constraints=[Order()]),
    2: Domain(
        name="down", constraints=[Order(direction="down"), GlobalPath(max=3, end=at_hour(9))]
    ),
    3: Domain(name="rare", constraints=[Frequency(changes=2, within="12h")]),
    4: Domain(name="place", constraints=[SpatialTemporal(km=150)], **PLACES),
    0: Domain(name="news", in_news=True, grows=True),
    5: Domain(name="near", constraints=[Plugin(function=lambda a, b: abs(a - b) / 6)]),
}


@both
def test_a_wild_number_does_not_hold_a_toll_up(method):
    values = [70, 2, 2, 2, 900, 2, 2, 3, 3, 3, 3, 3]
    found = follow(method, told(values), under(Order()))
    assert found.value.tolist() == [UNKNOWN, *[2] * 6, *[3] * 5]
    assert found.value_then[[0, 3, 6, 11]].tolist() == [70, 2, 2, 3]


def test_a_thousand_posts_outweigh_one():
    crowd, stray = told([5] * 8, people=1000), told([None] * 8 + [9, 9], people=1)
    joined = {c: np.append(getattr(crowd, c), getattr(stray, c)) for c in COLUMNS}
    assert follow(WeightedCADTD, TimedReports(**joined)).value[-1] == 5
    assert follow(WeightedCADTD, told([5] * 8 + [9, 9], people=1000)).value[-1] == 9


@both
@pytest.mark.parametrize("seed", range(3))
def test_later_reports_never_change_what_was_known(method, seed):
    reports = noisy(seed)
    whole = method().fit(reports, MIXED).timelines_
    for cut in (1, 7, 25):
        early = method().fit(rows_of(reports, reports.interval < cut), MIXED).timelines_
        later = whole.at(early.variable, early.interval)
        np.testing.assert_array_equal(early.value_then, later.value_then)
        np.testing.assert_allclose(early.probability_then, later.probability_then, atol=1e-12)


@both
def test_neither_row_order_nor_sharing_tasks_matters(method, monkeypatch):
    reports, tasks = noisy(0), []

    def compute(functions):
        tasks.append(len(functions))
        return [function() for function in functions]

    domains = {code: MIXED[3 + code % 3 * (code > 2)] for code in range(6)}
    alone = method().fit(reports, domains, compute).timelines_
    assert set(tasks) == {6}
    monkeypatch.setattr("truthsift.models.dynamic.layout._MOST_TASKS", 1)
    shuffled = rows_of(reports, np.random.default_rng(0).permutation(len(reports.value)))
    shared = method().fit(shuffled, domains, compute).timelines_
    assert tasks[-1] < 6
    for name, column in vars(alone).items():
        np.testing.assert_allclose(getattr(shared, name), column, atol=1e-9, err_msg=name)


@both
def test_complementary_sources_earn_their_authority(method):
    hours = np.arange(60)
    truth, seen = hours // 15, hours[hours % 15 > 5]  # the crowd is late to every change
    reports = TimedReports(
        variable=np.zeros(120 + len(seen)),
        interval=np.concatenate([hours, hours, seen]),
        value=np.concatenate([truth, (hours * 7 + 1) % 4, truth[seen]]),
        weight=np.ones(120 + len(seen)),
        source=np.repeat([0, 1, 2], [60, 60, len(seen)]),
        complementary=[0, 1],
    )
    model = method().fit(reports)
    assert every_interval(model, reports).value.tolist() == truth.tolist()
    assert model.convergence_.converged
    assert model.authority_[0] > 0.9
    assert model.authority_[1] < 0.35
    assert (follow(method, rows_of(reports, reports.source == 2)).value == truth).mean() < 0.9


def test_the_papers_equations_by_hand():
    # Equation 10 at the first weights, a half each: the crowd gives 0 a share of 3/4 and 1 a share
    # of 1/4, and the outlet says 1. Value 0 scores 0.375 and value 1 scores 0.125 + 0.5.
    reports = TimedReports(
        variable=np.zeros(5),
        interval=np.zeros(5),
        value=np.array([0, 0, 0, 1, 1]),
        weight=np.ones(5),
        source=np.arange(5),
        complementary=[4],
    )
    model = CADTD().fit(reports)
    assert model.timelines_.value.tolist() == [1]
    # Equation 11 gives 0 and 1, each smoothed by five parts of the record, which is 1/3 and 2/3.
    assert model.crowd_authority_ == pytest.approx(5 / 3 / 6)
    assert model.authority_[4] == pytest.approx((1 + 10 / 3) / 6)


@both
def test_the_smallest_cases(method):
    assert follow(method, told([None, None])).value.tolist() == [UNKNOWN] * 2
    for domains in (None, under(Order(), Frequency(changes=1, within="2h"))):
        assert follow(method, told([7], people=1), domains).value.tolist() == [7]
        found = follow(method, told([None, 4, *[None] * 5000, 4]), domains)
        assert found.value.tolist() == found.value_then.tolist() == [UNKNOWN, *[4] * 5002]
        assert ((found.probability[1:] > 0.5) & (found.probability[1:] <= 1)).all()
        denied = replace(told([4, 4]), weight=np.full(20, -1.0))
        assert follow(method, denied, domains).value.tolist() == [UNKNOWN] * 2
    flag = under(labels=(False, True), closed=True)
    assert follow(method, replace(told([1]), weight=np.full(10, -1.0)), flag).value.tolist() == [0]


@both
def test_a_forbidden_count_is_noise_and_a_contradiction_is_an_error(method):
    found = follow(method, told([70, 70, 3, 3]), under(GlobalPath(max=10)))
    assert found.value.tolist() == found.value_then.tolist() == [UNKNOWN, UNKNOWN, 3, 3]
    assert follow(method, told([70]), under(GlobalPath(max=10))).value.tolist() == [UNKNOWN]
    rules = Order(), GlobalPath(min=10, end=at_hour(2)), GlobalPath(max=5, start=at_hour(3))
    message = r"'toll'.*order \(direction up\).*min 10.*max 5.*interval 3 \(1970-01-01 03:00 UTC\)"
    with pytest.raises(InputError, match=message):
        method().fit(told([12, 12, 12, 4, 4]), under(*rules))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: 2, "from 1 to 2: ValueError: it gave 2, not a hardness"),
        (lambda a, b: 1 / 0, "ZeroDivisionError"),
        ("missing.py:rule", "could not be loaded"),
    ],
)
def test_a_broken_plugin_is_named(function, message):
    with pytest.raises(InputError, match=f"'toll': the plug-in .*{message}"):
        WeightedCADTD().fit(told([1, 2]), under(Plugin(function=function)))


def test_a_count_with_thousands_of_values():
    rng, hours = np.random.default_rng(0), np.repeat(np.arange(400), 30)
    wild = rng.random(len(hours)) < 0.5
    value = np.where(wild, rng.integers(10**9, size=len(hours)), hours // 2)
    ones = np.ones(len(hours))
    reports = TimedReports(
        variable=0 * ones, interval=hours, value=value, weight=ones, source=np.arange(len(hours))
    )
    assert len(np.unique(value)) > 5000
    tracemalloc.start()
    found = follow(WeightedCADTD, reports, under(Order()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.value.tolist() == (np.arange(400) // 2).tolist()
    assert peak < 100e6


@both
def test_what_is_too_large_is_refused(method):
    with pytest.raises(InputError, match=r"'toll' has 5,000 candidate values.*longer interval"):
        method().fit(told(range(5000), people=1), under())


def test_results_as_xarray():
    domains = under(labels=("calm", "storm"), closed=True)
    found = WeightedCADTD().fit(told([0, 0, None, 1, 1, 1]), domains).to_xarray()
    assert found.evidence.dims == found.belief.dims == ("variable", "time", "value")
    toll = found.sel(variable="toll")
    assert toll.estimate.values.tolist() == ["calm"] * 3 + ["storm"] * 3
    storm = toll.evidence.sel(value="storm")
    assert (storm > 0).values.tolist() == [False] * 3 + [True] * 3
    assert toll.belief.sel(value="storm", time="1970-01-01T04:00") == toll.probability[4]


@both
def test_a_tie_is_a_tie(method):
    def fitted(*values):
        zeros = np.zeros(len(values))
        table = Observations(source=range(len(values)), object=zeros, value=values, interval=zeros)
        return method().fit(table)

    tie, win = fitted(0, 0, 1, 1, 2), fitted(0, 1, 1, 2)
    assert (tie.tied_.tolist(), win.tied_.tolist(), win.values_.tolist()) == ([True], [False], [1])
    assert 0.4 < tie.probabilities_[0] <= 0.5


@both
def test_a_table_and_timed_reports_are_fitted_alike(method):
    reports = told([2, 2, 9, 2, 3, 3, 3])
    table = Observations(
        source=reports.source,
        object=reports.variable,
        value=reports.value,
        interval=reports.interval,
    )
    known = Knowledge(domains=under(Order()))
    by_table, by_reports = method(known=known).fit(table), method().fit(reports, under(Order()))
    assert by_table.values_.tolist() == by_reports.values_.tolist() == [2, 2, 2, 2, 3, 3, 3]
    np.testing.assert_array_equal(by_table.probabilities_, by_reports.probabilities_)
