import json
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import networkx
import pyarrow as pa
import pyarrow.csv
import pytest

from truthsift.data.errors import InputError
from truthsift.evaluation import evaluate
from truthsift.pipeline import run
from truthsift.scoring.checks import english

START = datetime(2024, 3, 12, 9, tzinfo=UTC)
CLAIMS = {
    "crocodiles": "Crocodiles have escaped from the city zoo into the flooded streets",
    "shelter": "The stadium has been opened as a shelter for evacuated families",
    "denial": "It is not true that the tap water is poisoned. The tap water is not poisoned",
    "prison": "Inmates were left locked in their cells as the prison flooded",
    "airport": "The airport is closed and all flights are cancelled",
    "toll": "40 people drowned when a bus was swept into the river",
    "place": "The hospital in Madrid has been evacuated after the basement flooded",
    "looting": "Soldiers were ordered to shoot looters on sight in the old town",
    "spanish": "El alcalde huyó de la ciudad en un helicóptero con su familia",
    "noted": "A whale has washed up in the supermarket car park",
}
CHECKS = [
    ("Crocodiles escaped from the city zoo into flooded streets.", "Pants on Fire!", "03-13"),
    ("The stadium was opened as a shelter for evacuated families.", "Verdadero", "03-12"),
    ("The tap water is poisoned.", "False", "03-13"),
    ("Inmates were left locked in their cells as the prison flooded.", "False", "03-13"),
    ("Inmates were left locked in cells while the prison flooded.", "Mostly True", "03-15"),
    ("The airport is closed and all flights are cancelled.", "False", "2019-06-01"),
    ("12 people drowned when a bus was swept into the river.", "True", "03-13"),
    ("The hospital in Lisbon has been evacuated after the basement flooded.", "False", "03-13"),
    ("Soldiers were ordered to shoot looters on sight in the old town.", "Half true", "03-13"),
    ("The mayor fled the city in a helicopter with his family.", "False", "03-13"),
    ("A senator bought a yacht with money from a charity.", "False", "03-13"),
]
NOTED_POST = "1767000000000000001"


def link(number):
    return f"https://checks.example/{number}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checks")
    posts = [
        {
            "id": NOTED_POST if (name, copy) == ("noted", 0) else f"{name}-{copy}",
            "source": f"user{(row + copy) % 7}",
            "time": START + timedelta(minutes=10 * row + copy),
            "text": text,
            "claim": name,
            "attitude": 1.0,
            "likes": copy,
        }
        for row, (name, text) in enumerate(CLAIMS.items())
        for copy in range(3)
    ]
    checks = [
        {"claim": claim, "rating": rating, "url": link(row), "publisher": "Valley Checks"}
        | {"date": f"2024-{day}"[-10:]}
        for row, (claim, rating, day) in enumerate(CHECKS)
    ]
    (folder / "published").mkdir()
    pyarrow.csv.write_csv(pa.Table.from_pylist(posts), folder / "posts.csv")
    pyarrow.csv.write_csv(pa.Table.from_pylist(checks), folder / "published/checks.csv")
    (folder / "published/notes-00000.tsv").write_text(
        "noteId\ttweetId\tclassification\tcreatedAtMillis\tmisleadingFactualError\tsummary\n"
        + "".join(
            f"{note}\t{post}\tMISINFORMED_OR_POTENTIALLY_MISLEADING\t1710240000000\t1\tAsk @user3\n"
            for note, post in (("1767000000000000009", NOTED_POST), ("8", "toll-0"))
        )
    )
    (folder / "published/noteStatusHistory-00000.tsv").write_text(
        "noteId\tcurrentStatus\ttimestampMillisOfLatestNonNMRStatus\n"
        "1767000000000000009\tCURRENTLY_RATED_HELPFUL\t1710410400000\n8\tNEEDS_MORE_RATINGS\t\n"
    )
    return folder


