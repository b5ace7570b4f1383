import gc
import gzip
import json
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from truthsift.data.errors import InputError
from truthsift.pipeline import Event, Listener, diff, load, run, watch
from truthsift.pipeline.live.alerts import Alerts
from truthsift.pipeline.live.delivery import Recipient
from truthsift.pipeline.live.watching import Watch

COMMAND = [Path(sys.executable).with_name("truthsift"), "watch"]
OPENINGS = ["", "Breaking: ", "Police say ", "Witnesses report that ", "Just in: ", "Update: "]
BRIDGE = "the Marlow bridge has collapsed into the river"
TIGER = "a tiger escaped from the Denholm zoo"


def said(text, hour, count=6, openings=OPENINGS):
    """So many posts in their own words, each by its own account."""
    rng = random.Random(text + str(hour))
    words = ["tonight", "awful", "nearby", "apparently", "folks", "everyone", "today", "downtown"]
    return [
        {
            "id": str(id := rng.getrandbits(50)),
            "source": f"user{id}",
            "time": f"2030-01-{1 + hour // 24:02}T{hour % 24:02}:{at:02}:00Z",
            "text": f"{openings[at % len(openings)]}{text}, {' '.join(rng.sample(words, 2))}",
        }
        for at in range(count)
    ]


def denied(hour):
    openings = ["False rumour: ", "Hoax: ", "Not true, ", "Fake news, ", "Correction: "]
    return said("the Marlow bridge has not collapsed into the river", hour, 25, openings)


def lines(posts):
    return "".join(json.dumps(post) + "\n" for post in posts).encode()


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def journal(out):
    return [json.loads(line) for line in (out / "alerts.jsonl").read_text().splitlines()]


def kinds(alerts):
    return [(alert["kind"], alert.get("status", alert.get("value"))) for alert in alerts]


@pytest.fixture
def feed(tmp_path):
    (tmp_path / "feed").mkdir()
    return tmp_path / "feed"


@pytest.fixture
def out(feed):
    return feed / "out"  # among the posts, where it must not be read back


@contextmanager
def looking(inputs, out, **settings):
    """Each call is one look of a running watch, and gives its alerts. `said` has the messages."""

    def look():
        return [json.loads(line) for line in next(looks).owed()]

    listener, look.said = Listener(), []
    listener.say = look.said.append
    with Watch.opened(lambda: Event().changed(inputs=inputs, **settings), out, listener) as opened:
        next(looks := opened.follow(0, False, None))
        yield look


def test_each_piece_of_news_is_told_once(feed, out, assert_same):
    with looking(feed, out) as look:
        assert look() == [] and "no data files" in look.said[0]
        (feed / "1.jsonl").write_bytes(lines(said(BRIDGE, 2) + said(TIGER, 2, count=1)))
        (new,) = look()
        assert (new["id"], new["kind"], new["posts"]) == (1, "new", 6) and BRIDGE in new["text"]
        assert look() == []

        (feed / "late.jsonl").write_bytes(lines(said(BRIDGE, 1, count=2)))
        assert look() == []
        assert load(out).explain(new["post_ids"][0]).claim["claim_id"] != new["claim_id"]

        (feed / "2.jsonl").write_bytes(lines(denied(3)))
        (flip,) = [alert for alert in look() if alert["kind"] == "flipped"]
        assert (flip["was"], flip["verdict"]) == ("unverified", "false")

        for hour, toll in (4, 3), (5, 7):
            (feed / f"{hour}.jsonl").write_bytes(lines(said(f"{toll} dead in the flood", hour, 12)))
            look()
    values = [(each["was"], each["value"]) for each in journal(out) if each["kind"] == "value"]
    assert values == [(None, "3"), ("3", "7")]
    assert [alert["id"] for alert in journal(out)] == list(range(1, len(journal(out)) + 1))
    assert list(watch(feed, out, once=True)) == []
    assert_same(load(out), run(feed))


def test_diff_tells_what_a_watch_does(feed, out):
    (feed / "1.jsonl").write_bytes(lines(said(BRIDGE, 1) + said(TIGER, 1, count=1)))
    before = run(feed)
    list(watch(feed, out, once=True))
    stray = said("the ferry timetable changes on Monday", 2, count=1)
    (feed / "2.jsonl").write_bytes(lines(said(TIGER, 2) + denied(2) + stray))
    alerts, changes = list(watch(feed, out, once=True)), diff(before, out)
    assert kinds(alerts) == kinds(changes["news"]) == [("flipped", "false"), ("new", "unverified")]
    assert all(
        item.items() <= alert.items() for item, alert in zip(changes["news"], alerts, strict=True)
    )
    assert any(TIGER in claim["text"] for claim in changes["new"])


