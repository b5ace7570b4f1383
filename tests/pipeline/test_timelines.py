import gzip
import json
from datetime import UTC, datetime, timedelta
from functools import partial

import pandas as pd
import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.data.reading.options import ReadOptions
from truthsift.data.simulation import simulate
from truthsift.data.simulation.files import write_event
from truthsift.pipeline import run as full_run
from truthsift.pipeline.event import load_event
from truthsift.pipeline.progress import Listener
from truthsift.pipeline.starter import write_starter
from truthsift.pipeline.timelines.replaced import replaced_figures

run = partial(full_run, effort="quick")  # close reading plays no part in timelines

UP = [{"type": "order", "direction": "up"}]
DEATHS = {"name": "deaths", "kind": "count", "about": ["dead", "killed"]}
CUSTODY = {
    "name": "custody",
    "kind": "flag",
    "about": ["suspect in custody", "suspect arrested", "suspect captured"],
    "constraints": UP,
}
NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
ENDINGS = ["say police", "medics tell us", "this is awful", "per the mayor", "stay away please"]


def seen(result, variable, first, last, column="value"):
    rows = result.timeline.query("variable == @variable").set_index("time").loc[first:last]
    assert len(rows)
    return set(rows[column].fillna("none"))


def posts_of(*hours, more=()):
    """Each hour's statement, from five people in their own words."""
    rows = [
        (NOON + timedelta(hours=hour, minutes=n), f"u{hour}-{n}", f"{text}, {ending}")
        for hour, text in enumerate(hours)
        for n, ending in enumerate(ENDINGS * bool(text))
    ]
    return pa.Table.from_pylist(
        [dict(zip(("time", "source", "text"), row, strict=True)) for row in [*rows, *more]]
    )


def values(result, column="value"):
    return result.table("timeline")[column].to_pylist()


@pytest.fixture(scope="module")
def boston(shared):
    return run(shared / "data/boston-week/posts.jsonl.gz", variable=[DEATHS, CUSTODY])


@pytest.mark.parametrize("reading", ["value", "value_then"])
def test_boston(boston, reading):
    assert seen(boston, "deaths", "2013-04-15 22:00", "2013-04-15 23:00", reading) == {"2"}
    assert seen(boston, "deaths", "2013-04-16 02:00", "2013-04-18", reading) == {"3"}
    assert seen(boston, "deaths", None, None, reading).isdisjoint({"12", "34", "70"})
    assert seen(boston, "custody", "2013-04-20 01:00", None, reading) == {"true"}


def test_the_false_arrest_is_believed_only_at_the_time(boston):
    assert seen(boston, "custody", "2013-04-17", "2013-04-18") == {"false"}
    assert "true" in seen(boston, "custody", "2013-04-17", "2013-04-17", "value_then")


@pytest.mark.parametrize("cut", ["2013-04-15T22", "2013-04-17T19"])
def test_later_posts_never_change_what_was_known(boston, shared, tmp_path, write_posts, cut):
    with gzip.open(shared / "data/boston-week/posts.jsonl.gz") as lines:
        early = [post for post in map(json.loads, lines) if post["time"] < cut]
    result = run(write_posts(tmp_path / "early.jsonl", early[::-1]), variable=[DEATHS, CUSTODY])
    then = result.timeline.set_index(["variable", "time"])[["value_then", "probability_then"]]
    later = boston.timeline.set_index(["variable", "time"]).loc[then.index, then.columns]
    assert then.value_then.notna().any()
    pd.testing.assert_frame_equal(then, later, rtol=0, atol=1e-9)


def test_charlie_hebdo(shared):
    injured = {"name": "injured", "kind": "count", "about": ["injured", "wounded"]}
    place = {"name": "place", "kind": "category", "values": ["Paris", "Reims", "Dammartin"]}
    suspects = place | {"name": "suspects", "about": ["suspects"]}
    posts = shared / "data/charliehebdo-stream/posts.jsonl.gz"
    result = run(posts, variable=[DEATHS, injured, place, suspects])
    for reading in ("value", "value_then"):
        assert seen(result, "deaths", "2015-01-07 13:00", "2015-01-09", reading) == {"12"}
        assert seen(result, "injured", "2015-01-07 13:00", None, reading) == {"10"}
        for name in ("place", "suspects"):
            assert seen(result, name, "2015-01-08 09:00", "2015-01-08 12:00", reading) == {"Paris"}
            assert seen(result, name, "2015-01-09 10:00", "2015-01-09 12:00", reading) == {
                "Dammartin"
            }


