"""Reading posts from files as they are stored, saved and damaged."""

import bz2
import csv
import datetime as dt
import gzip
import http.server
import io
import json
import lzma
import pickle
import random
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import fsspec
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from truthsift.data.errors import InputError
from truthsift.data.reading import blocks, streams
from truthsift.data.reading.blocks import plan, split_frame
from truthsift.data.reading.files import find_files
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.streams import zstd

START = dt.datetime(2024, 1, 24, 9, tzinfo=dt.UTC)
WORDS = ["ferry", "aground,", 'said "no"', "café", "渡轮", "a\nb", "\u2028", "🛟", "\\", "x;y"]


def make_posts(count):
    rng = random.Random(count)
    return [
        {
            "id": str(1850000000000000001 + 7 * number),
            "source": f"account{number % 9}",
            "time": START + dt.timedelta(minutes=number),
            "text": "Post " + " ".join(rng.choices(WORDS, k=5)) + " end",
        }
        for number in range(count)
    ]


def as_json_lines(posts):
    return "".join(
        json.dumps(post, default=str, ensure_ascii=False) + "\n" for post in posts
    ).encode()


def as_csv(posts, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([posts[0], *(post.values() for post in posts)])
    return text.getvalue().encode()


def as_json(posts):
    return json.dumps(posts, default=str, indent=2).encode()


def as_parquet(posts, row_group_size=50):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(posts), stream, row_group_size=row_group_size)
    return stream.getvalue()


def as_workbook(posts):
    stream = io.BytesIO()
    settings = {"remove_timezone": True, "default_date_format": "dd/mm/yyyy hh:mm"}
    with xlsxwriter.Workbook(stream, settings) as book:
        book.add_worksheet("About").write_column(0, 0, ["Text", "Collected by the night desk"])
        sheet = book.add_worksheet("Posts")
        sheet.write(0, 1, "Posts about the ferry")
        for row, cells in enumerate([posts[0], *(post.values() for post in posts)], 2):
            sheet.write_row(row, 1, list(cells))
    return stream.getvalue()


def long_window(content):
    """Two frames, the second with the 2 GiB window of Reddit's dumps."""
    second = bytearray(
        zstd.compress(content[9:], options={zstd.CompressionParameter.content_size_flag: 0})
    )
    second[5] = 21 << 3  # the window descriptor: 2 ** (10 + 21)
    return zstd.compress(content[:9]) + second


WRITERS = [as_json_lines, as_csv, as_json, as_parquet, as_workbook]
PACKERS = [gzip.compress, bz2.compress, lzma.compress, long_window]


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
@pytest.mark.parametrize("write", WRITERS)
def test_every_container_gives_the_same_posts(read, write, pack):
    posts = make_posts(30)
    result = read(pack(write(posts)))
    assert result.posts == posts
    assert not result.rejects and not result.notes and not result.skipped


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("write", WRITERS[:4])
@pytest.mark.parametrize("size", [97, 1000, 5003])
def test_the_size_of_blocks_changes_nothing(read, write, pack, size):
    posts = make_posts(120)
    result = read(pack(write(posts)), size=size)
    assert result.blocks > 1
    assert result.posts == posts


@pytest.mark.parametrize("write", [as_json_lines, as_parquet])
def test_workers_read_stretches_of_a_large_file(tmp_path, gathered, write):
    path = tmp_path / "posts"
    path.write_bytes(write(make_posts(1000)))
    parts = plan(find_files([path]), ReadOptions(), 20_000)
    assert len(parts) > 2 and len(pickle.dumps(parts[1])) < 2000
    carried = [block for part in parts for block in blocks.blocks(part)]
    path.unlink()
    assert gathered(carried).posts == make_posts(1000)


