import os
import re

import pandas as pd
import pyarrow.parquet as pq
import pytest

from truthsift.data.errors import InputError
from truthsift.pipeline import diff, load_event, run

TEXTS = {
    "ann": "The Tarn bridge has collapsed into the river, police confirm",
    "bob": "Tarn bridge collapsed this morning and is now in the river https://x.example/bob/1",
    "cat": "Police say the Tarn bridge collapsed minutes ago",
    "dan": "Looters have broken into the jewellery museum on Castle Street",
    "eve": "Witnesses: looters broke into the Castle Street jewellery museum cc @ann_friend",
    "fay": "The airport has cancelled all flights until Monday",
}


@pytest.fixture
def posts():
    return pd.DataFrame(
        {"id": f"9000{n}", "source": f"{name}_x", "time": f"2030-01-01T10:0{n}:00Z", "text": text}
        for n, (name, text) in enumerate(TEXTS.items())
    )


def claim_of(result, post):
    return result.explain(post).claim


def reliability(result, source):
    return result.sources.set_index("source").reliability[source]


def test_a_checked_verdict_stands_and_informs_reliability(posts):
    before, after = run(posts), run(posts, checked=[{"post": 90001, "verdict": "false"}])
    claim = claim_of(after, "90000")
    assert (claim["verdict"], claim["probability"], claim["set_by_analyst"]) == (
        "false",
        0,
        "verdict",
    )
    assert reliability(after, "cat_x") < reliability(before, "cat_x")
    (flip,) = diff(before, after)["flipped"]
    assert flip["new"]["claim_id"] == claim["claim_id"]


def test_a_split_claim_is_checked_apart_and_every_edit_is_marked(posts):
    posts["repost_of"] = None
    posts.loc[6] = ["90006", "gus_x", "2030-01-01T10:07:00Z", f"RT @cat_x: {TEXTS['cat']}", "90002"]
    edits = {
        "split": [{"post": 90000, "words": ["minute ago", "volcano"]}],
        "checked": [{"post": 90002, "verdict": False}],
        "reword": [{"post": 90002, "statement": "The bridge fell minutes ago"}],
        "stance": [{"post": 90001, "stance": "deny"}],
    }
    result = run(posts, **edits)
    parted, rest = claim_of(result, "90006"), claim_of(result, "90000")
    shown = "text", "posts", "verdict", "set_by_analyst"
    assert [parted[key] for key in shown] == [
        *("The bridge fell minutes ago", 2, "false", "verdict, split, reworded")
    ]
    assert (rest["posts"], rest["set_by_analyst"]) == (2, "split, stance")
    assert rest["verdict"] != "false" and not result.record["notes"]
    edited = [post for post in result.explain("90000").evidence if post["role"] == "edited"]
    assert [(post["post_id"], post["set_by_analyst"]) for post in edited] == [("90001", True)]


def test_a_moved_post_takes_its_copies_along(posts):
    posts.loc[6] = ["90006", "gus_x", "2030-01-01T10:07:00Z", TEXTS["cat"]]
    result = run(posts, move=[{"post": 90002, "to": 90003}, {"post": 90001}])
    claim = result.posts.set_index("id").claim_id
    assert claim["90002"] == claim["90006"] == claim["90003"] != claim["90000"]
    assert pd.isna(claim["90001"])
    assert [claim_of(result, post)["set_by_analyst"] for post in ("90000", "90003")] == [
        "moved"
    ] * 2


def test_a_claims_id_that_leaves_with_its_post_is_pointed_out(posts):
    checked = {"post": claim_of(run(posts), "90000")["claim_id"], "verdict": False}
    (note,) = run(posts, checked=checked, move={"post": 90000, "to": 90003}).record["notes"]
    assert "went with its post 90000" in note


def test_edits_that_change_nothing_are_named(posts):
    splits = [{"post": 90000, "words": ["volcano"]}, {"post": 1, "words": ["bridge"]}]
    result = run(posts, split=splits, move=[{"post": 90000, "to": 2}])
    assert sorted(result.record["notes"]) == [
        "`move` names the post 2, which is not among the posts.",
        "`split` by volcano parted nothing, since none of the claim's posts say so.",
        "`split` names the post 1, which is not among the posts.",
    ]
    assert result.claims.set_by_analyst.isna().all()


def test_an_id_that_was_merged_away_finds_its_successor(posts):
    old = claim_of(run(posts), "90003")["claim_id"]
    merged = run(posts, merge=[[90000, 90003]], checked=[{"post": 90000, "verdict": True}])
    claim = claim_of(merged, old)
    assert (claim["posts"], claim["former_ids"], claim["set_by_analyst"]) == (
        5,
        old,
        "verdict, merged",
    )


