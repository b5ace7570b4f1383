"""The default method, on small events whose right verdicts are plain."""

from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from accuracy_studies import CROWDS, verdict_on

from truthsift.data.errors import InputError
from truthsift.data.simulation import simulate
from truthsift.pipeline import run

OPENINGS = "Breaking:|Update:|Police:|Mayor:|Just in:|Council:|Radio:|Confirmed:|Alert:|Live:"
OPENINGS = OPENINGS.split("|")
DAM = "Karsa dam has burst"
BURST = "the dam at Karsa burst"
REPEATED = "widely repeated, not confirmed"
ESTABLISHED = {"source_verified": True, "source_followers": 10**6}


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


@pytest.mark.parametrize("story", range(8))
def test_strangers_cannot_sink_a_fact(story):
    assert verdict_on(CROWDS["40 assert, 20 deny"], story) == "unverified"


def test_copies_cannot_save_a_rumour():
    """A quick run misses too many of the denials in about one story of ten."""
    verdicts = [verdict_on(CROWDS["1,000 copy, 15 deny"], story) for story in range(25)]
    assert "true" not in verdicts and verdicts.count("false") >= 20


def test_repetition_confirms_nothing():
    claim = claim_of(run(event(reports(DAM))))
    assert (claim.verdict, claim.reason) == ("unverified", REPEATED)
    assert 0.5 < claim.probability < 0.65


@pytest.mark.parametrize(
    ("posts", "settings", "verdict"),
    [
        (reports(DAM, **ESTABLISHED) + reports(BURST, name="other", **ESTABLISHED), {}, "true"),
        (reports(DAM, 5, **ESTABLISHED), {}, "unverified"),
        (reports(DAM, **ESTABLISHED, source="one"), {}, "unverified"),
        (reports(DAM, source_verified=True, source_followers=300), {}, "unverified"),
        ([post | {"source": post["source"] + ".com"} for post in reports(DAM)], {}, "true"),
        (
            [post | {"source": post["source"] + ".bsky.social"} for post in reports(DAM)],
            {},
            "unverified",
        ),
        (reports(DAM, 1), {"trusted": ["witness0"]}, "true"),
        (reports(DAM), {"complementary_sources": ["witness0", "witness1"]}, "true"),
    ],
)
def test_only_answerable_sources_confirm(posts, settings, verdict):
    assert claim_of(run(event(posts), **settings)).verdict == verdict


@pytest.mark.parametrize("facts", [{}, ESTABLISHED])
def test_one_stranger_changes_nothing(facts):
    denial = reports("false alarm, Karsa dam has not burst", 1, "stranger")
    alone, denied = (claim_of(run(event(reports(DAM, **facts), more))) for more in ([], denial))
    assert denied.sources_against == 1
    assert (denied.verdict, denied.reason) == (alone.verdict, alone.reason)


def test_one_trusted_correction_outweighs_ten_strangers():
    posts = event(reports(DAM), reports("false alarm, Karsa dam has not burst", 1, "police"))
    assert claim_of(run(posts, trusted=["police0"])).verdict == "false"


def test_sites_that_carry_other_claims_rank_a_claim_higher_but_do_not_confirm_it():
    def linked(claim, site):
        posts = reports(DAM, name=claim, claim=claim, attitude=1.0, uncertainty=0.0)
        links = (f"https://www.{site}{n}.org/{claim}" for n in range(10))
        return [p | {"text": f"{p['text']} {link}"} for p, link in zip(posts, links, strict=True)]

    posts = event(*(linked(claim, "paper") for claim in "abcd"), linked("hoax", "unheard-of"))
    claims = run(posts).claims.set_index("claim_id")
    assert claims.support["d"] - claims.support["hoax"] == pytest.approx(10, abs=0.1)
    assert set(claims.reason) == {REPEATED}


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
    posts = event(reports(statement, **ESTABLISHED))
    claim = claim_of(run(posts))
    assert claim.verdict == "unverified"
    assert claim.sources_for <= 3
    given = posts.append_column("independence", pa.array([1.0] * 10))
    assert claim_of(run(given)).sources_for == 10