def test_sydney_before_anyone_had_died(shared):
    deaths = DEATHS | {"about": ["dead", "killed", "died", "deaths"]}
    over = {"name": "over", "kind": "flag", "about": ["siege over"]}
    posts = shared / "data/pheme/sydneysiege.jsonl.gz"
    result = run(posts, variable=[deaths, over], as_of="2014-12-15 12:00")
    assert set(values(result) + values(result, "value_then")) == {None}
    assert "1000000" in result.table("reported")["value"].to_pylist()
    assert "'deaths' has no value: its reports" in " ".join(result.record["notes"])


def test_the_papers_attitude_is_by_keywords_alone(shared):
    assert values(run(shared / "cases/platforms/paper/event.toml", out=None)) == ["3"]


@pytest.mark.parametrize("method", ["weighted-ca-dtd", "ca-dtd"])
def test_a_simulated_event(tmp_path, method):
    event = simulate(posts=3000, seed=4, variables=3)  # the worst of the first six
    write_event(event, tmp_path)
    result = run(tmp_path / "event.toml", method=method)
    both = event.timeline.to_pandas().merge(result.timeline, on=["variable", "time"])
    assert len(both) == 3 * 131
    assert (both.value_x == both.value_y).mean() > 0.93
    summary = result.record["timelines"]
    assert (summary["method"], summary["converged"]) == (method, True)
    assert set(summary["authority"]) == set(event.news["source"].to_pylist())


TOLL = ["Explosion in Averly", *["2 dead in Averly"] * 3, "", *["Averly toll rises to 5"] * 3]


def test_the_tables():
    copies = [
        (NOON + timedelta(hours=5.5), f"c{n}", f"RT @u5-0: {TOLL[5]}, say police") for n in range(9)
    ]
    result = run(posts_of(*TOLL, more=copies), variable=[DEATHS, CUSTODY])
    assert values(result) == [None, *"2222555", *[None] * 8]
    assert result.timeline.time[:8].tolist() == [NOON + timedelta(hours=n) for n in range(8)]
    assert result.timeline.probability[1:8].between(0.5, 1).all()
    assert values(result, "sources_then")[:8] == [None, *[5] * 7]  # later hours only copy
    assert "No post gives a value for the variable 'custody'" in " ".join(result.record["notes"])
    assert result.table("reported")["posts"].to_pylist() == [5, 5, 5, 14, 5, 5]
    changes = result.table("changes").to_pandas()
    assert changes.groupby("value").time.first().dt.hour.to_dict() == {"2": 13, "5": 17}
    assert sorted(changes.query("value == '5'").source) == [f"u5-{n}" for n in range(5)]


def test_posts_about_another_event_weigh_little():
    hours = ["Explosion in Averly", *["Averly is burning"] * 20, *["2 dead in Averly"] * 3]
    later = NOON + timedelta(hours=24)
    elsewhere = [(later, "a", "70 dead in Zembla"), (later, "b", "Zembla quake leaves 70 dead")]
    result = run(posts_of(*hours, more=elsewhere), variable=[DEATHS])
    own, *_, foreign = (
        row["weight"] / row["posts"] for row in result.table("reported").to_pylist()
    )
    assert foreign < own / 3
    assert values(result, "value_then")[-1] == "2"


@pytest.mark.parametrize("stray", [datetime(1970, 1, 1, tzinfo=UTC), NOON.replace(year=2099), None])
def test_a_stray_date_is_left_out(stray):
    result = run(posts_of(*TOLL, more=[(stray, "x", "900 dead in Averly")]), variable=[DEATHS])
    assert values(result) == [None, *"2222555"]
    assert "Left out of the timelines" in " ".join(result.record["notes"])


def test_posts_with_no_times_or_sources():
    posts = posts_of(*TOLL)
    assert values(run(posts.drop_columns("source"), variable=[DEATHS])) == [None, *"2222555"]
    assert values(run(posts.drop_columns("time"), variable=[DEATHS])) == []


def test_an_ignored_source_counts_for_nothing():
    posts = posts_of(*TOLL, more=[(NOON, "parody", "900 dead in Averly")])
    for ignored, heard in (([], True), (["parody"], False)):
        reported = run(posts, variable=[DEATHS], ignored=ignored).table("reported")
        assert ("900" in reported["value"].to_pylist()) == heard


def test_a_window_and_an_interval():
    variable = DEATHS | {"start": NOON + timedelta(hours=4), "end": "2024-05-01 19:00"}
    assert values(run(posts_of(*TOLL), variable=[variable])) == [None, "5", "5"]
    assert values(run(posts_of(*TOLL), variable=[DEATHS], interval="4h")) == ["2", "5"]


