"""Seeded posts come back the same from every tool's layout, and from a user's own."""

import json
import runpy
from pathlib import Path

import pytest

from truthsift.data.errors import InputError
from truthsift.data.formats.layout import known_layouts, load_layouts
from truthsift.data.reading import json_groups
from truthsift.data.reading.options import ReadOptions

samples = runpy.run_path(str(Path(__file__).with_name("samples.py")))
SAMPLES, make_posts, lines = samples["SAMPLES"], samples["make_posts"], samples["lines"]


@pytest.mark.parametrize(("seed", "size"), [(0, 1 << 24), (1, 6000)])
@pytest.mark.parametrize("name", SAMPLES)
def test_posts_come_back(read, name, seed, size):
    (layout, write, lacking), posts = SAMPLES[name], make_posts(40, seed)
    result = read(write(posts), size=size)
    assert result.formats == {layout: 40} and not result.rejects and not result.notes
    rows = sorted(result.rows, key=lambda row: row["time"])
    ids = {post.id: row["id"] for post, row in zip(posts, rows, strict=True)}
    for post, row in zip(posts, rows, strict=True):
        assert row["id"].endswith(post.id) and row["time"] == post.time
        assert row["text"].split() == post.text.split()
        assert row["source"] == (None if "source" in lacking else post.source)
        parent = None if row["reply_to"] == "t3_thread" else row["reply_to"]
        assert parent == (None if "parent" in lacking else ids.get(post.parent))
        assert row["repost_of"] is row["quote_of"] is None


@pytest.mark.parametrize("name", ["snscrape", "Reddit listings", "Kibana", "Hydrator", "Instagram"])
def test_the_quick_ways_for_large_files_give_the_same_posts(read, monkeypatch, name):
    content = SAMPLES[name][1](make_posts(150))
    slowly = read(content).table
    monkeypatch.setattr("truthsift.data.reading.json_groups._WORTHWHILE_BYTES", 0)
    monkeypatch.setattr("truthsift.data.reading.delimited._standard_rows", lambda *_: None)
    assert read(content).table == slowly


@pytest.mark.parametrize(
    "fixture", sorted(Path(__file__).parent.glob("fixtures/*json*")), ids=lambda path: path.name
)
def test_rare_records_among_many_are_still_read(read, monkeypatch, fixture):
    text = fixture.read_text()
    if fixture.suffix == ".json":
        text = lines(loaded if isinstance(loaded := json.loads(text), list) else [loaded])
    direct = {"id": "5", "content": "secret", "visibility": "direct", "account": {"acct": "a"}}
    content = text * 25 + lines([direct, {"Text": "odd", "In Reply To": "5"}]) + "{oh\n" + text * 50
    slowly = read(content)
    monkeypatch.setattr("truthsift.data.reading.json_groups._WORTHWHILE_BYTES", 0)
    monkeypatch.setattr("truthsift.data.reading.json_records._WORTH_A_TABLE", 0)
    quickly = read(content)
    assert sorted(quickly.rows, key=str) == sorted(slowly.rows, key=str)
    assert (quickly.skipped, quickly.rejects) == (slowly.skipped, slowly.rejects)
    assert "odd" in quickly.texts and "secret" not in quickly.texts and len(quickly.rejects) == 1


def test_real_records_are_read_the_quick_way_and_alike(shared, read, monkeypatch):
    names = ["twitter-v1/stream-sample.jsonl", "twitter-v2/page-brexit.jsonl"]
    names += ["gnip/activity-streams.jsonl", "x-graphql/zeeschuimer-2026.ndjson"]
    for name in names:
        text = (shared / "formats" / name).read_bytes()
        text *= 10 if "page" in name else 1
        monkeypatch.setattr(json_groups, "_WORTHWHILE_BYTES", 0)
        assert json_groups._projection(text.splitlines(), ReadOptions()), name
        quickly = read(text, checked=False).table
        monkeypatch.setattr(json_groups, "_WORTHWHILE_BYTES", 1 << 30)
        assert quickly == read(text, checked=False).table, name


@pytest.mark.parametrize("odd", ["", '{"id": 7, "text": "seven"}\n', '{"id": "7"}\n', "\n"])
def test_flat_lines_read_as_a_table_give_the_same_posts(read, monkeypatch, odd):
    flat = lines({"id": p.id, "text": p.text, "reply_to": p.parent} for p in make_posts(600))
    slowly = read(flat + odd + flat)
    monkeypatch.setattr("truthsift.data.reading.json_records._WORTH_A_TABLE", 0)
    quickly = read(flat + odd + flat)
    assert (quickly.table, quickly.rejects) == (slowly.table, slowly.rejects)


FORUM = {
    "board": "quay",
    "threads": [
        {"no": 1, "says": {"raw": "Ferry aground"}, "by": {"nick": "ann"}, "kind": "entry"},
        {"no": 2, "says": {"raw": "Buy boats"}, "by": {"nick": "bot"}, "kind": "advert"},
    ],
}


def test_a_layout_of_the_users_own(read, tmp_path):
    (tmp_path / "forum.toml").write_text(
        """
        [[layout]]
        name = "forum"
        when = ["kind=advert"]
        skip = "advert"

        [[layout]]
        name = "forum"
        when = ["says.raw"]
        columns = { id = "{outer.board}-{no}", source = "by.nick", text = "says.raw" }
        """
    )
    result = read(json.dumps(FORUM), layouts=tuple(load_layouts(tmp_path / "forum.toml")))
    assert result.posts == [
        {"id": "quay-1", "source": "ann", "time": None, "text": "Ferry aground"}
    ]
    assert result.skipped == {"advert": 1} and result.formats == {"forum": 1}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("colums = {}", "colums.*columns"),
        ('when = ["a=("]', "'\\('"),
        ('columns.txt = "a"', "did you mean text"),
    ],
)
def test_a_mistake_in_a_layout_is_named(read, tmp_path, entry, message):
    (tmp_path / "own.toml").write_text(f'[[layout]]\nname = "own"\n{entry}')
    with pytest.raises(InputError, match=message):
        read("text\na\n", layouts=tuple(load_layouts(tmp_path / "own.toml")))


@pytest.mark.parametrize("prefix", ["", "threads."])
def test_named_paths_reach_into_any_file(read, prefix):
    columns = {"text": prefix + "says.raw", "source": prefix + "by.nick"}
    result = read(json.dumps(FORUM), columns=columns, keep=("kind", "outer.board"))
    assert [(row["source"], row["text"]) for row in result.rows][1] == ("bot", "Buy boats")
    assert (result.rows[0]["input_kind"], result.rows[0]["input_outer.board"]) == ("entry", "quay")
    cells = samples["table"](FORUM["threads"])  # each dictionary in one cell
    assert read(cells, columns={"text": "says.raw"}).texts == result.texts


def test_a_named_column_overrides_a_platforms_own(read):
    content = SAMPLES["Apify"][1](make_posts(3))
    assert read(content, columns={"source": "author.name"}).rows[0]["source"] == "Quay"


def test_the_manual_lists_every_layout():
    manual = (Path(__file__).parents[2] / "docs/inputs.md").read_text()
    assert {each.name for each in known_layouts() if each.name not in manual} == set()