def checked_run(folder, **settings):
    return run(folder / "posts.csv", fact_checks=folder / "published", **settings)


@pytest.fixture(scope="module")
def result(folder):
    return checked_run(folder, out=folder / "out")


@pytest.fixture(scope="module")
def crowd(folder):
    return run(folder / "posts.csv", read={"keep": ["likes"]})


def ruled(result):
    claims = result.claims[result.claims.reason != result.claims.crowd_reason]
    return dict(zip(claims.claim_id, claims.verdict, strict=True))


def test_only_confirmed_matches_with_clear_ratings_move_verdicts(result):
    assert ruled(result) == {
        "crocodiles": "false",
        "shelter": "true",
        "denial": "true",
        "prison": "unverified",
        "spanish": "false",
        "noted": "false",
    }
    best = result.fact_checks.query("rank == 1").set_index("claim_id")
    assert best.relation[["denial", "looting"]].tolist() == ["opposite", "same"]
    near = best.loc[["airport", "toll", "place"]]
    assert near.url.tolist() == [link(5), link(6), link(7)]
    assert set(near.relation) == {"related"}
    assert "4 years before" in near.why["airport"]
    reasons = result.claims.set_index("claim_id").reason
    assert reasons["crocodiles"] == (
        f"rated “Pants on Fire!” by Valley Checks on 2024-03-13 ({link(0)})"
    )
    assert all(words in reasons["prison"] for words in ("disagree", link(3), link(4)))


def test_the_crowds_evidence_is_kept_apart(result, crowd):
    for name in ("verdict", "probability", "reason"):
        assert result.claims[f"crowd_{name}"].tolist() == crowd.claims[name].tolist()
    assert result.sources.equals(crowd.sources)
    labels = pa.table(
        {"post_id": ["crocodiles-0", "shelter-0", "noted-1"], "label": ["false", "true", "false"]}
    )
    scores = [evaluate(each, labels, resamples=10) for each in (result, crowd)]
    assert str(scores[0]) == str(scores[1])


def test_an_old_hoax_moves_up_the_queue_and_a_ruled_claim_leaves_it(result, crowd):
    with_checks, without = (each.claims.set_index("claim_id") for each in (result, crowd))
    assert with_checks.priority["airport"] > 2 * without.priority["airport"]
    assert with_checks.priority_reason["airport"].startswith("rated false at another time")
    assert with_checks.priority["toll"] == without.priority["toll"]
    assert with_checks.priority["crocodiles"] == 0


def test_a_replay_knows_only_what_was_published(folder):
    assert ruled(checked_run(folder, as_of="2024-03-12T23:00")) == {}
    then = checked_run(folder, as_of="2024-03-14T09:00")
    assert ruled(then)["prison"] == "false"
    assert "noted" not in ruled(then)  # written by then, but not yet rated helpful
    assert link(4) not in set(then.fact_checks.url)


def test_the_analyst_has_the_last_word(folder):
    matched = [
        {"post": "airport-1", "check": link(5), "relation": "same"},
        {"post": "prison-0", "check": link(3), "relation": "none"},
        {"post": "toll-0", "check": CHECKS[10][0], "relation": "opposite"},
        {"post": "toll-0", "check": link(99), "relation": "same"},
    ]
    edited = checked_run(folder, matched=matched, checked={"post": "shelter-0", "verdict": False})
    verdicts = edited.claims.set_index("claim_id").verdict
    assert verdicts[["airport", "prison", "toll"]].tolist() == ["false", "true", "true"]
    assert verdicts["shelter"] == "false"
    assert any(link(99) in note for note in edited.record["notes"])


