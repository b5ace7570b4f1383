import json
import tomllib
from collections import Counter

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.data.errors import InputError
from truthsift.data.schema import POSTS
from truthsift.data.simulation import event as simulation
from truthsift.data.simulation import simulate
from truthsift.data.simulation.script import Step, script
from truthsift.data.simulation.text import handles, names
from truthsift.data.variables import Variable


def rows(posts, labels):
    return [p | label for p, label in zip(posts.to_pylist(), labels.to_pylist(), strict=True)]


def once(posts):
    return np.mean([n == 1 for n in Counter(posts["source"].to_pylist()).values()])


@pytest.fixture(scope="module")
def event():
    return simulate(posts=20_000, seed=3, variables=3, collusion=0.03)


def test_a_seed_fixes_the_event():
    first, again, other = (simulate(posts=500, seed=seed, variables=2) for seed in (1, 1, 2))
    assert first.posts == again.posts
    assert first.news == again.news
    assert first.posts["text"] != other.posts["text"]


def test_the_crowd_has_the_stated_shape(event):
    posts = rows(event.posts, event.labels)
    assert 0.87 < once(event.posts) < 0.93
    assert 0.45 < len({p["text"] for p in posts}) / len(posts) < 0.62
    spreading = [p for p in posts if p["label"] == "false" and p["stance"] == "support"]
    assert np.mean([p["copy"] for p in spreading]) > 0.6

    def denied(label):
        return np.mean([p["stance"] == "deny" for p in posts if p["label"] == label])

    assert 0 < denied("true") < denied("false") < 0.3


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    posts=st.integers(1, 400),
    seed=st.integers(0, 99),
    claims=st.sampled_from([None, 1, 500]),
    misinformation=st.sampled_from([0, 0.3, 1]),
    one_time=st.sampled_from([0, 0.9, 1]),
    collusion=st.sampled_from([0, 0.2, 1]),
    variables=st.sampled_from([0, 3, 7]),
    intervals=st.sampled_from([1, 2, 335]),
    outlets=st.sampled_from([0, 2]),
)
def test_any_event_agrees_with_its_labels(**knobs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(simulation, "_CHUNK", 150)
        event = simulate(**knobs)
        posts = rows(event.posts, event.labels)
    assert len(posts) == knobs["posts"]
    assert posts == sorted(posts, key=lambda p: (p["time"], p["id"]))
    assert all(POSTS.field(field.name).type == field.type for field in event.posts.schema)
    assert event.timeline.num_rows == knobs["variables"] * knobs["intervals"]
    assert event.news["text"].null_count == 0
    earlier = {}
    for post in posts:
        assert post["id"] == post["post_id"] not in earlier
        assert post["text"]
        assert "{" not in post["text"]
        if post["copy"]:
            original = earlier[post["copy_of"]]
            assert original["text"] in post["text"]
            assert not original["copy"]
            assert all(original[key] == post[key] for key in ("cluster", "stance", "hedged"))
        if post["reply_to"]:
            assert earlier[post["reply_to"]]["cluster"] == post["cluster"]
        earlier[post["id"]] = post


@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_sparsity_follows_its_knob(share):
    assert once(simulate(posts=10_000, one_time=share).posts) == pytest.approx(share, abs=0.06)


def test_misinformation_follows_its_knob():
    labels = simulate(claims=50, misinformation=0.6).claims["label"].to_pylist()
    assert labels.count("false") == 30


def test_colluders_push_only_rumours_in_their_own_words(event):
    ring = [p for p in rows(event.posts, event.labels) if p["source_kind"] == "colluder"]
    assert len(ring) == pytest.approx(600, rel=0.3)
    assert {(p["label"], p["copy"]) for p in ring} == {("false", False)}


def test_claims_differ_in_more_than_their_names():
    texts = simulate(claims=20_000).claims["text"].to_pylist()
    assert len({" ".join(filter(str.islower, text.split())) for text in texts}) == 20_000


def test_names_and_handles_are_distinct():
    assert len(names(np.arange(100_000)).unique()) == 100_000
    assert len(handles(np.arange(400_000)).unique()) == 400_000


@pytest.mark.parametrize("intervals", [131, 335])
def test_true_timelines_keep_their_constraints(intervals):
    event = simulate(variables=12, intervals=intervals)
    truth = np.array(event.timeline["value"].to_pylist()).reshape(12, intervals)
    for variable, values in zip(
        msgspec.convert(event.variables, list[Variable]), truth, strict=True
    ):
        order = [str(label).lower() for label in variable.labels or range(1000)]
        steps = np.diff([order.index(value.lower()) for value in values])
        assert steps.min() == 0 < steps.max()
        assert variable.kind == "count" or steps.max() == 1


def test_news_is_mostly_but_not_always_right(event):
    toll = {r["time"]: r["value"] for r in event.timeline.to_pylist() if r["variable"] == "deaths"}
    right = [
        toll[report["time"].replace(minute=0, second=0)] in report["text"].split()
        for report in event.news.to_pylist()
        if any(word in report["text"] for word in ("dead", "killed", "toll"))
    ]
    assert 0.75 < np.mean(right) < 1


def test_a_script_tells_its_story():
    steps = [Step("assert"), Step("copy", 1000), Step("deny", 15), Step("retract")]
    posts = rows(*script(steps, true=False))
    assert Counter((p["stance"], p["copy"]) for p in posts) == {
        ("support", False): 1,
        ("support", True): 1000,
        ("deny", False): 16,
    }
    assert posts[-1]["source"] == posts[0]["source"]
    assert len({p["source"] for p in posts}) == 1016


@pytest.mark.parametrize("does", ["copy", "retract", "agree", "dance"])
def test_a_script_cannot_open_with(does):
    with pytest.raises(InputError, match=does):
        script([Step(does)], true=True)


def test_the_command_writes_an_event(truthsift, tmp_path):
    for variables in (2, 0):
        done = truthsift("simulate", "--out", tmp_path, "--posts", 300, "--variables", variables)
        assert done.returncode == 0, done.stderr
        declared = tomllib.loads((tmp_path / "event.toml").read_text())
        assert len(declared.get("variable", [])) == variables
        assert (tmp_path / "news.csv").exists() == bool(variables)
    written = [json.loads(line) for line in (tmp_path / "posts.jsonl").read_text().splitlines()]
    assert [p["text"] for p in written] == simulate(posts=300).posts["text"].to_pylist()


def test_the_command_spares_other_files(truthsift, tmp_path):
    (tmp_path / "posts.jsonl").write_text("mine")
    done = truthsift("simulate", "--out", tmp_path)
    assert (done.returncode, (tmp_path / "posts.jsonl").read_text()) == (2, "mine")


def test_a_knob_out_of_range_is_named():
    with pytest.raises(InputError, match="misinformation must be from 0 to 1"):
        simulate(misinformation=30)