@pytest.mark.parametrize("size", [61, 300, 1 << 20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_broken_json_lines_are_named_by_line(read, pack, size):
    good = b'{"text": "fine"}\n'
    faults = {
        b'{"text": "cut': "cut off in mid-record",
        b'{"text": "a" "id": 1}': "not valid JSON",
        b"[1, 2]": "not a JSON object",
        b'{"id": 5}': "no text field among 'id'",
        b'{"text": "a", "time": "soon"}': "time 'soon' is not a date or time",
        b'{"text": "a", "attitude": 7}': "attitude '7' is not a number from -1 to 1",
        b'{"text": "caf\xe9"}': streams.NOT_UTF8,
        b'{"text": "a", "x": ' + b"[" * 5000 + b"]" * 5000 + b"}": ("nested too deeply"),
    }
    result = read(pack(b"".join(good * 20 + b"\n" + bad + b"\n" for bad in faults)), size=size)
    assert len(result.posts) == 20 * len(faults)
    assert [(each["line"], each["reason"]) for each in result.rejects] == [
        (22 * number, reason) for number, reason in enumerate(faults.values(), 1)
    ]
    assert result.rejects[0]["record"] == '{"text": "cut'


@pytest.mark.parametrize("size", [16, 1 << 20])
def test_broken_rows_are_named_by_line_and_spoil_no_others(read, size):
    content = (
        'A title\n\nid,text,time\n1,"two\nlines",2024-01-24\n2,too,many,cells\n\n3\n'
        '4,"a stray quote,2024-01-24\n5,"fine, really",\n6,short\n7,late,soon\n8,#NAME?,\n9,"cut'
    )
    result = read(content, size=size)
    assert result.texts == ["two\nlines", '"a stray quote', "fine, really", "short"]
    assert [each["line"] for each in result.rejects] == [6, 8, 12, 13, 14]
    assert "cut off" in result.notes[0]


@pytest.mark.parametrize("lost", ["}", '"'])
def test_a_broken_record_in_an_indented_array_spoils_no_others(read, lost):
    content = as_json([{"text": "one"}, {"text": "two"}, {"text": "three"}]).decode()
    before, after = content.split("two")
    result = read(before + "two" + after.replace(lost, "", 1))
    assert result.texts == ["one", "three"]
    assert [each["line"] for each in result.rejects] == [5]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, zstd.compress])
@pytest.mark.parametrize("write", [as_json_lines, as_json])
def test_a_file_that_is_cut_off_gives_what_it_holds(read, write, pack):
    posts = make_posts(4000)
    content = pack(write(posts))
    result = read(content[: len(content) * 3 // 4 + 40])
    assert len(result.posts) > 1500
    assert result.posts == posts[: len(result.posts)]
    assert len(result.notes) == 1 and "cut off" in result.notes[0]


def test_half_a_row_before_a_cut_in_gzip_is_not_a_post(read):
    result = read(gzip.compress(b"id,text\n1,whole\n2,not tr")[:-8])
    assert result.texts == ["whole"] and result.rejects[0]["line"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("id,text\n", "holds no posts"),
        ("id,words\n1,a\n", "no text column among 'id', 'words'; name it with --column text=NAME"),
        ("kind,words\ntweet,a\n", "no text column among 'kind', 'words'"),
        ('{"id": 1, "words": "a"}\n', "no text field among 'id', 'words'; name it with --column"),
        ("text,id,Text\na,1,b\n", "two columns are named 'text'"),
        ("1750000000000000001\n1750000000000000002\n", "a list of ids"),
        ("tweet_id\n1750000000000000001\n", "a list of ids"),
        ("[1750000000000000001, 1750000000000000002]", "a list of ids"),
        ('{"limit": {"track": 1}}\n', r"no posts.*stream notice \(1\)"),
        ('{"text": a}\n', "line 1: not valid JSON"),
        ("<!DOCTYPE html><p>Log in", "a web page"),
        ("2024-01-24,The ferry is aground off the pier near the café\n", "first row is no header"),
        ("text\ncafé\n".encode("cp1252"), "line 2: not UTF-8.*--encoding"),
        ("text\ncafé\n".encode("utf-16"), "--encoding utf-16"),
        ("text,time\na,01/02/2024\n", "could be swapped in '01/02/2024'.*--date-order"),
        (as_parquet(make_posts(9))[:-9], "Parquet file is damaged or cut off"),
        (as_workbook(make_posts(9))[:-99], "damaged or cut off"),
        (gzip.compress(b"text\n" * 99)[:-8] + bytes(8), "compressed file is damaged"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else value[:20],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(InputError, match=f"posts.*{message}"):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("opening", [b'{"text": "', b'[{"text": "', b'text\n"'])
def test_a_record_past_the_limit_is_refused(read, monkeypatch, opening, pack):
    for module in (streams, blocks):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1 << 17)
    with pytest.raises(InputError, match="over the limit"):
        read(pack(opening + b"a" * (1 << 20)), size=1 << 16)


def test_a_stray_cell_in_the_far_corner_is_refused(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "a"])
        sheet.write("CQ1048576", "x")
    with pytest.raises(InputError, match="stray cells"):
        read(stream.getvalue())


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffID;User;Created At;Tweet\r\n7;ann;24.01.2024 09:00;Ferry aground\r\n;;;\r\n",
        "sep=;\nid;author;date;content\n7;ann;24/01/2024 09:00;Ferry aground\n",
        "Tweets\n\nbody\tscreen_name\ttweet_id\ttimestamp\nFerry aground\tann\t7\t1706086800\n",
        ",id,source,time,text,likes\r0,7,ann,1/24/24 9:00 AM,Ferry aground,3\r",
        'id, source, date, time, text\n="7", ann , 2024-01-24, 09:00, "Ferry aground"',
        "id|source|username|time|text\n7|Twitter for iPhone|ann|20240124T090000Z|Ferry aground\n",
        "```\nid,source,time,text\n# checked\n7,ann,2024-01-24 09:00,Ferry aground\nTotal,,,\n```",
        "id,source,time,text\n7,ann,2024-01-24 09:00,Ferry aground\n\ufeffid,source,time,text\n",
        '\ufeff{"ID": 7, "user": {"name": "ann"}, "createdAt": 1706086800000,'
        ' "Text": "Ferry aground"}',
        'connected\n{"id": 7, "source": "ann", "time": 1706086800,'
        ' "text": "Ferry aground", "x": NaN}',
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content).posts == [
        {"id": "7", "source": "ann", "time": START, "text": "Ferry aground"}
    ]


@pytest.mark.parametrize("write", [as_json_lines, as_json])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_json_between_remarks(read, write, line_end):
    content = b"// from the night desk\n```json\n" + write(make_posts(1)) + b"\n```\n"
    result = read(content.replace(b"\n", line_end))
    assert result.posts == make_posts(1) and result.skipped == {"comment": 3}


def test_a_row_of_units_and_ids_with_thousands_marks(read):
    result = read("id;text;followers\n;;(people)\n1.750.000.000.000.000.101;a;12.500\n")
    (post,) = result.table.to_pylist()
    assert (post["id"], post["source_followers"]) == ("1750000000000000101", 12500)
    assert result.skipped == {"empty row": 1}


def test_one_column_keeps_its_commas(read):
    assert read('text\nno, never\n"yes, ""twice"""\n').texts == ["no, never", 'yes, "twice"']


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(read, encoding):
    content = "id\ttext\n1\tcafé “open”\n".encode(encoding)
    assert read(content, encoding=encoding, size=5).texts == ["café “open”"]


@pytest.mark.parametrize(
    "content", ["claim,Wörter\nwords,w\n", '{"claim": "words", "W\\u00f6rter": "w"}']
)
def test_named_columns(read, content):
    (post,) = read(content, columns={"text": "claim", "source": "wörter"}).table.to_pylist()
    assert (post["text"], post["source"], post["claim"]) == ("words", "w", None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"columns": {"source": "who"}}, "no column 'who'"),
        ({"columns": {"sorce": "text"}}, "did you mean source"),
        ({"since": "2024-01-24"}, "no time to filter by"),
        ({"language": "en"}, "no language to filter by"),
        ({"since": "yesterday"}, "not a time"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "not before"),
        ({"timezone": "Mars"}, "unknown time zone"),
    ],
)
def test_settings_that_cannot_work(read, settings, message):
    with pytest.raises(InputError, match=message):
        read("text\na\n", **settings)


