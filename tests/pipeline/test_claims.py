from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from truthsift.data.simulation import simulate
from truthsift.evaluation.posts import score_clusters
from truthsift.pipeline import run
from truthsift.pipeline.training import read_examples, train
from truthsift.scoring.claims.wording import flaws

START = datetime(2024, 3, 1, tzinfo=UTC)


def claims_of(texts, replies=None, **settings):
    """Each post's claim, shown by its statement. `replies` maps a post to the one it answers."""
    posts = [
        {
            "id": f"p{index}",
            "source": f"user{index}",
            "time": START + timedelta(minutes=index),
            "text": text,
            "reply_to": f"p{replies[index]}" if index in (replies or {}) else None,
        }
        for index, text in enumerate(texts)
    ]
    result = run(pa.Table.from_pylist(posts), **settings)
    stated = dict(result.table("claims").select(["claim_id", "text"]).to_pandas().values)
    claim = dict(result.posts[["id", "claim_id"]].values)
    return [stated.get(claim[post["id"]]) for post in posts]


GROUPS = {
    "paraphrases and denials": [
        [
            "Police have arrested the gunman at the railway station",
            "Shooter detained by officers at railway station, officials say",
            "It is not true that the gunman was arrested at the station",
        ],
        ["The ferry has capsized in the harbour", "BREAKING: ferry capsizes in harbour"],
        ["Police have closed the airport", "Airport shut, officials confirm"],
    ],
    "figures": [
        ["12 people killed in the factory fire", "Twelve dead in factory blaze, officials say"],
        ["11 people killed in the factory fire", "Factory fire death toll is now 11, police say"],
        ["1,200 homes evacuated after the flood", "Officials: 1200 homes evacuated in flooding"],
    ],
    "places": [
        ["Police have evacuated the station in Leeds", "Station in Leeds evacuated, police say"],
        ["Police have evacuated the station in York", "Station in York evacuated, police say"],
    ],
    "names": [
        ["Police have named the driver as John Carver", "Driver identified as John Carver: police"],
        ["Police have named the driver as Peter Mills", "Driver identified as Peter Mills: police"],
    ],
    "accents": [
        ["Explosión en la estación de Málaga", "Una explosion en la estacion de Malaga esta noche"],
        [
            "El aeropuerto de León está cerrado por la nieve",
            "Cerrado el aeropuerto de Leon por nieve",
        ],
    ],
    "Cyrillic": [
        ["В центре города обрушился мост через реку", "Мост через реку в городе обрушился ночью"],
        ["Полиция задержала водителя автобуса", "Водитель автобуса задержан полицией"],
    ],
    "Arabic": [
        ["انهيار الجسر في وسط المدينة", "عاجل انهيار جسر وسط المدينة صباح اليوم"],
        ["إغلاق المطار بسبب العاصفة", "اغلاق مطار العاصمة بسبب عاصفة قوية"],
    ],
    "Chinese": [
        ["市中心的大桥今天早上倒塌了", "突发：市中心大桥倒塌"],
        ["机场因为台风已经关闭", "台风来了，机场已经关闭"],
    ],
    "Japanese": [
        ["動物園からライオンが逃げたそうです", "地震でライオンが動物園から逃げ出した"],
        ["新幹線が運転を見合わせているそうです", "新幹線は全線で運転見合わせ"],
    ],
}


@pytest.mark.parametrize("groups", GROUPS.values(), ids=GROUPS)
def test_each_group_is_one_claim_of_its_own(groups):
    found = iter(claims_of([text for group in groups for text in group]))
    for group in groups:
        (statement,) = {next(found) for _ in group}
        assert statement in group


def test_replies_follow_their_thread_unless_they_state_a_claim():
    bridge = "The harbour bridge has collapsed, police say"
    school = "@user0 BREAKING: Two schools were evacuated after a gas leak"
    texts = [bridge, "@user0 oh no", "@user1 fake. that picture is years old", school, "@user3 wow"]
    assert claims_of(texts, {1: 0, 2: 1, 3: 0, 4: 3}) == [bridge] * 3 + [school] * 2


def test_a_post_that_two_replies_correct_is_a_claim():
    post = "So proud of my lovely otter, bless him"
    assert claims_of([post, "@user0 aww", "@user0 cute"], {1: 0, 2: 0}) == [None] * 3
    corrected = [post, "@user0 this is fake", "@user0 it's a hoax, photoshopped"]
    assert claims_of(corrected, {1: 0, 2: 0}) == [post] * 3


