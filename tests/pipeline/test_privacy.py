"""What a pseudonymized result and the source ledger give away, and keep apart."""

import json
import re
import shutil
import stat
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from truthsift.data.errors import InputError
from truthsift.data.ledger import platforms
from truthsift.pipeline import run


def event(text, site=None, source="ann_x"):
    post = {"id": text[:9], "source": source, "text": text}
    return pd.DataFrame([post | ({"url": f"https://{site}/{source}/1"} if site else {})])


def trust_in_ann(ledger, site=None, **settings):
    posts = event("The ferry has sunk near the harbour, officials say", site)
    return run(posts, ledger=ledger, **settings).sources.reliability[0]


def tell_a_lie(ledger, site, text="Looters have broken into the museum on Castle Street"):
    run(event(text, site), ledger=ledger, checked=[{"post": text[:9], "verdict": False}])


def test_a_ledger_is_private_and_keeps_platforms_apart(tmp_path):
    ledger, unknown = tmp_path / "sources.ledger", trust_in_ann(None)
    tell_a_lie(ledger, "twitter.com")
    assert stat.S_IMODE(ledger.stat().st_mode) == 0o600
    assert trust_in_ann(ledger, "bsky.app") == trust_in_ann(ledger, platform="Weibo") == unknown
    assert trust_in_ann(ledger, "x.com") == trust_in_ann(ledger) < unknown - 0.03
    # With a record on two platforms, a post that names none could be by either.
    tell_a_lie(ledger, "www.reddit.com", "The airport has cancelled all flights until Monday")
    assert trust_in_ann(ledger) == unknown


def test_a_ledger_of_version_1_still_counts_and_loses_nothing(tmp_path):
    """The file was written by release 0.1.0, in which ann_x asserted a false claim."""
    ledger = Path(shutil.copy(Path(__file__).with_name("version-1.ledger"), tmp_path))
    ledger.chmod(0o644)
    old = pq.read_table(ledger)
    assert trust_in_ann(ledger, "x.com") < trust_in_ann(None) - 0.03
    tell_a_lie(ledger, "x.com")
    new = pq.read_table(ledger)
    assert new.select(old.column_names).to_pylist()[:3] == old.to_pylist()
    assert new["platform"].to_pylist() == [None, None, None, "x.com"]
    assert json.loads(new.schema.metadata[b"truthsift.ledger"])["format_version"] == 2
    assert stat.S_IMODE(ledger.stat().st_mode) == 0o600


def test_a_ledger_is_written_through_a_link_and_never_into_a_shared_result(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "desk.ledger")
    tell_a_lie(tmp_path / "link", "x.com")
    assert pq.read_table(tmp_path / "desk.ledger")["source"].to_pylist() == ["ann_x"]
    with pytest.raises(InputError, match="real handles"):
        run(event("The dam burst"), tmp_path, ledger=tmp_path / "link", pseudonymize=True)


def test_a_platform_has_one_name():
    given = [
        "Twitter",
        "X",
        "https://mobile.twitter.com/a/status/1",
        "bluesky",
        "a.example/@b",
        None,
    ]
    expected = ["x.com", "x.com", "x.com", "bsky.app", "a.example", None]
    assert platforms(pa.array(given)).to_pylist() == expected


@pytest.mark.parametrize(("line", "name"), [("", "Unnamed event"), ('name = "Flood"', "Flood")])
def test_only_a_name_that_was_given_is_shown(tmp_path, line, name):
    (tmp_path / "tipster.py").write_text("def tipster(before, after):\n    return 0\n")
    (tmp_path / "tipster.toml").write_text(f"""
        {line}
        inputs = ["tipster.csv"]
        [[checked]]
        post = 1
        verdict = true
        note = "@tipster saw it"
        url = "https://a.example/tipster"
        [[variable]]
        name = "down"
        kind = "flag"
        about = ["bridge"]
        constraints = [{{ type = "plugin", function = "tipster.py:tipster" }}]
    """)
    (tmp_path / "tipster.csv").write_text("time,text\n2030-01-01T10:00Z,The Tarn bridge is down")
    result = run(tmp_path / "tipster.toml", tmp_path / "out", pseudonymize=True)
    assert result.record["name"] == name
    for file in ("run.json", "report.html"):
        assert "tipster" not in (result.folder / file).read_text()


def test_a_real_event_keeps_no_way_back_to_its_accounts(shared, tmp_path):
    posts = pd.read_json(shared / "data/harvey/posts.jsonl.gz", lines=True, dtype=False)[:12_000]
    result = run(posts, tmp_path / "out", pseudonymize=True)
    shaped = {name.lower() for name in posts.source if re.search(r"[a-z][A-Z]|\d|_", name)}
    leaks = r"\d{3}[-. )]+\d{3}[-. ]\d{4}|\d{12}|\w\.(?:com|org|gov)\b"

    def found(texts):
        text = "\n".join(texts)
        return shaped & set(re.findall(r"\w+", text.lower())), re.findall(leaks, text)

    assert all(len(kind) > 20 for kind in found(posts.text))
    for name in ("posts", "claims", "evidence"):
        table = result.table(name).to_pandas()
        handles, others = found(table.text)
        assert (handles - {"redcross"}, others) == (set(), [])  # Hundreds use that as a tag.
        times = table["first_time" if name == "claims" else "time"].dropna()
        assert (times == times.dt.floor("h")).all()
    assert result.record["spread_seconds"] >= 3600
    assert (
        result.posts.text.str.contains("Houston").sum()
        > 0.9 * posts.text.str.contains(r"\bHouston\b").sum()
    )