def test_filters(read):
    content = (
        "text,time,lang\nearly ferry,2024-01-24 09:59,en\nFERRY (Marlin),2024-01-24 10:00,en-GB\n"
        "le ferry (marlin),2024-01-24 10:10,fr\nlunch,2024-01-24 10:20,en\n"
        "ПАРОМ,2024-01-24 10:30,\n"
        "late ferry,2024-01-24 11:00,en\nferry,,en\n"
    )
    result = read(
        content,
        since="2024-01-24T09:00Z",
        until="2024-01-24 11:00",
        timezone="Europe/Paris",
        language=("EN",),
        match=("ferry (marlin", "паром"),
    )
    assert result.texts == ["FERRY (Marlin)", "ПАРОМ"]
    assert list(result.skipped.values()) == [1] * 5


@pytest.mark.parametrize("zone", ["IST", "India Standard Time"])
def test_a_zone_with_several_meanings_must_be_named(read, zone):
    content = f"text,time\na,2024-01-24 14:30:00 {zone}\n"
    with pytest.raises(InputError, match="--timezone"):
        read(content)
    assert read(content, timezone="Asia/Kolkata").posts[0]["time"] == START


def test_one_late_day_settles_the_order_for_later_blocks(read):
    content = "text,time\na,31/01/2024\n" + "b,01/02/2024\n" * 50
    assert read(content, size=100).posts[-1]["time"].month == 2


