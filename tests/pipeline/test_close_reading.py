"""Whole runs with the shipped reader, on a made-up event."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from truthsift.pipeline import run
from truthsift.scoring.close_reading.budget import BUDGETS

SAID = {
    "derailed": [
        "A tram has derailed in the centre of Orlen",
        "Orlen tram comes off the rails downtown",
        "BREAKING: tram derails in central Orlen http://t.co/a #Orlen #news",
    ],
    "translated": ["Un tranvía descarrila en el centro de Orlen"],
    "12 hurt": [
        "12 people injured in Orlen tram crash",
        "At least 12 hurt in the Orlen tram crash, police say",
        "Police: 12 injured after tram crash in Orlen",
    ],
    "40 hurt": [
        "40 people injured in Orlen tram crash",
        "Number of injured in Orlen tram crash rises to 40",
        "Hospital says 40 were hurt in the tram crash",
    ],
    "drunk": [
        "The tram driver was drunk, witnesses say",
        "Driver of the Orlen tram was drunk at the controls",
        "Witnesses: tram driver had been drinking and was drunk",
    ],
    "not drunk": [
        "Police say the tram driver was not drunk",
        "Claims that the tram driver was drunk are false, says the operator",
    ],
    "refund": ["Transit firm will refund 12 months of season tickets"],
    "chatter": [
        "Praying for everyone in Orlen tonight",
        "so sad, my heart goes out to the families",
        "Stay safe everybody, love you all",
    ],
}
REPLIES = {"this is a lie, stop spreading it": -1, "oh no that's awful": 0, "假的，已经辟谣了": -1}


def posts():
    rows = [
        {"id": f"{kind}/{number}", "text": text, "reply_to": None}
        for kind, texts in SAID.items()
        for number, text in enumerate(texts)
    ]
    rows += [{"id": text, "text": text, "reply_to": "drunk/0"} for text in REPLIES]
    start = datetime(2031, 5, 1, tzinfo=UTC)
    return [
        row | {"source": f"user{at}", "time": start + timedelta(minutes=5 * at)}
        for at, row in enumerate(rows)
    ]


def read(rows=None, **settings):
    return run(pl.DataFrame(rows or posts()), **{"effort": "normal"} | settings)


def column(result, name):
    return dict(pl.DataFrame(result.table("posts", ["id", name])).rows())


def of_kind(values, *kinds):
    return {value for id, value in values.items() if id.split("/")[0] in kinds}


@pytest.fixture(scope="module")
def result():
    return read()


def test_paraphrases_merge_and_rival_figures_part_but_share_a_story(result):
    claim, story = column(result, "claim_id"), column(result, "story_id")
    groups = [["derailed"], ["12 hurt"], ["40 hurt"], ["drunk", "not drunk"], ["refund"]]
    found = [of_kind(claim, *kinds) for kinds in groups]
    assert [len(ids) for ids in found] == [1] * 5
    assert len(set.union(*found) - {None}) == 5
    assert of_kind(claim, "chatter") == {None}
    # A translation often stands as a claim of its own, but must join no other.
    assert not of_kind(claim, "translated") & set.union({None}, *found[1:])
    assert len(of_kind(story, "12 hurt", "40 hurt")) == 1
    assert of_kind(story, "12 hurt") != of_kind(story, "drunk")


@pytest.mark.parametrize("words", [("son", "daughter"), ("padre", "madre"), ("2 men", "6 men")])
def test_long_posts_that_differ_in_one_particular_part(words):
    story = "So very sad. The baker's {} {} in the Orlen mill fire after going back for the dog. {}"
    endings = ["Please share", "Rest in peace #Orlen", "No words", "Pray for them all"]
    rows = [
        {"id": f"{word}/{verb}{number}", "text": story.format(word, verb, ending)}
        for word in words
        for verb in ("died", "perished")
        for number, ending in enumerate(endings)
    ]
    claim = column(read(rows), "claim_id")
    assert [len(of_kind(claim, word)) for word in words] == [1, 1]
    assert len(set(claim.values()) - {None}) == 2


def test_denials_are_heard_in_any_thread_and_language(result):
    side = {id: (said > 0) - (said < 0) for id, said in column(result, "attitude").items()}
    assert of_kind(side, "derailed", "translated", "12 hurt", "40 hurt") == {1}
    assert sum(side[f"drunk/{number}"] == 1 for number in range(3)) >= 2  # one is misread
    assert of_kind(side, "not drunk") == {-1}
    assert {text: side[text] for text in REPLIES} == REPLIES


def test_a_statement_affirms_its_claim_and_only_that_claim_is_denied(result):
    claims = pl.DataFrame(result.table("claims"))
    assert claims["read_closely"].all()
    assert claims.filter(pl.col("posts_against") > 0)["text"].item() in SAID["drunk"]
    assert not claims["text"].str.contains("http|#news").any()


def test_explain_and_track_find_claims_by_meaning(result):
    drunk = column(result, "claim_id")["drunk/0"]
    assert result.explain("el conductor estaba borracho").claim["claim_id"] == drunk
    sentence = "Forty people were wounded in the tram accident"
    tracked = read(track=[sentence])
    (id,) = pl.DataFrame(tracked.table("claims")).filter(text=sentence)["claim_id"]
    on_it = {
        post.split("/")[0] for post, claim in column(tracked, "claim_id").items() if claim == id
    }
    assert on_it == {"40 hurt"}


@pytest.mark.parametrize(("buckets", "workers"), [(1, 1), (3, 2)])
def test_order_buckets_and_workers_change_nothing(layout, buckets, workers):
    layout(10, 7)
    expected = read()
    layout(10, buckets)
    found = read(random.Random(buckets).sample(posts(), len(posts())), cluster={"workers": workers})
    for name in ("claim_id", "story_id", "attitude"):
        assert column(found, name) == column(expected, name)


def test_questions_lower_a_probability_but_decide_nothing():
    asked = ["is this true?", "source?", "can anyone confirm this?", "真的假的", "¿es verdad?"]
    late = posts()[-1]["time"]
    replies = [
        {"id": text, "text": text, "reply_to": "12 hurt/0", "source": text, "time": late}
        for text in asked
    ]
    before, after = (
        result.claims.set_index("claim_id").loc[column(result, "claim_id")["12 hurt/0"]]
        for result in (read(), read(posts() + replies))
    )
    assert (before.questions, after.questions) == (0, len(asked))
    assert 0.35 < after.probability < before.probability
    assert after.verdict == "unverified"


def test_later_posts_move_few_earlier_ones(shared):
    event = pl.read_ndjson(shared / "data/crisislex/2013-la-airport-shootings.jsonl.gz")
    before, after = (column(run(event[:n], effort="normal"), "claim_id") for n in (500, 515))
    assert sum(after[post] != claim for post, claim in before.items()) <= 0.02 * len(before)


def test_a_rerun_reads_only_the_new_texts(tmp_path):
    def counts(rows):
        pl.DataFrame(rows).write_ndjson(tmp_path / "posts.jsonl")
        return run(tmp_path / "posts.jsonl", effort="normal").record["close_reading"]

    first = counts(posts()[1:])
    assert first["newly_read"] == first["texts"] == len(posts()) - 1
    second = counts(posts())
    assert second["newly_read"] == 1
    assert 0 < second["newly_judged"] < second["pairs"] / 2


def test_the_budget_bounds_the_reading_and_the_result_says_what_was_read(monkeypatch):
    monkeypatch.setitem(BUDGETS, "normal", 2)
    result = read()
    assert 0 < result.record["close_reading"]["texts"] <= 4  # short texts count for half
    assert set(result.table("claims")["read_closely"].to_pylist()) == {True, False}


@pytest.mark.parametrize("settings", [{"effort": "quick"}, {"scoring": "paper"}])
def test_quick_runs_and_the_papers_rules_read_nothing(settings):
    result = read(**settings)
    assert "close_reading" not in result.record
    assert not any(result.table("claims")["read_closely"].to_pylist())


@pytest.mark.parametrize("texts", [SAID["chatter"], ["http://t.co/a"], [SAID["refund"][0]]])
def test_events_with_little_to_read(texts):
    result = read([{"text": text} for text in texts])
    assert len(result.table("claims")) == (texts == SAID["refund"])


def test_a_given_claim_column_is_kept_and_its_stances_are_read():
    rows = [row | {"claim": "rumour"} for row in posts() if "drunk/" in row["id"]]
    result = read(rows)
    assert set(column(result, "claim_id").values()) == {"rumour"}
    assert max(of_kind(column(result, "attitude"), "not drunk")) < 0
