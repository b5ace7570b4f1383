"""The default method, on small events whose right verdicts are plain."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.data.simulation import simulate
from truthsift.data.simulation.script import Step, script
from truthsift.pipeline import run

OPENINGS = "Breaking:|Update:|Police:|Mayor:|Just in:|Council:|Radio:|Confirmed:|Alert:|Live:"
OPENINGS = OPENINGS.split("|")
DAM = "Karsa dam has burst"


def reports(statement, count=10, name="witness", **fields):
    """Each from another account, too short to be one agency's line and too unlike to be copies."""
    return [
        {"source": f"{name}{n}", "text": f"{opening} {statement}", **fields}
        for n, opening in enumerate(OPENINGS[:count])
    ]


def event(*groups):
    posts = [post for group in groups for post in group]
    start = datetime(2030, 1, 1, tzinfo=UTC)
    rows = [
        {"id": str(n), "time": start + timedelta(minutes=5 * n)} | post
        for n, post in enumerate(posts)
    ]
    return pa.table({key: [row.get(key) for row in rows] for key in set().union(*rows)})


def claim_of(result, post="0"):
    return result.claims.set_index("claim_id").loc[result.posts.set_index("id").claim_id[post]]


def answers(texts, to="0"):
    return [{"source": f"reader{n}", "text": text, "reply_to": to} for n, text in enumerate(texts)]


REJECTIONS = ["This is false.", "Fake, it's a hoax", "Not true, debunked", "Wrong, that is untrue"]


@pytest.mark.parametrize("story", range(3))
def test_a_few_denials_outweigh_a_thousand_copies(story):
    rumour = [Step("assert"), Step("copy", 1000)]
    assert "true" not in set(
        run(script(rumour, true=False, story=story, seed=story)[0]).claims.verdict
    )
    posts, _ = script([*rumour, Step("deny", 15)], true=False, story=story, seed=story)
    assert claim_of(run(posts), posts["id"][0].as_py()).verdict == "false"


def test_independent_witnesses_make_a_claim_true_and_one_account_does_not():
    assert claim_of(run(event(reports(DAM)))).verdict == "true"
    alone = claim_of(run(event(reports(DAM, source="one"))))
    assert (alone.verdict, alone.sources_for) == ("unverified", 1)


def test_a_source_that_retracts_counts_as_denying():
    retractions = reports("correction, Karsa dam has not burst", 4)
    claim = claim_of(run(event(reports(DAM, 4), retractions)))
    assert (claim.verdict, claim.sources_for, claim.sources_against) == ("false", 0, 4)


@pytest.mark.parametrize(
    "statement",
    [
        f"{DAM} https://example.org/story",
        f"{DAM} (Reuters)",
        f"{DAM} and water is pouring down the valley towards three villages",
    ],
)
def test_one_link_agency_or_line_is_one_witness(statement):
    posts = event(reports(statement))
    claim = claim_of(run(posts))
    assert claim.verdict == "unverified"
    assert claim.sources_for <= 3
    given = posts.append_column("independence", pa.array([1.0] * 10))
    assert claim_of(run(given)).sources_for == 10


def test_an_argument_among_replies_is_no_denial_of_the_claim():
    remark = [{"source": "pundit", "text": "I blame the weather", "reply_to": "0"}]
    aside = claim_of(run(event(reports(DAM), remark, answers(REJECTIONS, to="10"))))
    direct = claim_of(run(event(reports(DAM), remark, answers(REJECTIONS))))
    assert (aside.verdict, aside.sources_against) == ("true", 0)
    assert direct.sources_against == 4
    assert direct.verdict != "true"


def test_given_attitudes_keep_their_whole_weight():
    remark = [{"source": "pundit", "text": "I blame the weather", "reply_to": "0"}]
    asides = [post | {"attitude": -1.0, "uncertainty": 0.0} for post in answers("abc", to="10")]
    assert claim_of(run(event(reports(DAM), remark, asides))).denial == pytest.approx(3)


@pytest.fixture(scope="module")
def corrected():
    """The corrections are filed under a claim of their own."""
    denials = reports("false alarm, Karsa dam has not burst", name="engineer", claim="denial")
    other = reports("Tolvik school has closed", name="parent", claim="school")
    return event(reports(DAM, claim="dam"), denials, other)