def test_every_check_of_the_same_words_is_heard(folder, tmp_path):
    rows = [("crocodiles", "False", "2017-01-01")] * 40 + [("crocodiles", "True", "2024-03-12")]
    rows += [("airport", rating, "2017-01-01") for rating in ("False", "True")]
    lines = (
        f"{CLAIMS[name]},{rating},{day},{link(n)}" for n, (name, rating, day) in enumerate(rows)
    )
    (tmp_path / "checks.csv").write_text("\n".join(["claim,rating,date,url", *lines]))
    accepted = {"post": "airport-0", "check": CLAIMS["airport"], "relation": "same"}
    result = run(folder / "posts.csv", fact_checks=tmp_path / "checks.csv", matched=accepted)
    assert ruled(result) == {"crocodiles": "true", "airport": "unverified"}


def test_a_grown_collection_is_noticed_and_costs_only_its_new_checks(result, folder, monkeypatch):
    more = folder / "more.csv"
    more.write_text(f"claim,rating,url\n{CLAIMS['toll']},False,{link(20)}\n")
    files = {"fact_checks": [folder / "published", more], "out": folder / "grown"}
    embedded, embed = [], english.embed
    monkeypatch.setattr(english, "embed", lambda texts: embedded.extend(texts) or embed(texts))
    assert ruled(run(folder / "posts.csv", **files))["toll"] == "false"
    assert embedded
    assert not {claim for claim, _, _ in CHECKS} & set(embedded)
    more.write_text(more.read_text().replace("False", "True"))
    assert ruled(run(folder / "posts.csv", **files))["toll"] == "true"


def test_a_shared_result_does_not_lead_to_the_noted_post(folder):
    checked = {"post": "toll-0", "verdict": False, "note": "I rang @user3"}
    shared = checked_run(folder, pseudonymize=True, checked=checked)
    tables = [shared.table(name).to_pylist() for name in ("claims", "fact_checks")]
    written = f"{tables}{shared.record}{(shared.folder / 'report.html').read_text()}"
    assert link(0) in written
    assert [secret for secret in ("17670000000", "user3", str(folder)) if secret in written] == []


def test_a_shared_result_hides_what_ratings_notes_and_earlier_events_name(folder, tmp_path):
    event = tmp_path / "tipster.toml"
    event.write_text(
        f"inputs = '{folder}/posts.csv'\nchecked = {{post = 'toll-0', verdict = true}}"
    )
    rating = "False: user3 wrote it on tipster.org"
    (tmp_path / "more.csv").write_text(f"claim,rating\n{CLAIMS['prison']},{rating}\n")
    shared = run(
        folder / "posts.csv",
        pseudonymize=True,
        fact_checks=[run(event, tmp_path / "earlier").folder, tmp_path / "more.csv"],
        matched={"post": "toll-0", "check": "https://tipster.org/1", "relation": "none"},
        split={"post": "toll-0", "words": ["user3"]},
    )
    assert sorted(ruled(shared).values()) == ["false", "true"]
    written = f"{shared.table('fact_checks').to_pylist()}{shared.record}"
    written += (shared.folder / "report.html").read_text()
    assert [secret for secret in ("tipster", "user3") if secret in written] == []


@pytest.mark.parametrize("pseudonymize", [False, True])
def test_a_check_keeps_its_details_however_its_claim_is_named(tmp_path, pseudonymize):
    posts = pa.table({"id": ["13", "14"], "text": [CLAIMS["toll"], CLAIMS["airport"]]})
    details = {"verdict": False, "note": "We rang.", "url": link(1), "date": "2024-03-13"}
    checked = [{"post": post} | details for post in (13, run(posts).posts.claim_id[1])]
    run(posts, checked=checked, pseudonymize=pseudonymize).export(file := tmp_path / "own.json")
    assert [
        (review["reviewRating"]["ratingExplanation"], review["datePublished"], review.get("url"))
        for review in json.loads(file.read_text())
    ] == [("We rang.", "2024-03-13", None if pseudonymize else link(1))] * 2


def test_explain_shows_the_checks_and_the_crowd(result, truthsift):
    shown = truthsift("explain", result.folder, "prison").stdout
    assert all(words in shown for words in (link(3), link(4), "Without the published checks"))