def test_missing_ids_come_from_the_content(read):
    posts = [{name: post[name] for name in ("source", "time", "text")} for post in make_posts(50)]
    ids = read(as_csv(posts + posts[:1])).table["id"].to_pylist()
    assert len(set(ids)) == 50 and ids[0] == ids[-1]
    assert read(as_json_lines(posts[::-1])).table["id"].to_pylist() == ids[:50][::-1]


@pytest.mark.parametrize("rounded", ["1.75E+18", "1,75E+18", "1750000000000000000"])
def test_rounded_ids_never_merge_posts(read, rounded):
    result = read(f"id;text;reply_to\n{rounded};a;\n{rounded};b;{rounded}\n{rounded};a;\n")
    first, second, again = result.table["id"].to_pylist()
    assert first == again != second
    assert "rounded" in result.notes[0]


def test_ids_rounded_in_a_workbook(read):
    result = read(as_workbook([post | {"id": int(post["id"])} for post in make_posts(20)]))
    assert len(result.table["id"].unique()) == 20 and "rounded" in result.notes[0]


def test_ids_come_back_as_given(read):
    ids = ["007", "1e3", "1.50", "Ab-1", "1750000000000000100", "1750000000000000101"]
    posts = [{"id": each, "text": "a"} for each in ids]
    for write in WRITERS:
        assert read(write(posts)).table["id"].to_pylist() == ids


def test_links_that_pandas_made_floats(read, gathered):
    frame = pd.DataFrame({"id": [10**13, 2], "text": "a", "reply_to": [None, 10**13]})
    for result in (read(frame.to_csv()), gathered(split_frame(frame, ReadOptions()))):
        assert result.table["reply_to"].to_pylist() == [None, "10000000000000"]


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.Table.from_pylist,
        lambda posts: pd.DataFrame(posts).set_index("id").astype({"source": "category"}),
        lambda posts: pd.DataFrame(posts, dtype=object).assign(extra=object()),
    ],
)
def test_data_frames(make, gathered):
    posts = make_posts(100)
    result = gathered(split_frame(make(posts), ReadOptions(), 2000))
    assert result.blocks > 1 and result.posts == posts


def test_a_column_of_mixed_objects(gathered):
    frame = pd.DataFrame({"id": [1, "b", 3], "text": ["a", 5, None]})
    assert gathered(split_frame(frame, ReadOptions())).texts == ["a", "5", ""]


def test_folders_globs_and_archives(tmp_path, read_inputs):
    posts = make_posts(30)
    (tmp_path / "dump/day [2]").mkdir(parents=True)
    (tmp_path / "dump/a.jsonl").write_bytes(as_json_lines(posts[:10]))
    (tmp_path / "dump/day [2]/b.csv").write_bytes(as_csv(posts[10:20]))
    (tmp_path / "dump/day [2]/up").symlink_to(tmp_path / "dump")
    for other in ("README.txt", ".DS_Store", "photo.JPG", "~$b.xlsx", "empty.jsonl"):
        (tmp_path / "dump" / other).write_text("" if "empty" in other else "no data")
    with zipfile.ZipFile(tmp_path / "dump/more.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in/c.json.gz", gzip.compress(as_json(posts[20:25])))
        archive.writestr("in/d.parquet", as_parquet(posts[25:]))
        archive.writestr("__MACOSX/in/._c.json.gz", "no data")
    result = read_inputs(tmp_path / "dump", tmp_path / "dump/a.jsonl")
    assert sorted(result.posts, key=str) == posts and result.skipped == {"side file": 3}
    assert read_inputs(tmp_path / "*/a.*", tmp_path / "dump/day [2]/b.csv").posts == posts[:20]


@pytest.mark.parametrize("write", WRITERS)
def test_remote_files(tmp_path, read_inputs, write):
    posts, folder = make_posts(20), f"memory://{tmp_path.name}"
    for name, part in (("a", posts[:10]), ("b", posts[10:])):
        with fsspec.open(f"{folder}/{name}", "wb") as stream:
            stream.write(write(part))
    assert read_inputs(folder).posts == read_inputs(f"{folder}/*").posts == posts


def test_an_address_that_does_not_say_its_length(read_inputs):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(gzip.compress(as_csv(make_posts(20))))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        result = read_inputs(f"http://127.0.0.1:{server.server_port}/posts.csv.gz")
        server.shutdown()
    assert result.posts == make_posts(20)


def test_an_archive_is_listed_once_however_many_files_it_holds(tmp_path, read_inputs, monkeypatch):
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive, pytest.warns(match="Duplicate"):
        for number, post in enumerate(make_posts(50)):
            archive.writestr(f"./{number // 2}.json", as_json_lines([post]))
    opened, real = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda *given: opened.append(given) or real(*given))
    result = read_inputs(tmp_path / "posts.zip")
    assert result.posts == make_posts(50) and len(opened) == result.blocks == 1