def test_a_claim_is_shown_in_the_affirmative():
    mural = "The new harbour mural is by Orla Venn"
    denials = ["The new harbour mural isn\u2019t by Orla Venn, gallery owners said on Monday"]
    assert claims_of([*denials, mural]) == [mural] * 2


def test_prayers_and_hashtags_are_no_claim():
    texts = [
        "Praying for everyone tonight #Averly",
        "#Averly #PrayForAverly #news",
        "I love you all",
    ]
    assert claims_of(texts) == [None] * 3


def test_a_claim_is_shown_by_a_whole_post_that_asserts_it():
    whole = "The harbour bridge has collapsed into the river, police say"
    texts = [
        "The harbour bridge has collapsed into the river… https://example.org/a",
        "The harbour bridge has collapsed into the river?",
        "Reports that the harbour bridge has collapsed into the river are false",
        whole,
    ]
    assert claims_of(texts) == [whole] * 4


def test_a_claim_is_shown_by_the_post_that_most_of_it_repeats():
    spread = "Police say the harbour bridge collapsed under a heavy lorry this morning"
    texts = ["The harbour bridge has collapsed, police say"] * 2 + [spread]
    assert set(claims_of(texts + [f"RT @user2: {spread}"] * 20)) == {spread}


def test_a_denial_does_not_head_its_claim_however_often_it_is_repeated():
    claim = "The harbour bridge has collapsed, police say"
    for denial in ("The harbour bridge has not collapsed", "Harbour bridge collapse is a hoax"):
        assert set(claims_of([claim, denial] + [f"RT @user1: {denial}"] * 50)) == {claim}


def test_flaws():
    fine = [
        "Bridge closed at",
        "Two dead. https://example.org/a?b=1",
        "Мост закрыт",
        "NASA: no risk",
    ]
    flawed = ["Two dead in… https://example.org/a", "Two dead htt", "Two dead?", "TWO DEAD IN FIRE"]
    assert not flaws(pa.array(fine)).any()
    assert flaws(pa.array(flawed)).all()


@pytest.mark.parametrize(("posts_per_slice", "least"), [(100_000, 0.9), (1000, 0.8)])
def test_simulated_claims_neither_merge_nor_fragment(posts_per_slice, least, layout):
    """Its claims are a few stories told of many places, so only the names tell most apart."""
    layout(posts_per_slice)
    event = simulate(posts=20_000, seed=5)  # the worst of the first six
    result = run(event.posts)
    posts = pl.DataFrame(result.table("posts")).join(
        pl.DataFrame(event.labels).drop_nulls("cluster"), left_on="id", right_on="post_id"
    )
    for rows in (posts, posts.filter(stance="deny")):
        assert score_clusters(rows["cluster"], rows["claim_id"])["f1"] > least


def test_pairwise_f1_on_real_stories(shared, tmp_path):
    """One model that has seen none of the five events: weaker than five that leave out one each."""
    data = shared / "data"
    stories = pl.read_csv(data / "pheme/claims.csv", infer_schema=False).drop_nulls("story")
    events = stories["event"].unique().sort().to_list()
    train(read_examples(data), leave_out=events).save(tmp_path)
    scores = []
    for event in events:
        posts = pl.DataFrame(run(data / f"pheme/{event}.jsonl.gz", models=tmp_path).table("posts"))
        roots = posts.join(stories.select("story", id="claim_id"), on="id")
        scores.append(score_clusters(roots["story"], roots["claim_id"]))
    assert len(scores) == 5
    assert np.mean([score["f1"] for score in scores]) > 0.35
    assert np.mean([score["precision"] for score in scores]) > 0.55


@pytest.mark.parametrize("posts_per_slice", [100_000, 2000])
@pytest.mark.parametrize("posts", [2000, 6000])
def test_later_posts_leave_the_old_ones_on_their_claims(posts, posts_per_slice, shared, layout):
    layout(posts_per_slice)
    every = pl.read_ndjson(shared / "data/boston-week/posts.jsonl.gz").sort("time", "id")
    before, after = (
        run(every.head(n)).posts.claim_id.fillna("") for n in (posts, posts * 103 // 100)
    )
    assert (before != after[:posts]).mean() <= 0.02