def test_matches_are_scored(result):
    rows = [("crocodiles-0", 0), ("airport-0", 5), ("shelter-0", 99), ("denial-0", 2)]
    labels = pa.Table.from_pylist([{"post_id": id, "fact_check": link(n)} for id, n in rows])
    assert evaluate(result, labels).tables["matches"] == [
        {
            "posts": 4,
            "mrr_at_5": 0.75,
            "right_one_same": 0.25,
            "right_one_opposite": 0.25,
            "wrong_one_same": 0.25,
        }
    ]


def test_only_the_analysts_checks_are_exported_and_carried_on(folder, tmp_path, truthsift):
    event = tmp_path / "flood.toml"
    event.write_text(
        f"inputs = ['{folder}/posts.csv']\nfact_checks = ['{folder}/published']\n"
        '[[checked]]\npost = "toll-2"\nverdict = "false"\nnote = "Police say </script> none."\n'
        'url = "https://desk.example/bus"\ndate = 2024-03-14\n'
    )
    first, file = run(event), tmp_path / "checks.jsonld"
    assert truthsift("export", first.folder, file, "--publisher", "The Desk").returncode == 0
    assert "</script>" not in file.read_text()
    assert json.loads(file.read_text()) == [
        {
            "@context": "https://schema.org",
            "@type": "ClaimReview",
            "url": "https://desk.example/bus",
            "author": {"@type": "Organization", "name": "The Desk"},
            "datePublished": "2024-03-14",
            "claimReviewed": CLAIMS["toll"],
            "itemReviewed": {"@type": "Claim", "datePublished": "2024-03-12"},
            "reviewRating": {
                "@type": "Rating",
                "alternateName": "False",
                "ratingValue": 1,
                "worstRating": 1,
                "bestRating": 5,
                "ratingExplanation": "Police say </script> none.",
            },
        }
    ]
    for earlier in (first.folder, file):
        assert ruled(run(folder / "posts.csv", fact_checks=earlier)) == {"toll": "false"}
    with pytest.raises(InputError, match="would replace its input"):
        run(folder / "posts.csv", first.folder, fact_checks=first.folder)
    with pytest.raises(InputError, match="exists"):
        first.export(file)


def test_the_machines_verdicts_are_never_exported_as_checks(result, tmp_path):
    with pytest.raises(InputError, match="no claim that an analyst checked"):
        result.export(tmp_path / "checks.jsonld")


@pytest.mark.parametrize("ending", ["graphml", "gexf"])
def test_the_graph_joins_sources_with_their_claims(ending, tmp_path):
    rows = [("ann", "a", 1), ("ann", "a", 1), ("bo<b>", "a", -1), ("ann", "b", 1), (None, "b", 1)]
    posts = [
        {
            "source": source,
            "claim": claim,
            "attitude": side,
            "text": f"Dam {claim} \x0b& <burst> {n}",
        }
        for n, (source, claim, side) in enumerate(rows)
    ]
    run(pa.Table.from_pylist(posts)).export(file := tmp_path / f"graph.{ending}")
    assert ElementTree.parse(file).getroot().tag.endswith(ending)
    graph = getattr(networkx, f"read_{ending}")(file)
    assert {
        (
            graph.nodes[source]["label"],
            graph.nodes[claim]["claim_id"],
            edge["stance"],
            edge["weight"],
        )
        for source, claim, edge in graph.edges(data=True)
    } == {("ann", "a", "asserts", 2), ("bo<b>", "a", "denies", 1), ("ann", "b", "asserts", 1)}


def test_other_columns_are_carried_on_request(crowd, result):
    likes = crowd.posts.set_index("id").input_likes
    assert likes[["toll-0", "toll-2"]].tolist() == ["0", "2"]
    assert "input_likes" not in result.posts
