import gzip
import hashlib
import json
import os
import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.models import SRTD, Corroboration
from truthsift.models.corroboration import Circumstances
from truthsift.pipeline import load, run


@pytest.fixture(scope="module")
def whole(records, write_posts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return run(write_posts(folder / "posts.jsonl", records), folder / "out")


def post(id, text, minute=0, **more):
    return {
        "id": id,
        "source": f"u{id}",
        "time": f"2030-01-01T10:{minute:02}:00Z",
        "text": text,
    } | more


def test_the_folder_holds_what_users_rely_on(whole, records):
    assert {"claims.csv", "sources.csv", "report.html", "run.json"} <= set(whole.record["files"])
    assert whole.counts["posts"] == len(records) == len(whole.posts)
    assert whole.counts["sources"] == len({record["source"] for record in records})
    assert set(whole.posts.id) == {record["id"] for record in records}
    assert whole.posts.claim_id.value_counts().to_dict() == dict(
        zip(whole.claims.claim_id, whole.claims.posts, strict=True)
    )
    posts = whole.posts
    assert np.allclose(
        posts.credibility, posts.attitude * (1 - posts.uncertainty) * posts.independence
    )
    (described,) = whole.record["inputs"]
    content = (whole.folder.parent / "posts.jsonl").read_bytes()
    assert described["sha256"] == hashlib.sha256(content).hexdigest()
    assert load(whole.folder).claims.equals(whole.claims)


def test_shuffled_split_and_repeated_rows_give_the_same_answer(
    whole, records, tmp_path, write_posts, assert_same
):
    rows = random.Random(0).sample(records + records[:500], len(records) + 500)
    write_posts(tmp_path / "a.jsonl", rows[:1000])
    pd.DataFrame(rows[1000:2000]).to_parquet(tmp_path / "b.parquet")
    pd.DataFrame(rows[2000:]).to_csv(tmp_path / "c.csv.gz", index=False)
    result = run(str(tmp_path / "*"), cluster={"workers": 3})
    assert_same(result, whole)
    assert result.counts == whole.counts | {"duplicates": 500}


def test_a_local_cluster_and_another_hash_seed_give_the_same_answer(
    whole, tmp_path, truthsift, assert_same
):
    environment = os.environ | {"PYTHONHASHSEED": "7", "TRUTHSIFT_CACHE": str(tmp_path / "cache")}
    posts = whole.folder.parent / "posts.jsonl"
    done = truthsift("run", posts, "--out", tmp_path / "out", "--cluster", "local", env=environment)
    assert done.returncode == 0, done.stderr
    assert "http://127.0.0.1:" in done.stderr
    assert_same(load(tmp_path / "out"), whole)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_data_frame_gives_what_its_file_does(frame, whole, records, assert_same):
    assert_same(run(frame(records)), whole)


def test_the_labelled_tsc_is_what_srtd_read(records):
    result = run(pa.Table.from_pylist(records), method="srtd", scoring="paper")
    assert set(result.posts.attitude) == {-1, 1}
    again = SRTD().fit(result.tsc.data)
    assert again.claim_scores_ == pytest.approx(result.claims.probability, abs=1e-9)
    assert again.source_reliability_ == pytest.approx(result.sources.reliability, abs=1e-9)
    assert list(result.tsc.claim.values) == list(result.claims.claim_id)
    assert list(result.claims.verdict == "true") == list(again.predict())


def test_the_labelled_tsc_is_what_the_default_read(records):
    result = run(pa.Table.from_pylist(records), parameters={"account_weight": 0, "site_weight": 0})
    replaced = result.claims.superseded & ~result.claims.toll_rose
    audience, questions = result.claims[["audience", "questions"]].to_numpy().T
    given = Circumstances(audience, superseded=replaced.to_numpy(), questions=questions)
    again = Corroboration().fit(result.tsc.data, circumstances=given)
    assert again.claim_scores_ == pytest.approx(result.claims.probability, abs=1e-9)


def test_copies_in_a_real_event_are_those_that_brute_force_finds(shared):
    with gzip.open(shared / "data/harvey/posts.jsonl.gz") as file:
        texts = [json.loads(line)["text"] for line in file][:12000]
    texts = [re.sub(r"RT @\S+|http\S*|@\w+|[^A-Za-z ]", " ", text) for text in texts][::6]
    result = run(pd.DataFrame({"id": range(len(texts)), "text": texts}))
    sets = [set(text.lower().split()) for text in texts]
    expected = [any(10 * len(a & b) > 9 * len(a | b) for b in sets[:i]) for i, a in enumerate(sets)]
    found = result.posts.set_index("id").loc[map(str, range(len(texts)))]
    assert sum(expected) > 300
    assert list(found["copy"]) == expected == list(found.independence < 1)


def test_a_repost_takes_its_originals_claim_and_attitude():
    claim = "The north bridge has collapsed into the river, police confirm"
    denial = "The north bridge has not collapsed, that report is false"
    rows = [post("1", claim), post("2", denial, 1), post("3", "", 2, repost_of="2")]
    rows += [post("4", f"RT @u2: {denial}", 3), post("5", "", 4, repost_of="3")]
    posts = run(pd.DataFrame(rows)).posts
    assert posts.claim_id.nunique(dropna=False) == 1
    assert posts.attitude[0] > 0 > posts.attitude[1]
    assert set(posts.attitude[2:]) == {posts.attitude[1]}
    assert list(posts["copy"]) == [False, False, True, True, True]


def test_match_drops_wordless_reposts_of_other_posts():
    rows = [post("1", "flood here"), post("2", "fire there")]
    rows += [post("3", "", 1, repost_of="1"), post("4", "", 1, repost_of="2")]
    result = run(pd.DataFrame(rows), read={"match": "flood"})
    assert (list(result.posts.id), result.counts["skipped"]) == (["1", "3"], 2)


def test_given_columns_replace_the_stages_that_would_compute_them():
    rows = [
        post("1", "aa", claim="x", attitude=1, uncertainty=0.5, independence=1),
        post("2", "aa", claim="x", attitude=-1, uncertainty=0, independence=0.75),
        post("3", "bb", claim="y", attitude=0.5, uncertainty=0, independence=1),
    ]
    posts = run(pd.DataFrame(rows)).posts
    assert list(posts.claim_id) == ["x", "x", "y"]
    assert list(posts.credibility) == [0.5, -0.75, 0.5]


@pytest.mark.parametrize("order", [1, -1])
def test_records_with_one_id_merge_unless_they_share_nothing_else(order):
    rows = [
        post("1", "A fire at the…"),
        post("1", "A fire at the harbour"),
        post("1", "Snow", 9, source="b"),
    ]
    result = run(pd.DataFrame(rows[::order]))
    assert list(result.posts.text) == ["A fire at the harbour", "Snow"]
    assert result.counts["duplicates"] == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "other",
    [
        {"text": "Snow on the pass"},
        {"text": "Snow on the pass", "source": None, "time": None},
        {"source": "b", "time": "2030-01-05T10:00:00Z"},
    ],
)
def test_two_posts_with_one_id_are_kept_and_the_clash_is_named(other, order):
    rows = [post("17", "A fire at the harbour"), post("17", "A fire at the harbour") | other]
    result = run(pd.DataFrame(rows[::order] * 2))
    assert (list(result.posts.id), result.counts["duplicates"]) == (["17", "17"], 2)
    assert any("such as the id 17" in note for note in result.record["notes"])


