import gzip
import json
import zipfile
from collections import Counter
from datetime import UTC, datetime

import pytest

from truthsift.data.checks.collection import read_checks
from truthsift.data.checks.files import CheckFiles
from truthsift.data.checks.ratings import meaning_of
from truthsift.data.errors import InputError
from truthsift.data.reading.options import ReadOptions

REVIEW = {
    "@context": "https://schema.org",
    "@type": "ClaimReview",
    "claimReviewed": "The mill dam has burst",
    "url": "https://checks.example/dam",
    "author": {"@type": "Organization", "name": "Valley Checks"},
    "datePublished": "2024-03-13",
    "reviewRating": {"@type": "Rating", "alternateName": "False"},
}
API_REVIEW = {
    "publisher": {"name": "Valley Checks", "site": "checks.example"},
    "url": REVIEW["url"],
    "reviewDate": "2024-03-13T00:00:00Z",
    "textualRating": "False",
}
ROW = {
    "claim": "The mill dam has burst",
    "rating": "False",
    "url": "https://checks.example/dam",
    "publisher": "Valley Checks",
    "date": "2024-03-13",
}
CELLS = "The mill dam has burst;False;https://checks.example/dam;Valley Checks"
SPELLINGS = {
    "one.jsonld": json.dumps(REVIEW, indent=2),
    "list.json": json.dumps([REVIEW, REVIEW]),
    "lines.jsonl": f"{json.dumps(REVIEW)}\n\n{json.dumps(REVIEW)}\n",
    "graph.json": json.dumps(
        {"@graph": [REVIEW | {"author": {"@id": "#us"}}, REVIEW["author"] | {"@id": "#us"}]}
    ),
    "feed.json": json.dumps({"dataFeedElement": [{"item": None}, {"item": [REVIEW]}]}, indent=1),
    "lists.json": json.dumps({key: [value] for key, value in REVIEW.items()}),
    "page.html": f'<html>\n<script type="application/ld+json">\n{json.dumps(REVIEW)}</script>',
    "wrapped.html": "<html>"
    + "".join(
        f'<script type="application/ld&#x2B;json">{script}</script>'
        for script in ("", '{"@type": broken', f"//<![CDATA[\n{json.dumps(REVIEW)};\n//]]>")
    ),
    "undated-feed.json": json.dumps(
        {"dateCreated": ROW["date"], "item": [REVIEW | {"datePublished": None}]}
    ),
    "flat.json": json.dumps(REVIEW | {"reviewRating": None, "rating": "False"}),
    "flat.csv": "claimReviewed;reviewRating.alternateName;url;publisher.name;datePublished\n"
    f"{CELLS};2024-03-13\n",
    "search.json": json.dumps({"claims": [{"text": ROW["claim"], "claimReview": [API_REVIEW]}]}),
    "images.json": json.dumps(
        {"results": [{"claim": {"text": ROW["claim"], "claimReview": [API_REVIEW]}}]}
    ),
    "rows.jsonl": json.dumps(ROW),
    "table.csv": f"{','.join(ROW)}\n{','.join(ROW.values())}\n",
    "typed.csv": f"\ufeffChecks\n\nClaim;Verdict;Link;Publisher;Date\n{CELLS};13.03.2024\n;;;;\n",
}


def read(*paths):
    return read_checks(CheckFiles.of([str(path) for path in paths]))