def test_an_argument_among_replies_is_no_denial_of_the_claim():
    remark = [{"source": "pundit", "text": "I blame the weather", "reply_to": "0"}]
    aside = claim_of(run(event(reports(DAM), remark, answers(REJECTIONS, to="10"))))
    direct = claim_of(run(event(reports(DAM), remark, answers(REJECTIONS))))
    assert (aside.reason, aside.sources_against) == (REPEATED, 0)
    assert aside.questions > 0 == direct.questions
    assert (direct.reason, direct.sources_against) == ("disputed: independent sources disagree", 4)


def test_given_attitudes_keep_their_whole_weight():
    remark = [{"source": "pundit", "text": "I blame the weather", "reply_to": "0"}]
    asides = [post | {"attitude": -1.0, "uncertainty": 0.0} for post in answers("abc", to="10")]
    assert claim_of(run(event(reports(DAM), remark, asides))).denial == pytest.approx(3)


@pytest.fixture(scope="module")
def corrected():
    """The corrections are filed under a claim of their own."""
    denials = reports("false alarm, Karsa dam has not burst", name="engineer", claim="denial")
    other = reports("Tolvik school has closed", name="parent", claim="school")
    return event(reports(DAM, 4, claim="dam"), denials, other)


def test_a_correction_counts_on_the_claim_that_it_negates_and_no_other(corrected):
    result = run(corrected)
    verdicts = result.claims.set_index("claim_id").verdict
    assert (verdicts["dam"], claim_of(result, "14").sources_against) == ("false", 0)
    assert verdicts["denial"] != "false"
    evidence = result.table("evidence").to_pandas().query("role == 'correction'")
    assert set(evidence.claim_id) == {"dam"}
    link = {"claim_id": "dam", "rival_id": "denial", "relation": "superseded by"}
    assert link in result.table("rivals").to_pylist()


def test_srtd_and_ignored_sources_carry_no_correction(corrected):
    for settings in ({"method": "srtd"}, {"ignored": [f"engineer{n}" for n in range(10)]}):
        assert claim_of(run(corrected, **settings)).sources_against == 0


def test_a_correction_never_heads_a_false_claim():
    posts = event(reports("Karsa dam has not burst", 1), answers(REJECTIONS))
    result = run(posts, stance=[{"post": n, "stance": "deny"} for n in range(1, 5)])
    assert claim_of(result).probability < 0.4
    assert claim_of(result).verdict == "unverified"


def test_denials_from_before_a_claim_spread_do_not_touch_it():
    def says(attitude, name, count=10):
        text = DAM if attitude > 0 else "false alarm, Karsa dam has not burst"
        return reports(text, count, name, claim="dam")

    assert claim_of(run(event(says(1, "early", 4), says(-1, "critic")))).verdict == "false"
    assert claim_of(run(event(says(-1, "critic"), says(1, "late", 4)))).denial == 0


def waves(days_apart):
    """A false report and its denials; then, so much later, the real one."""
    held = "Karsa bombing suspect is in custody"
    denials = reports("false alarm, Karsa bombing suspect is not in custody", name="critic")
    later = reports(held + " tonight", name="outlet", **ESTABLISHED)
    again = datetime(2030, 1, 1, 1, 15, tzinfo=UTC) + timedelta(days=days_apart)
    later = [post | {"time": again + timedelta(minutes=n)} for n, post in enumerate(later)]
    return event(reports(held, 4), denials, later)