def test_an_id_that_a_late_post_replaced_finds_its_successor(posts):
    old, other = (claim_of(run(posts[1:]), post)["claim_id"] for post in ("90001", "90003"))
    followed = {"name": "down", "kind": "flag", "claim": old}
    later = run(posts, checked=[{"post": old, "verdict": True}], variable=followed)
    claim = claim_of(later, old)
    assert claim["claim_id"] != old and (claim["posts"], claim["verdict"]) == (3, "true")
    assert list(later.timeline.value) == ["true"]
    assert claim_of(run(posts, merge=[[old, other]]), other)["posts"] == 5

    hidden = run(posts[1:], pseudonymize=True).posts.set_index("text").claim_id[TEXTS["cat"]]
    assert claim_of(run(posts, pseudonymize=True), hidden)["posts"] == 3


def test_a_late_stray_does_not_rename_a_claim_that_was_read_closely(posts):
    posts.loc[6] = ["90006", "gus_x", "2030-01-01T10:07:00Z", f"RT @cat_x: {TEXTS['cat']}"]
    before, after = (claim_of(run(some, effort="normal"), "90006") for some in (posts[1:], posts))
    assert (after["claim_id"], after["posts"]) == (before["claim_id"], before["posts"] + 1)


def test_the_first_post_is_the_first_to_assert_the_claim(posts):
    posts = posts[:3].assign(claim="bridge", attitude=[-1, 1, 1])
    result = run(posts)
    (first,) = (post for post in result.explain("bridge").evidence if post["role"] == "first")
    assert first["post_id"] == "90001" and result.claims.first_time[0] == first["time"]


def test_entries_that_clash_or_do_nothing_are_named(posts):
    with pytest.raises(InputError, match="90000 and 90001 different verdicts"):
        run(posts, checked=[{"post": 90000, "verdict": True}, {"post": 90001, "verdict": False}])
    posts.loc[5, "text"] = "so sad"
    notes = run(posts, stance=[{"post": 90005, "stance": "deny"}]).record["notes"]
    assert any("90005, which is on no claim" in note for note in notes)


def test_a_followed_claim_keeps_its_id_under_pseudonyms(posts):
    followed = {"name": "down", "kind": "flag", "claim": claim_of(run(posts), "90000")["claim_id"]}
    result = run(posts, variable=followed, pseudonymize=True)
    assert list(result.timeline.value) == ["true"]
    assert followed["claim"] not in (result.folder / "run.json").read_text()


def test_foreign_headlines_get_no_verdict():
    texts = [
        f"Eilmeldung: Brücke in Köln eingestürzt {end}"
        for end in ["heute", "eben", "gerade", "plötzlich", "teilweise", "komplett"]
    ]
    claims = run(pd.DataFrame({"source": [*"abcdef"], "text": texts})).claims
    assert set(claims.reason) == {"in a language whose denials could not be read"}


def test_tracked_sentences_become_claims(posts):
    result = run(posts, track=["Looters broke into a museum", "A shark was seen downtown"])
    claims = result.claims.set_index("text")
    assert (
        claims.posts["Looters broke into a museum"]
        == claims.posts_for["Looters broke into a museum"]
        == 2
    )
    assert claims.loc[
        "A shark was seen downtown", ["posts", "verdict", "set_by_analyst"]
    ].tolist() == [0, "unverified", "tracked"]


def test_merged_claims_show_in_the_diff(posts):
    before, after = run(posts), run(posts, merge=[["90000", "90005"]])
    assert claim_of(after, "90005")["posts"] == 4
    assert claim_of(after, "90005")["set_by_analyst"] == "merged"
    (merge,), (split,) = diff(before, after)["merged"], diff(after, before)["split"]
    assert (
        [claim["posts"] for claim in merge["old"]] == [3, 1] == [c["posts"] for c in split["new"]]
    )


def test_new_and_gone_claims(posts):
    changes = diff(run(posts[:5]), run(posts[3:]))
    assert [claim["text"] for claim in changes["new"]] == [TEXTS["fay"]]
    assert [claim["posts"] for claim in changes["gone"]] == [3]


def test_a_corrected_stance_reaches_the_posts_reposts(posts):
    posts.loc[6] = ["90006", "gil_x", "2030-01-01T11:00:00Z", f"RT @cat_x: {TEXTS['cat']}"]
    result = run(posts, stance=[{"post": "90002", "stance": "deny"}])
    assert list(result.posts.attitude[[2, 6]]) == [-1, -1]
    against = [row for row in result.explain("90002").evidence if row["role"] == "against"]
    assert [(row["post_id"], row["set_by_analyst"]) for row in against] == [("90002", True)]