@pytest.mark.parametrize(
    "settings", [{"scoring": "paper", "method": "ca-dtd"}, {"method": "dynatd"}]
)
def test_other_methods(settings):
    found = values(run(posts_of(*TOLL), variable=[DEATHS], **settings))
    assert (found[0], found[2], found[-1]) == (None, "2", "5")


def test_a_followed_claim_shows_when_the_crowd_turned():
    posts = posts_of(*["The dam has burst"] * 6)
    posts = posts.append_column("claim", [["dam"] * 30])
    posts = posts.append_column("attitude", [[1.0] * 15 + [-1.0] * 15])
    posts = posts.append_column("independence", [[1.0] * 30])
    (claim,) = run(posts).claims.claim_id
    flag = {"name": "dam", "kind": "flag", "claim": claim}
    assert values(run(posts, variable=[flag])) == ["true"] * 3 + ["false"] * 3
    with pytest.raises(InputError, match="follows the claim 'nothing'"):
        run(posts, variable=[flag | {"claim": "nothing"}])


def test_a_plugin_beside_the_event_file(tmp_path):
    posts_of(*TOLL).to_pandas().to_csv(tmp_path / "posts.csv", index=False)
    (tmp_path / "rules.py").write_text("def slow(a, b, most):\n    return abs(b - a) > most\n")
    event = """inputs = ["posts.csv"]
        [[variable]]
        name = "deaths"
        kind = "count"
        about = ["dead"]
        constraints = [{ type = "plugin", function = "rules.py:slow", options = { most = %d } }]"""
    for most, distinct in ((3, 2), (2, 1)):
        (tmp_path / "event.toml").write_text(event % most)
        assert len(set(values(run(tmp_path / "event.toml"))) - {None}) == distinct


def test_bad_parameters_are_refused():
    with pytest.raises(InputError, match=r"saturation runs from 0\.001 up, not 0"):
        run(posts_of(*TOLL), variable=[DEATHS], timeline_parameters={"saturation": 0})


def test_one_late_post_does_not_overturn_an_established_value():
    crew = {"name": "crew", "kind": "count", "about": ["crew"]}
    stray = (NOON + timedelta(hours=60), "late", "Planes now fly with 2 crew in the cockpit")
    said = ["The plane had 6 crew"] * 5
    assert set(values(run(posts_of(*said, more=[stray]), variable=[crew]))) == {"6"}
    assert values(run(posts_of(*said, "The plane had 8 crew"), variable=[crew]))[-1] == "8"


def test_a_faint_guess_sets_no_value():
    posts = posts_of("Suspect arrested", "", "Suspect arrested")
    posts = posts.slice(4).append_column("uncertainty", [[0.95, *[0.0] * 5]])
    result = run(posts, variable=[CUSTODY])
    assert values(result) == values(result, "value_then") == [None, None, "true"]


@pytest.mark.parametrize(
    ("text", "about", "value"),
    [
        ("144 passengers and six crew were on board", "on board", "150"),
        ("144 passengers and six crew were on board", "crew", "6"),
        ("10 journalists and 2 officers killed", "killed", "12"),
        ("10 journalists and 2 officers killed", "officers killed", "2"),
        ("Two explosions and 3 people killed", "killed", "3"),
        ("5 injured and 2 officers killed", "killed", "2"),
    ],
)
def test_groups_that_share_a_fact_are_counted_together(text, about, value):
    variable = {"name": "count", "kind": "count", "about": [about]}
    assert values(run(posts_of(text), variable=[variable])) == [value]


def test_germanwings(shared):
    about = {"aboard": ["on board", "aboard"], "crew": ["crew"]}
    variables = [{"name": name, "kind": "count", "about": about[name]} for name in about]
    variables.append({"name": "meant", "kind": "flag", "about": ["deliberately"]})
    result = run(shared / "data/pheme/germanwings-crash.jsonl.gz", variable=variables)
    assert seen(result, "aboard", "2015-03-24 13:00Z", None) == {"150"}
    assert seen(result, "crew", None, None) == {"6"}
    assert seen(result, "meant", None, "2015-03-26 00:00Z") == {"none"}


def test_with_nothing_declared_the_reported_tolls_are_followed():
    result = run(posts_of(*TOLL, "Averly blast: 5 dead and 31 injured"))
    assert result.record["highlights"]["latest_values"] == {"deaths": "5", "injured": "31"}
    assert set(values(result, "variable")) == {"deaths", "injured"}
    assert "constraints" not in result.record["proposed_variables"]
    assert not run(posts_of("Explosion in Averly", "Averly is burning")).has("timeline")