@pytest.mark.parametrize("new_id", [{"id": "1"}, {"id": "2", "edit_of": "1"}])
def test_the_latest_edit_wins_and_keeps_the_replies(new_id):
    first = post("1", "Forty people have died in the ferry fire, police confirm tonight")
    edit = (
        first | {"text": "Four died in the ferry fire", "edited": "2030-01-01T10:05:00Z"} | new_id
    )
    rows = [
        edit,
        first,
        post("3", "so sad", 7, reply_to="1"),
        post("4", "oh no", 8, reply_to=edit["id"]),
    ]
    read = {"columns": {name: name for name in ("edited", *new_id)}}
    posts = run(pd.DataFrame(rows), read=read).posts
    assert list(posts.text) == [edit["text"], "so sad", "oh no"]
    assert posts.claim_id.notna().all()
    earlier = run(pd.DataFrame(rows), read=read, as_of="2030-01-01T10:02:00Z")
    assert list(earlier.posts.text) == [first["text"]]


@pytest.mark.parametrize(
    "settings", [{}, {"method": "srtd", "scoring": "paper"}, {"method": "crh"}]
)
@pytest.mark.parametrize(
    "texts",
    [
        ["Two people were injured in the fire"],
        ["", " ", "ok"],
        ["https://a.example/1", "https://a.example/2", "@someone"],
        ["東京で大きな地震が発生", "Пожар в центре города", "حريق في وسط المدينة", "😢"],
    ],
)
def test_odd_events_run_with_no_nan(texts, settings):
    result = run(pd.DataFrame({"id": range(len(texts)), "text": texts}), **settings)
    assert result.counts["posts"] + result.counts["skipped"] == len(texts)
    for table in (result.posts, result.claims, result.sources):
        assert np.isfinite(table.select_dtypes("float")).all(axis=None)
    assert {"source", "time"} <= set(re.findall(r"\w+", " ".join(result.record["notes"])))


def test_tiny_files_are_each_read_as_if_alone(tmp_path, write_posts):
    write_posts(tmp_path / "a.jsonl", [post("1", "aa"), post("2", "bb")])
    (tmp_path / "b.jsonl").write_text(f'{json.dumps(post("3", "cc"))}\n{{"text": "cut\n')
    (reject,) = run(tmp_path).table("rejects").to_pylist()
    assert (reject["file"], reject["line"]) == (str(tmp_path / "b.jsonl"), 2)

    for name, time in {"a": "31/01/2030 10:00", "b": "01/02/2030 10:00"}.items():
        write_posts(tmp_path / f"{name}.jsonl", [post(name + n, "aa", time=time) for n in "12"])
    with pytest.raises(InputError, match=r"b\.jsonl.*--date-order"):
        run(tmp_path)


def test_broken_records_are_listed_and_too_many_stop_the_run(records, tmp_path, write_posts):
    path = write_posts(tmp_path / "posts.jsonl", records[:200])
    with path.open("a") as file:
        file.write('{"text": "cut\n')
    result = run(path, tmp_path / "out")
    (reject,) = result.table("rejects").to_pylist()
    assert (reject["file"], reject["line"], result.counts["rejected"]) == (str(path), 201, 1)

    with path.open("a") as file:
        file.write('{"text": "cut\n' * 20)
    with pytest.raises(InputError, match=r"21 of 221 records are broken.*line 201"):
        run(path, tmp_path / "out")
    assert load(tmp_path / "out").counts == result.counts
    assert len(pd.read_csv(tmp_path / "out/rejects-of-failed-run.csv")) == 21
    assert run(path, tmp_path / "out", max_rejected=0.5).counts["rejected"] == 21