def test_trusted_and_ignored_sources(posts):
    before = run(posts)
    after = run(posts, trusted=["@FAY_x"], ignored=["ann_x", "nobody"])
    assert claim_of(after, "90005")["probability"] > claim_of(before, "90005")["probability"]
    assert claim_of(after, "90000")["sources_for"] == claim_of(before, "90000")["sources_for"] - 1
    assert dict(after.sources[["source", "set_by_analyst"]].dropna().values) == {
        "ann_x": "ignored",
        "fay_x": "trusted",
    }
    assert any("nobody" in note for note in after.record["notes"])


def test_the_ledger_carries_a_record_and_counts_an_event_once(posts, tmp_path):
    ledger = tmp_path / "sources.ledger"
    wrong = {"checked": [{"post": "90000", "verdict": False}], "ledger": ledger}
    first = run(posts[:5], **wrong)
    assert run(posts[:5], **wrong).sources.equals(first.sources)
    run(posts, name="renamed", **wrong)
    assert pq.read_table(ledger)["source"].to_pylist().count("ann_x") == 1

    later = posts[:1].assign(text="The ferry has sunk near the harbour, officials say")
    assert reliability(run(later, ledger=ledger), "ann_x") < reliability(run(later), "ann_x") - 0.03
    ledger.write_text("my notes")
    with pytest.raises(InputError, match="not a source ledger"):
        run(later, ledger=ledger)


def test_pseudonyms_reach_every_output(posts, tmp_path):
    posts["url"] = "https://x.example/" + posts.source
    posts.loc[4, "reply_to"] = "90003"
    settings = {
        "trusted": ["ann_x"],
        "ignored": ["zed_x"],
        "checked": [{"post": 90003, "verdict": True}],
    }
    settings |= {"complementary_sources": ["cat_x"]}
    settings["variable"] = [{"name": "down", "kind": "flag", "about": ["bridge collapsed"]}]
    plain, hidden = run(posts, **settings), run(posts, pseudonymize=True, **settings)

    def leaks(result):
        for name in result.record["files"]:
            stem, kind = name.split(".")
            text = (
                str(result.table(stem).to_pylist())
                if kind == "parquet"
                else (result.folder / name).read_text()
            )
            yield from re.findall(r"\b(?:[a-z]{3}_x|ann_friend|9000\d|x\.example/\w+)\b", text)

    assert len(set(leaks(plain))) > 12
    assert not set(leaks(hidden))
    assert hidden.posts.reply_to[4] == hidden.posts.id[3]
    assert set(hidden.sources.source) == set(hidden.posts.source)
    assert list(hidden.claims.probability) == list(plain.claims.probability)
    assert not set(hidden.claims.claim_id) & set(plain.claims.claim_id)


def test_explain_finds_a_claim_by_other_forms_of_its_words(posts):
    result = run(posts)
    assert result.explain("cancelling flight").claim["text"] == TEXTS["fay"]
    assert result.explain(result.claims.claim_id[1]).claim["posts"] == 2
    with pytest.raises(InputError, match="no claim"):
        result.explain("volcano erupted")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('input = ["a"]', "unknown key `input`; did you mean `inputs`?"),
        ("[cluster]\nworker = 2", "unknown key `worker` in `cluster`; did you mean `workers`?"),
        ('[[variable]]\nname = "a"\nkind = "flag"\nabuot = ["b"]', "did you mean `about`?"),
        ('[read]\ninterval = "1h"', "move it above the first [table]"),
        ("copy_weight = 2", "copy_weight"),
        ('[[variable]]\nname = "a"\nkind = "number"', "write one of: category, count, flag"),
        ('checked = [{ post = 1, verdict = "no" }]', "write one of: false, true, unverified"),
        ('track = ["A dam burst", "A dam burst"]', "the same one twice"),
        ('\n\ninputs = ["a"', "Unclosed array"),
        ('inputs = ["C:\\Users\\me"]', "Windows path"),
        ("format_version = 2", "newer truthsift"),
        ("a = " + "[" * 5000, "nested"),
    ],
)
def test_a_mistake_in_an_event_file_is_named(text, message, tmp_path):
    (tmp_path / "flood.toml").write_text(text)
    with pytest.raises(InputError, match=r"flood\.toml: .*" + re.escape(message)):
        load_event(tmp_path / "flood.toml")


def test_an_event_file_as_windows_saves_it(tmp_path):
    (tmp_path / "flood.toml").write_bytes(
        b'\xef\xbb\xbfinputs = "posts.csv"\r\nas_of = 2030-01-01\r\n'
    )
    event = load_event(tmp_path / "flood.toml")
    assert (event.name, event.inputs) == ("flood", (str(tmp_path / "posts.csv"),))