def saved(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_format_gives_the_same_check(tmp_path, name):
    (check,) = read(saved(tmp_path, name, SPELLINGS[name])).checks.to_pylist()
    expected = ROW | {"date": datetime(2024, 3, 13, tzinfo=UTC), "holds": False}
    assert check == expected | dict.fromkeys(("title", "claimed", "post_id"))


@pytest.mark.parametrize("name", ["search.json", "page.html", "table.csv"])
@pytest.mark.parametrize(
    ("encoding", "named"), [("utf-16", "utf-8"), ("cp1252", "cp1252"), ("utf-8", "utf-16")]
)
def test_a_file_keeps_its_own_encoding(tmp_path, name, encoding, named):
    (tmp_path / name).write_text(SPELLINGS[name].replace("mill", "café"), encoding)
    found = read_checks(CheckFiles.of([str(tmp_path / name)]), ReadOptions(encoding=named))
    assert found.checks["claim"].to_pylist() == ["The café dam has burst"]


@pytest.mark.parametrize("text", ["{}", "{}\n{}\n", '{\n  "claims": []\n}'])
def test_a_search_that_found_nothing_is_no_mistake(tmp_path, text):
    assert not len(read(saved(tmp_path, "reply.json", text)).checks)


def test_folders_and_archives_account_for_what_they_pass_over(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("table.csv", SPELLINGS["table.csv"])
    (tmp_path / "feed.json.gz").write_bytes(gzip.compress(SPELLINGS["feed.json"].encode()))
    saved(tmp_path, "nothing-found.json", "{}")
    saved(tmp_path, "ratings-00000.tsv", "noteId\thelpful\n1\t1\n")
    saved(tmp_path, "blank.json", json.dumps(REVIEW | {"claimReviewed": " "}))
    found = read(tmp_path)
    assert len(found.checks) == 1
    assert found.skipped == {
        "files that hold no checks": 1,
        "checks that name no claim": 1,
        "repeated checks": 1,
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("posts.csv", "id,text\n1,hello\n", "posts.csv: no fact-checks found"),
        ("error.json", '{"error": {"code": 403}}', "error.json: no fact-checks found"),
        ("empty.json", "", "empty.json: no fact-checks found"),
        ("cut.jsonl", f"{json.dumps(REVIEW)}\n{json.dumps(REVIEW)[:90]}", "line 2: cut off"),
        ("dates.csv", "claim,rating,date\nA,False,soon\n", "line 2: date 'soon'"),
        ("history.tsv", "noteId\tcurrentStatus\n1\tNEEDS_MORE_RATINGS\n", "need both"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, text))


@pytest.mark.parametrize(
    ("meaning", "ratings"),
    [
        (False, "Falso.|Pants on Fire!|FAUX|really_false|Mostly False|YANLIŞ|錯誤|زائف|❌ Fake"),
        (False, "FALSO: o vídeo é de 2015|False. It is real, but old|This is false.|Not true"),
        (False, "pants-fire|It's a hoax|Faux, la vidéo date de 2015|False. Only two were hurt"),
        (None, "True. Missing context|True; not anymore|Correct, to a point|Fake, or real?"),
        (None, "True. The claim is false|Correct. Except for the date|True: outdated"),
        (True, "Mostly True|Verdadero|TRUE|Vrai|Doğru|Correct. The ministry confirmed it."),
        (None, "Half true|Partly false|Misleading|Engañoso|Unproven|Mixture|證據不足|部分錯誤|1|"),
        (None, "True, but misleading|True. But it was in 2015|False?|Not false|True - False"),
        (None, "It is false that the report was wrong|Falso, pero...|Wrong place, true story"),
    ],
)
def test_only_clear_ratings_have_a_meaning(meaning, ratings):
    assert {rating: meaning_of(rating) for rating in ratings.split("|")} == dict.fromkeys(
        ratings.split("|"), meaning
    )


@pytest.mark.parametrize(
    ("rating", "holds"),
    [
        ({"ratingValue": 1}, False),
        ({"ratingValue": 5.0, "bestRating": "5"}, True),
        ({"ratingValue": "10", "worstRating": 0, "bestRating": 10}, True),
        ({"ratingValue": 3, "bestRating": 5}, None),
        ({"ratingValue": -1, "worstRating": -1, "bestRating": -1}, None),
        ({"ratingValue": 1, "alternateName": "Misleading"}, None),
    ],
)
def test_a_number_counts_only_without_words_and_at_the_end_of_its_scale(tmp_path, rating, holds):
    file = saved(tmp_path, "check.json", json.dumps(REVIEW | {"reviewRating": rating}))
    assert read(file).checks["holds"].to_pylist() == [holds]


def test_markup_from_real_pages(shared):
    found = read(shared / "data/factchecks/claimreview-from-pages.jsonl")
    checks = found.checks.to_pylist()
    assert len(checks) + found.skipped["repeated checks"] == 63
    assert all(check["publisher"] and check["url"] for check in checks)
    assert sum(check["date"] is None for check in checks) == 2
    assert any("Singh's economy" in check["claim"] for check in checks)
    undecided = {check["rating"][:10] for check in checks if check["holds"] is not False}
    assert undecided == {
        "Engañoso",
        "Misleading",
        "Half true",
        "證據不足",
        "The Health",
        "ये तस्वीर ",
    }


def test_the_real_feed_and_reply(shared):
    folder = shared / "data/factchecks"
    checks = read(folder / "datacommons-feed.json", folder / "google-api-reply.json").checks
    assert checks.select(["publisher", "holds"]).to_pydict() == {
        "publisher": ["Deutsche Presse-Agentur", "vishvasnews.com"],
        "holds": [None, False],
    }
    assert [f"{time:%F}" for time in checks["claimed"].to_pylist()] == ["2019-09-07", "2019-06-20"]


@pytest.mark.parametrize("year", ["2021", "2024"])
def test_only_real_notes_rated_helpful_count(shared, year):
    folder = shared / f"data/factchecks/notes-{year}"

    def rows(name):
        header, *lines = (folder / name).read_text("utf-8").splitlines()
        return [dict(zip(header.split("\t"), line.split("\t"), strict=False)) for line in lines]

    status = {row["noteId"]: row["currentStatus"] for row in rows("noteStatusHistory-00000.tsv")}
    notes = rows("notes-00000.tsv")
    helpful = [note for note in notes if status.get(note["noteId"]) == "CURRENTLY_RATED_HELPFUL"]
    refuting = [
        note["tweetId"]
        for note in helpful
        if note["classification"].startswith("MISINFORMED")
        and "1" in (note["misleadingFactualError"], note["misleadingManipulatedMedia"])
    ]
    found = read(folder)
    checks = found.checks.to_pylist()
    assert Counter(check["post_id"] for check in checks) == Counter(n["tweetId"] for n in helpful)
    assert sorted(check["post_id"] for check in checks if check["holds"] is False) == sorted(
        refuting
    )
    assert found.skipped["notes not rated helpful"] == len(notes) - len(helpful)