def test_a_claim_that_comes_back_without_its_denials_is_another_claim():
    result = run(waves(days_apart=3), complementary_sources=["outlet0"])
    first, second = claim_of(result), claim_of(result, "14")
    assert (first.verdict, first.posts, first.sources_against) == ("false", 14, 10)
    assert (second.verdict, second.posts, second.sources_against) == ("true", 10, 0)
    assert first.story_id == second.story_id
    stating = result.table("evidence").to_pandas().query("role == 'statement'")
    assert sorted(stating.post_id.astype(int) >= 14) == [False, True]
    checked = run(waves(days_apart=3), checked=[{"post": "20", "verdict": "false"}])
    assert list(checked.claims.set_by_analyst.notna()) == [False, True]


@pytest.mark.parametrize("days_apart", [0, 60])
def test_a_hoax_that_goes_on_or_goes_round_again_stays_one_claim(days_apart):
    assert list(run(waves(days_apart)).claims.posts) == [24]


def test_a_toll_that_the_timeline_left_is_superseded_however_it_was_worded():
    given = {"attitude": 1.0, "independence": 1.0, "uncertainty": 0.0}
    early = reports("ferry fire kills 40 at Karsa", name="early", claim="early", **given)
    late = reports("death toll revised down to 14", name="late", claim="late", **given)
    result = run(event(early, late), interval="10m")
    assert claim_of(result).reason.startswith("superseded: later reports")
    link = {"claim_id": "early", "rival_id": "late", "relation": "superseded by"}
    assert link in result.table("rivals").to_pylist()


def test_two_figures_that_stand_side_by_side_are_not_confirmed():
    given = {"attitude": 1.0, "independence": 1.0, "uncertainty": 0.0} | ESTABLISHED
    high, low = (
        reports(
            f"{figure} killed in Karsa ferry fire", count, str(figure), claim=str(figure), **given
        )
        for figure, count in ((40, 10), (14, 9))
    )
    assert set(run(event(high, low)).claims.reason) == {"other reports give another version"}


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
    given = {"attitude": 1.0, "independence": 1.0, "uncertainty": 0.0} | ESTABLISHED
    first, second = (
        reports(wording.format(figure), name=claim, claim=claim, **given)
        for figure, claim in zip(figures, ("first", "second"), strict=True)
    )
    result = run(event(first, second))
    links = {row["claim_id"]: row["relation"] for row in result.table("rivals").to_pylist()}
    assert (links.get("first"), claim_of(result).superseded) == (relation, bool(relation))
    assert (claim_of(result).verdict, claim_of(result, "10").verdict) == (verdict, "true")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Bumigay na ang dam sa Karsa at binabaha na ang buong bayan", "Tagalog"),
        ("Karsan pato on murtunut ja vesi tulvii laaksoon", "Finnish"),
        ("Mae argae Karsa wedi torri heno meddai'r heddlu", "Welsh"),
    ],
)
def test_a_language_that_cannot_be_read_gets_no_verdict_and_one_note(text, language):
    result = run(event(reports(text, **ESTABLISHED, claim="dam")), trusted=["witness0"])
    claim = claim_of(result)
    assert (claim.verdict, claim.probability) == ("unverified", 0.5)
    assert "language" in claim.reason
    assert sum(language in note for note in result.record["notes"]) == 1


def test_the_queue_puts_a_thinly_sourced_scare_before_plain_news_and_drops_what_is_checked():
    scare = [{"source": "tipster", "text": "Unconfirmed: two children reportedly killed at Tolvik"}]
    copies = [scare[0] | {"source": f"fan{n}"} for n in range(30)]
    posts = event(reports("Karsa library has closed", 3), scare, copies)
    result = run(posts)
    news, rumour = claim_of(result), claim_of(result, "3")
    assert rumour.priority > news.priority > 0
    assert "copied much but thinly sourced" in rumour.priority_reason
    assert "harmful if wrong" in rumour.priority_reason
    assert news.priority_reason == "not yet checked"
    checked = run(posts, checked=[{"post": "3", "verdict": "false"}])
    assert list(checked.claims.priority == 0) == [True, False]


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
    assert list(result.claims.sources_against) == [3]
    assert list(result.posts.attitude > 0) == [True] * 4 + [False] * 3