def test_pseudonyms_hide_handles_however_they_are_written(posts, tmp_path):
    posts.loc[0, "text"] += " \uff20Secret1 via Secret_2, secret3.bsky.social, secret4@mail.example"
    posts.loc[1, "text"] = "RT secret5: " + posts.text[0] + " #tarn_bridge"
    posts.loc[len(posts)] = ["90009", "gus_x", "secret6", "A row whose cells have slipped"]
    (tmp_path / "secret7").mkdir()
    (tmp_path / "secret7/rules.py").write_text("def free(before, after):\n    return 0\n")
    rule = {"type": "plugin", "function": f"{tmp_path}/secret7/rules.py:free"}
    down = {"name": "down", "kind": "flag", "about": ["bridge collapsed"], "exclude": ["@secret8"]}
    settings = {"variable": [down | {"constraints": [rule]}], "track": ["@secret9 has resigned"]}

    def leaks(result):
        names = ("run.json", "report.html", "claims.csv", "rejects.csv")
        text = "".join((result.folder / name).read_text() for name in names)
        return set(re.findall(r"secret_?(\d)", (text + " ".join(result.posts.text)).lower()))

    plain, hidden = run(posts, **settings), run(posts, pseudonymize=True, **settings)
    assert (leaks(plain), leaks(hidden)) == (set("123456789"), set())
    assert hidden.posts.text[1].endswith("#tarn_bridge")
    with pytest.raises(InputError, match="only one of the results is pseudonymized"):
        diff(plain, hidden)


def test_an_event_file_takes_the_shorthand_of_the_options(tmp_path):
    (tmp_path / "flood.toml").write_text('method = "ca-dtd"\ncluster = "local"')
    event = load_event(tmp_path / "flood.toml")
    assert (event.method, event.timeline_method, event.cluster.kind) == (None, "ca-dtd", "local")


def test_a_result_never_reads_the_tables_of_a_later_run(posts, tmp_path):
    earlier = run(posts.head(2), tmp_path)
    later = run(posts, tmp_path)
    with pytest.raises(InputError, match="a later run has replaced"):
        diff(earlier, later)
    assert not diff(tmp_path, later)["new"]
    assert later.explain(90005).claim["text"] == TEXTS["fay"]
    assert run(posts.text).counts["posts"] == 6


@pytest.mark.parametrize("pattern", ["**/*.csv", "[op]*", "."])
def test_a_result_among_the_posts_is_not_read_back(pattern, posts, tmp_path):
    (folder := tmp_path / "flood [2030]").mkdir()
    posts.to_csv(folder / "posts.csv")
    (folder / "old").mkdir()
    (folder / "old/rejects-of-failed-run.csv").write_text("file,line,reason,record\n")
    (folder / "event.toml").write_text(f'inputs = ["{pattern}"]\nout = "out"')
    for method in ("srtd", "vote"):
        (file,) = run(folder / "event.toml", method=method).record["inputs"]
        assert file["name"].endswith("posts.csv")
    assert run(folder / "out/posts.parquet").counts["posts"] == 6
    with pytest.raises(InputError, match="would replace its input"):
        run(folder / "out/posts.parquet", folder / "out")


def test_out_is_judged_by_where_it_leads(posts, tmp_path):
    (tmp_path / "latest").symlink_to("monday")
    run(posts, tmp_path / "latest")
    assert (tmp_path / "monday/run.json").exists()
    with pytest.raises(InputError, match="not a truthsift result"):
        run(posts, tmp_path / "new/..")


def test_a_damaged_result_is_named_and_a_rerun_mends_it(posts, tmp_path):
    posts.to_csv(tmp_path / "posts.csv")
    result = run(tmp_path / "posts.csv", out := tmp_path / "out")
    (out / "claims.parquet").write_text("x")
    os.utime(out / "run.json", (0, 0))
    with pytest.raises(InputError, match=r"claims\.parquet cannot be read"):
        result.explain("bridge")
    assert len(run(tmp_path / "posts.csv", out).claims) == 3
    (out / "run.json").write_text('{"format_version": "x", "files": 3}')
    with pytest.raises(InputError, match="not a truthsift result"):
        diff(out, out)


def test_a_run_needs_no_home(posts, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.delenv("TRUTHSIFT_CACHE")
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "file"))
    assert run(posts).counts["posts"] == 6
    with pytest.raises(InputError, match="cannot keep the key"):
        run(posts, pseudonymize=True)


def test_merging_tracked_claims_says_which_was_emptied(posts):
    track = ["The Tarn bridge collapsed", "The airport cancelled all flights"]
    result = run(posts, track=track, merge=[["90000", "90005"]])
    assert result.record["notes"] == ["`merge` gave the posts of `track` sentence 2 to 1."]


def test_the_report_shows_a_platforms_escapes_as_characters(posts):
    posts.loc[5, "text"] += " &amp; Tuesday"
    result = run(posts)
    assert result.posts.text[5].endswith(" & Tuesday")
    page = (result.folder / "report.html").read_text()
    assert "Monday &amp; Tuesday" in page
    assert "amp;amp;" not in page