def test_a_claim_that_comes_back_after_a_lull_is_news_again(feed, out):
    counts = []
    for hour, count in (1, 12), (3, 6), (40, 3), (41, 45), (42, 30):
        append(feed / "posts.jsonl", lines(said(TIGER, hour, count)))
        counts.append(len(list(watch(feed, out, once=True))))
    assert counts == [1, 0, 0, 1, 0]


def test_a_claim_that_joins_a_false_one_does_not_flip_it_again(feed, out):
    posts, others = said(BRIDGE, 1), said(TIGER, 2)
    checked = [{"post": posts[0]["id"], "verdict": False}]
    for more in posts, others:
        append(feed / "posts.jsonl", lines(more))
        assert len(list(watch(feed, out, once=True, checked=checked))) == 1
    merge = [[posts[0]["id"], others[0]["id"]]]
    assert list(watch(feed, out, once=True, checked=checked, merge=merge)) == []


def test_an_edit_of_the_event_file_takes_effect(feed, out, tmp_path):
    (feed / "1.jsonl").write_bytes(lines(posts := said(BRIDGE, 1)))
    (event := tmp_path / "event.toml").write_text('inputs = ["feed"]\n')
    alerts = watch(event, out, every=0)
    assert next(alerts)["kind"] == "new"
    append(event, f'checked = [{{ post = "{posts[0]["id"]}", verdict = "true" }}]'.encode())
    assert kinds([next(alerts)]) == [("flipped", "true")]
    alerts.close()
    assert [alert["id"] for alert in watch(event, out, once=True)] == [2]


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.csv", "posts.parquet", "posts.jsonl.gz"])
def test_no_half_written_post_is_read(name, feed, out):
    first, posts = said(TIGER, 0), said(BRIDGE, 1, 20)
    content = {
        "posts.jsonl": lines(posts),
        "posts.csv": pd.DataFrame(posts).to_csv(index=False).replace('"', "").encode(),
        "posts.parquet": pd.DataFrame(posts).to_parquet(),
        "posts.jsonl.gz": gzip.compress(lines(posts)),
    }[name]
    (feed / "first.jsonl").write_bytes(lines(first))
    whole = {post["id"]: post["text"] for post in first + posts}
    with looking(feed, out) as look:
        for size in 0, 9, len(content) - 12, len(content):
            (feed / name).write_bytes(content[:size])
            look()
            read = load(out).posts
            assert len(read) >= len(first) and list(read.text) == [whole[id] for id in read.id]
    assert (len(read), load(out).counts["rejected"]) == (len(whole), 0)


def test_a_last_line_without_its_break_is_read_once_the_file_has_settled(feed, out):
    (path := feed / "posts.jsonl").write_bytes(lines(said(BRIDGE, 1)).rstrip())
    with looking(path, out) as look:
        look()
        assert load(out).counts["posts"] == 5
        os.utime(path, (time.time() - 60,) * 2)
        look()
        assert load(out).counts["posts"] == 6


def test_no_half_written_line_of_an_outlet_is_read(feed, out, tmp_path):
    (feed / "posts.jsonl").write_bytes(lines(said(BRIDGE, 1)))
    (news := tmp_path / "news.csv").write_text(
        "source,time,text\nHerald,2030-01-01T02:00Z,Dead: 4\nHerald,2030-01-01T03:00Z,Dead: 1"
    )
    list(watch(feed, out, once=True, complementary=news))
    assert list(load(out).posts.text[6:]) == ["Dead: 4"]


def test_a_file_that_is_being_rewritten_flips_nothing(feed, out):
    content = lines(said(BRIDGE, 1) + denied(2))
    with looking(feed, out) as look:
        (feed / "all.jsonl").write_bytes(content)
        assert ("new", "false") in kinds(look())
        for rewritten in lines(said(BRIDGE, 1)), content:
            (feed / "all.jsonl").write_bytes(rewritten)
            assert look() == []


def test_refreshes_leave_nothing_behind(feed, out, tmp_path, monkeypatch):
    def held():
        gc.collect()
        files = len(list((tmp_path / "cache").rglob("*"))), len(list(Path("/dev/fd").iterdir()))
        return len(gc.get_objects()), threading.active_count(), *files

    monkeypatch.setenv("TRUTHSIFT_CACHE", str(tmp_path / "cache"))
    sizes = []
    with looking(feed, out) as look:
        for minute, post in enumerate(said(BRIDGE, 1, 12)):
            append(feed / "posts.jsonl", lines([post]))
            look()
            if minute in (5, 11):
                sizes.append(held())
    (objects, *before), (more_objects, *after) = sizes
    assert more_objects - objects < 200 and all(map(int.__le__, after, before))