def test_a_correction_counts_on_the_claim_that_it_negates_and_no_other(corrected):
    result = run(corrected)
    verdicts = result.claims.set_index("claim_id").verdict
    assert (verdicts["dam"], verdicts["school"]) == ("false", "true")
    assert verdicts["denial"] != "false"
    evidence = result.table("evidence").to_pandas().query("role == 'correction'")
    assert set(evidence.claim_id) == {"dam"}
    link = {"claim_id": "dam", "rival_id": "denial", "relation": "superseded by"}
    assert link in result.table("rivals").to_pylist()


def test_srtd_and_ignored_sources_carry_no_correction(corrected):
    for settings in ({"method": "srtd"}, {"ignored": [f"engineer{n}" for n in range(10)]}):
        claim = claim_of(run(corrected, **settings))
        assert (claim.verdict, claim.sources_against) == ("true", 0)


def test_a_correction_never_heads_a_false_claim():
    posts = event(reports("Karsa dam has not burst", 1), answers(REJECTIONS))
    result = run(posts, stance=[{"post": n, "stance": "deny"} for n in range(1, 5)])
    assert claim_of(result).probability < 0.4
    assert claim_of(result).verdict == "unverified"


def test_a_claim_asserted_anew_after_its_denials_is_not_false():
    def says(attitude, name, count=10):
        return reports(DAM, count, name, claim="dam", attitude=attitude, independence=1.0)

    assert claim_of(run(event(says(1, "early", 5), says(-1, "critic")))).verdict == "false"
    revived = claim_of(run(event(says(-1, "critic"), says(1, "late", 5))))
    assert (revived.verdict, revived.reason) == (
        "unverified",
        "denied at first, then asserted anew",
    )


@pytest.mark.parametrize(
    ("wording", "figures", "relation", "verdict"),
    [
        ("Karsa ferry carried {} passengers", (96, 80), "superseded by", "unverified"),
        ("{} killed in Karsa ferry fire", (9, 14), "superseded by", "true"),
        ("{} killed in Karsa ferry fire", (40, 14), "superseded by", "unverified"),
        ("Karsa ferry carried {} passengers", (96, 96), None, "true"),
    ],
)
def test_a_later_figure_supersedes_but_a_rising_toll_was_true(wording, figures, relation, verdict):
    given = {"attitude": 1.0, "independence": 1.0, "uncertainty": 0.0}
    first, second = (
        reports(wording.format(figure), name=claim, claim=claim, **given)
        for figure, claim in zip(figures, ("first", "second"), strict=True)
    )
    result = run(event(first, second))
    links = {row["claim_id"]: row["relation"] for row in result.table("rivals").to_pylist()}
    assert links.get("first") == relation
    assert (claim_of(result).verdict, claim_of(result, "10").verdict) == (verdict, "true")


def test_verified_accounts_weigh_more():
    plain, verified = (run(event(reports(DAM, 3, source_verified=x))) for x in (False, True))
    assert claim_of(verified).support == pytest.approx(2.2255 * claim_of(plain).support, rel=1e-3)


def test_a_foreign_claim_is_unverified_with_that_reason():
    texts = ["Плотина в Карсе прорвана", "Срочно: плотина в Карсе прорвана, говорит мэр"]
    claim = claim_of(run(event([{"source": text[:3], "text": text} for text in texts])))
    assert claim.verdict == "unverified"
    assert "language" in claim.reason


def test_rings_are_found_and_nobody_else_is():
    simulated = simulate(posts=20_000, seed=1, collusion=0.05)
    kinds = zip(
        *(c.to_pylist() for c in (simulated.posts["source"], simulated.labels["source_kind"])),
        strict=True,
    )
    grouped = run(simulated.posts).sources.dropna(subset="group")
    assert set(grouped.source) == {source for source, kind in kinds if kind == "colluder"}
    assert grouped.group.value_counts().tolist() == [12, 12]


def test_a_threshold_out_of_range_is_refused():
    with pytest.raises(InputError, match=r"true_from runs from 0\.5 to 1"):
        run(event(reports(DAM)), parameters={"true_from": 80})


def test_saying_that_someone_is_alive_denies_their_death():
    texts = [
        "Actor Marlo Venn has died in a car crash",
        "BREAKING: Marlo Venn is dead after a crash in Malibu",
        "Marlo Venn dead at 54 in Malibu crash",
        "Marlo Venn killed in car accident, sources say",
        "Marlo Venn is alive",
        "Marlo Venn is alive and well, his agent says",
        "Relax people, Marlo Venn is alive, I just saw him on TV",
    ]
    result = run(pa.table({"id": list("1234567"), "source": list("abcdefg"), "text": texts}))
    assert list(result.claims.verdict) == ["false"]
    assert list(result.posts.attitude > 0) == [True] * 4 + [False] * 3