@pytest.mark.parametrize(
    ("hours", "proposed"),
    [
        ([*TOLL, *["The Averly bridge is closed"] * 2], ["deaths", "bridge closed"]),
        (["Explosion in Averly", "Averly is burning"], []),
    ],
)
def test_a_first_event_file_has_the_variables_that_get_a_value(hours, proposed, tmp_path):
    crier = [(NOON, "crier", f"The Averly airport is closed, call {n}") for n in range(9)]
    posts_of(*hours, more=crier).to_pandas().to_csv(posts := tmp_path / "posts.csv", index=False)
    write_starter([str(posts)], tmp_path / "first.toml", ReadOptions(), Listener())
    event = load_event(tmp_path / "first.toml")
    assert [variable.name for variable in event.variable] == proposed
    assert list(run(event).record["highlights"]["latest_values"]) == proposed


def test_one_source_sets_nothing_unless_it_is_an_outlet():
    said = [(NOON + timedelta(hours=n), "crier", f"9 dead in Averly, call {n}") for n in range(3)]
    posts = posts_of(*["Explosion in Averly"] * 3, more=said)
    assert values(run(posts, variable=[DEATHS])) == [None] * 3
    assert values(run(posts, variable=[DEATHS], complementary_sources=["crier"])) == ["9"] * 3


def test_a_headline_inside_other_texts_is_one_source():
    headline = "Quarry landslide kills 9 miners near Selwick"
    others = [
        "Bread prices soar again",
        "Our team wins the cup",
        "A new school opens",
        "Rain ahead",
    ]
    more = [
        (NOON + timedelta(minutes=10 + n), f"site{n}", f"{other}. {headline}. {other}, we hear")
        for n, other in enumerate(others)
    ]
    result = run(posts_of("Selwick quarry landslide: 9 dead", more=more), variable=[DEATHS])
    alone = run(posts_of("Selwick quarry landslide: 9 dead", more=more[:1]), variable=[DEATHS])
    assert values(result) == ["9"]
    assert values(result, "sources") == values(alone, "sources")


def test_an_earlier_disaster_sets_nothing():
    recalled = [
        "Explosion in Averly",
        "The Averly explosion of 1998 killed 40",
        "40 dead in Averly",
    ]
    assert values(run(posts_of(*recalled[:2]), variable=[DEATHS])) == [None, None]
    assert values(run(posts_of(*recalled[::2]), variable=[DEATHS])) == [None, "40"]


LOWERED = [*["51 dead in Averly"] * 4, "Averly toll reduced from 51 to 24", "24 dead in Averly"]


def test_a_revision_holds_against_stragglers_and_a_constraint_is_said_to_be_wrong():
    posts = posts_of(*LOWERED, "", "Averly mourns 51 dead")
    free, ordered = (run(posts, variable=[DEATHS | {"constraints": c}]) for c in ([], UP))
    assert values(free) == values(free, "value_then") == ["51"] * 4 + ["24"] * 4
    assert set(values(ordered)) == {"51"}
    assert not any("contradict" in note for note in free.record["notes"])
    assert "'deaths': 10 independent sources report 24" in " ".join(ordered.record["notes"])


def test_claims_whose_figure_was_replaced():
    timeline = run(posts_of("3 dead in Averly", *LOWERED)).table("timeline")
    claims = ["3 dead", "51 killed", "24 dead", "900 dead", "more than 3 dead", "51 injured", None]
    found = replaced_figures(pa.array(claims), timeline)
    assert [(r.claim, r.stated, r.latest, r.since.hour, r.outgrown) for r in found] == [
        (0, 3, 24, 13, True),
        (1, 51, 24, 17, False),
    ]


def test_a_result_as_xarray():
    result = run(posts_of(*TOLL), variable=[DEATHS, CUSTODY])
    found = result.to_xarray()
    assert found.evidence.dims == ("variable", "time", "value")
    deaths = found.sel(variable="deaths")
    assert deaths.estimate.values[1:].tolist() == [*"2222555"]
    assert (deaths.evidence.sel(value="5") > 0).values.tolist() == [False] * 5 + [True] * 3
    assert result.to_xarray(["custody"]).sizes["time"] == 8
    with pytest.raises(InputError, match="no timeline of 'dead'; it has: deaths, custody"):
        result.to_xarray(["dead"])


def test_slices_do_not_matter(boston, shared, layout):
    layout(1000, 3)
    sliced = run(shared / "data/boston-week/posts.jsonl.gz", variable=[DEATHS, CUSTODY])
    deaths = (r.timeline.query("variable == 'deaths'").value for r in (boston, sliced))
    pd.testing.assert_series_equal(*deaths)
