"""Each layout's speed on one core, raw v1.1 tweets against a typed msgspec loop, and growth.

    python benchmarks/readers.py [--posts 50000] [--only NAME]

The files are the tests' fictional samples, with random words and ids. Each figure is the best of
three, with the file in the page cache.
"""

import argparse
import gzip
import json
import random
import runpy
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from harness import header, process, row

from truthsift.data.reading.blocks import plan
from truthsift.data.reading.files import find_files
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.posts import read

TESTS = Path(__file__).resolve().parents[1] / "tests/data"
samples = runpy.run_path(str(TESTS / "samples.py"))
rng = random.Random(0)
# One word in fifty needs unescaping, so about a fifth of the posts do.
WORDS = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(300)]
WORDS += samples["WORDS"]


def batches(path):
    return (batch for part in plan(find_files([path]), ReadOptions()) for batch in read(part))


def count(path):
    return sum(len(batch.posts) for batch in batches(path))


def cpu_seconds(call, *arguments):
    """The call's result, and the least of three times."""
    times = []
    for _ in range(3):
        started = time.process_time()
        result = call(*arguments)
        times.append(time.process_time() - started)
    return result, min(times)


def repeated(fixture, posts):
    """A fixture's four posts, over and over with other words and ids."""
    text, top = fixture.read_text(encoding="utf-8"), ""
    if fixture.suffix == ".csv":
        top, text = text.split("\n", 1)
        top += "\n"
    elif fixture.suffix == ".json":
        loaded = json.loads(text)
        text = samples["lines"](loaded if isinstance(loaded, list) else [loaded])
    copies = (
        text.replace("175000000000", str(rng.randrange(10**11, 8 * 10**11)))
        .replace("Selwick", " ".join(rng.choices(WORDS[:300], k=2)))
        .replace("&amp;", "&amp;" if rng.random() < 0.2 else "and")
        for _ in range(posts // 4)
    )
    return top + "".join(copies)


def layouts(posts):
    """Each input's name, and a function that gives its text."""
    for fixture in sorted((TESTS / "fixtures").glob("*.*[!d]")):
        yield fixture.name, lambda fixture=fixture: repeated(fixture, posts)
    made = samples["make_posts"](posts, words=WORDS)
    for name, (_, write, _) in samples["SAMPLES"].items():
        yield name, lambda write=write: write(made)


class User(msgspec.Struct):
    id_str: str


class Tweet(msgspec.Struct):
    id_str: str = ""
    created_at: str = ""
    text: str = ""
    user: User | None = None
    in_reply_to_status_id_str: str | None = None
    retweeted_status: User | None = None


def msgspec_loop(path):
    """Six fields of each tweet, with no time parsed and no columns built."""
    decoder = msgspec.json.Decoder(Tweet)
    with path.open("rb", buffering=1 << 20) as file:
        return sum(bool(decoder.decode(line).id_str) for line in file)


def against_msgspec(path, posts):
    path.write_text(repeated(TESTS / "fixtures/twitter-v1.jsonl", posts), encoding="utf-8")
    (expected, theirs), (found, ours) = cpu_seconds(msgspec_loop, path), cpu_seconds(count, path)
    assert found == expected
    print(f"\nRaw v1.1 tweets take {ours / theirs:.1f} times as long as a msgspec loop.\n")


def write_container(kind, path, posts):
    text = repeated(TESTS / "fixtures/plain.jsonl", posts)
    path.write_text(text, encoding="utf-8")
    if kind == "gzip":
        path.write_bytes(gzip.compress(text.encode(), 6))
    elif kind == "Parquet":
        pq.write_table(
            pa.concat_tables(b.posts for b in batches(path)), path, row_group_size=50_000
        )
    elif kind == "JSON array":
        path.write_text("[" + ",".join(text.splitlines()) + "]", encoding="utf-8")
    elif kind == "zip of one-post files":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for number, line in enumerate(text.splitlines()):
                archive.writestr(f"{number}.json", line)
    elif kind == "workbook":
        with xlsxwriter.Workbook(path) as book:
            sheet, records = book.add_worksheet(), list(map(json.loads, text.splitlines()))
            for number, cells in enumerate([records[0], *(each.values() for each in records)]):
                sheet.write_row(number, 0, list(cells))


def growth(folder, posts):
    """Of a fresh process for each file."""
    header("Plain posts in", "Posts", "CPU s", "Peak GB", "Ten times as many: CPU s", "Peak GB")
    shares = {"JSON Lines": 1, "JSON array": 1, "gzip": 1, "Parquet": 1}
    for kind, share in (shares | {"workbook": 5, "zip of one-post files": 10}).items():
        path, figures = folder / ("posts.zip" if "zip " in kind else "posts"), []
        for size in (posts // share, 10 * posts // share):
            process(sys.executable, __file__, "--write", kind, path, size)
            cost = process(sys.executable, __file__, "--time", path)
            figures += [cost.output.strip(), f"{cost.gigabytes:.2f}"]
        row(kind, f"{posts // share:,}", *figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=50_000, help="in each file")
    parser.add_argument("--only", default="", help="a part of a layout's name, or 'growth'")
    parser.add_argument("--time", help=argparse.SUPPRESS)
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        kind, path, posts = arguments.write
        return write_container(kind, Path(path), int(posts))
    if arguments.time:
        return print(f"{cpu_seconds(count, arguments.time)[1]:.2f}")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "posts"
        if arguments.only == "growth":
            return growth(path.parent, arguments.posts)
        header("Layout", "Bytes a post", "Posts a CPU second")
        for name, text in layouts(arguments.posts):
            if arguments.only in name:
                size = path.write_text(text(), encoding="utf-8")
                posts, seconds = cpu_seconds(count, path)
                row(name, f"{size // posts:,}", f"{posts / seconds:,.0f}")
        if not arguments.only:
            against_msgspec(path, arguments.posts)
            growth(path.parent, arguments.posts)
    return None


if __name__ == "__main__":
    main()