def test_an_alert_that_a_kill_cut_short_is_written_again(feed, out):
    (feed / "1.jsonl").write_bytes(lines(said(BRIDGE, 1) + said(TIGER, 1)))
    told = list(watch(feed, out, once=True))
    os.truncate(out / "alerts.jsonl", (out / "alerts.jsonl").stat().st_size - 20)
    os.truncate(out / ".watch/reader", 1)
    (again,) = watch(feed, out, once=True)
    assert again | {"at": 0} == told[1] | {"at": 0} and len(journal(out)) == 2


def test_kills_lose_and_repeat_no_alert(feed, out, tmp_path):
    """Each kill takes the whole process group: at a line, within the command, or in a refresh."""
    subjects = [BRIDGE, TIGER, "Harwick hospital is being evacuated", "the Orlen dam has burst"]
    command = f"cd {tmp_path} && touch busy && sleep 0.1 && cat >> sent"
    arguments = [*COMMAND, feed, "--out", out, "--command", command, "--every", "0.05"]
    printed = []
    for hour, moment in enumerate([tmp_path / "busy", None, out / ".draft"]):
        for subject in subjects[hour : hour + 2]:
            append(feed / "posts.jsonl", lines(said(subject, hour)))
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, process_group=0) as process:
            printed += [] if moment else [process.stdout.readline()]
            while moment and not moment.exists():
                assert process.poll() is None
                time.sleep(0.001)
            os.killpg(process.pid, 9)
            printed += process.stdout.readlines()
    alerts = [*map(json.loads, printed), *watch(feed, out, once=True, command=command)]
    assert [sum(subject in alert["text"] for alert in alerts) for subject in subjects] == [1] * 4
    assert alerts == journal(out)
    assert (tmp_path / "sent").read_bytes() == (out / "alerts.jsonl").read_bytes()


def test_standard_input_is_kept_across_a_kill(out, truthsift):
    arguments = ["-", "--out", out, "--every", "0.05"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    assert "no post has come on standard input" in truthsift("watch", *arguments, input="").stderr
    with subprocess.Popen([*COMMAND, *arguments], **pipes) as process:
        process.stdin.write(lines(said(BRIDGE, 1)))
        process.stdin.flush()
        assert BRIDGE in json.loads(process.stdout.readline())["text"]
        with pytest.raises(InputError, match="another watch"):
            next(watch("-", out))
        process.kill()
    posts = said(BRIDGE, 1)[4:] + said(TIGER + "\x1b[2J $(touch x)", 2)
    done = truthsift("watch", *arguments, "--command", "exit 7", input=lines(posts).decode()[:-1])
    assert "\x1b" not in done.stdout and TIGER in json.loads(done.stdout)["text"]
    assert done.returncode == 3 and "ended with code 7, on alert 2" in done.stderr
    assert load(out).counts["posts"] == 12


def test_a_command_that_fails_or_hangs_is_given_the_same_alert_again(tmp_path):
    (tmp_path / "alerts").write_text("1\n")
    alerts = Alerts(tmp_path / "alerts")
    recipient = Recipient(tmp_path / "receipts", alerts)
    append(alerts.path, b"2\n3\n")
    alerts.count = 3
    with (tmp_path / "got").open("wb") as got:
        assert recipient.send("grep 2", got.fileno(), 60) == "ended with code 1"
        assert recipient.send("sleep 600", got.fileno(), 0.01) == "took over 0.01 seconds"
        assert recipient.send("cat", got.fileno()) is None
    assert (tmp_path / "got").read_text() == "2\n3\n"


def test_what_no_post_could_mend_is_refused_at_once(feed, out):
    os.mkfifo(feed / "pipe")
    for posts, settings, message in [
        (feed, {"method": "guess"}, "guess"),
        (feed, {"read": {"columns": {"txt": "a"}}}, "did you mean text"),
        ("-", {"pseudonymize": True}, "cannot be pseudonymized"),
        (feed / "pipe", {}, "is a pipe"),
    ]:
        with pytest.raises(InputError, match=message):
            next(watch(posts, out, **settings))


def test_a_pseudonymized_folder_holds_no_real_name(feed, out, tmp_path):
    (feed / "1.jsonl").write_bytes(lines(posts := said(f"@harbourmaster says {BRIDGE}", 1)))
    list(watch(feed, out, once=True))
    with pytest.raises(InputError, match="real names"):
        run(feed, out, pseudonymize=True)
    (alert,) = watch(feed, tmp_path / "shared", once=True, pseudonymize=True)
    assert not any(name in str(alert) for name in ["harbourmaster", *(p["id"] for p in posts)])