def test_a_very_wide_table(read):
    names = [f"feature_number_{number}" for number in range(10_000)]
    assert read(",".join([*names, "text"]) + "\n" + "1," * 10_000 + "a\n").texts == ["a"]


def test_a_text_past_the_limit_is_rejected(read):
    result = read(as_json_lines([{"text": "word " * 300_000}, {"text": "a"}]))
    assert result.texts == ["a"] and "limit of 1 MB" in result.rejects[0]["reason"]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id\ttext\n1\t"Gone, he said\n2\tNo\n3\tUp 12"\n', ['"Gone, he said', "No", 'Up 12"']),
        ('id;text;n\n1;""Keep off" they say; go";"5"\n', ['"Keep off" they say; go']),
        ("text,likes,,\nHi, all, you,2\nNo, never,,\n", ["Hi, all, you", "No, never"]),
        ("id,text,n\n1,Gone\n\nfor good,2\n2,Back\n3,No,4\n", ["Gone\n\nfor good", "Back", "No"]),
        ('id,text\n1,"a list\nof this, and that"\n', ["a list\nof this, and that"]),
    ],
)
def test_texts_that_a_script_did_not_quote_properly(read, content, texts):
    assert read(content).texts == texts


def test_an_error_in_a_workbooks_cell_is_rejected(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 1, 2])
        sheet.write_column(0, 1, ["text", "a"])
        sheet.write_formula(2, 1, "=ann", value="#NAME?")
    result = read(stream.getvalue())
    assert result.texts == ["a"] and result.rejects[0]["line"] == 3


def test_standard_input(monkeypatch, read_inputs):
    posts = make_posts(20)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(as_csv(posts)))))
    assert read_inputs("-").posts == posts


@pytest.mark.parametrize("name", ["absent.csv", "*.absent", "memory://absent", "absent://a"])
def test_a_missing_file(name):
    with pytest.raises(InputError, match="absent"):
        find_files([name])


def test_stamp_and_hash_follow_the_content(tmp_path):
    path = tmp_path / "posts"
    path.write_text("ab")
    (before,) = find_files([path])
    assert before == find_files([path])[0]
    path.write_text("abc")
    (after,) = find_files([path])
    assert after.stamp != before.stamp
    assert after.sha256().startswith("ba7816bf8f01cfea")  # the standard's own example


def test_finding_files_imports_nothing_heavy():
    code = (
        "import sys, truthsift.data.reading.files, truthsift.cli.reading;"
        "print({'numpy', 'pyarrow', 'fsspec'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_inspect(truthsift, tmp_path):
    lines = as_json_lines([{"text": "\x1b[2Jwipe"}, *make_posts(3), *make_posts(3)[:1]])
    (tmp_path / "posts.jsonl").write_bytes(lines + b"{broken}\n")
    done = truthsift("inspect", "posts.jsonl", cwd=tmp_path)
    assert done.returncode == 0 and "\x1b" not in done.stdout
    shown = " ".join(done.stdout.split())
    for part in ("Format plain", "Posts 4 ", "Sources 3", "Duplicates 1", "to 2024-01-24 09:02:00"):
        assert part in shown
    assert "posts.jsonl, line 6: not valid JSON" in shown
    assert "Read as id; source; time; text" in shown
    done = truthsift("inspect", "posts.jsonl", "--column", "source=usrname", cwd=tmp_path)
    assert done.returncode == 2 and "no column 'usrname'" in done.stderr


def test_ctrl_c_while_the_command_is_still_importing(tmp_path):
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    command = [Path(sys.executable).with_name("truthsift"), "--help"]
    done = subprocess.run(
        command,
        capture_output=True,
        env={"PYTHONPATH": str(tmp_path)},
        # A shell's background job would hand down its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(
    ("flags", "name"), [(["--workers", str(10**30)], "workers"), (["event.toml"], "change")]
)
def test_an_absurd_count_gets_one_clear_line(truthsift, tmp_path, flags, name):
    (tmp_path / "posts.csv").write_text("text\nFerry aground\n")
    (tmp_path / "event.toml").write_text(
        'inputs = ["posts.csv"]\n[[variable]]\nname = "dead"\nkind = "count"\nabout = ["dead"]\n'
        f'constraints = [{{ type = "frequency", changes = {10**30}, within = "1h" }}]\n'
    )
    done = truthsift("run", *["posts.csv"] * (name == "workers"), *flags, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and name in line and "1000000" in line.replace(",", "")
