"""Our JSON and CSV scanners against the standard library's, on generated and mangled input."""

import contextlib
import csv
import io
import json
import os
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.data.errors import InputError
from truthsift.data.reading.files import find_files
from truthsift.data.reading.json_scan import find_records, scan
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.posts import check, decode, split

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("*.*[!d]"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)

texts = st.text(st.sampled_from('\\\\""{}[],:\n\r\t /aé渡🛟\0\u2028'), max_size=70) | st.text()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
objects = st.builds(
    lambda before, name, after, text: {
        "x": before,
        "user": {"y": after, "name": name},
        "text": text,
    },
    *(values, texts, values, texts),
)


def read(path, size=1 << 20):
    (file,) = find_files([path])
    return [decode(block.fetch()) for block in split(file, ReadOptions(), size)]


@seeded
@given(st.lists(objects, min_size=1, max_size=3), st.booleans(), st.sampled_from([None, 0, 2]))
def test_json_fields_equal_those_of_the_standard_library(records, escape, indent):
    by_line = "\n".join(json.dumps(record, ensure_ascii=escape) for record in records)
    array = json.dumps(records, ensure_ascii=escape, indent=indent)
    for found in (find_records(by_line.encode(), True), find_records(array.encode(), False)):
        fields, faults = scan(found, ["text", "user.name"])
        assert not faults.any()
        assert fields.first("text").to_pylist() == [record["text"] for record in records]
        assert fields.first("user.name").to_pylist() == [each["user"]["name"] for each in records]


@seeded
@given(objects)
def test_no_beginning_of_a_record_passes_for_a_whole_one(record):
    line = json.dumps(record).encode()
    beginnings = b"\n".join(line[:end] for end in range(1, len(line)))
    assert scan(find_records(beginnings, True), ["text", "user.name"])[1].all()


def test_half_an_emoji_becomes_the_replacement_character():
    fields, _ = scan(find_records(rb'{"text": "\ud83d\udedf \ud83d \udedf\ud83d"}', True), ["text"])
    assert fields.first("text").to_pylist() == ["🛟 � ��"]


@seeded
@given(
    st.lists(texts.map(lambda text: text.lstrip(" ")), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(30, 200),
)
def test_csv_cells_equal_those_written(tmp_path_factory, cells, separator, quoting, size):
    content = io.StringIO()
    rows = [("id", "other", "text"), *((row, cell, cell) for row, cell in enumerate(cells))]
    csv.writer(content, delimiter=separator, quoting=quoting).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    path.write_bytes(content.getvalue().encode())
    assert [text for batch in read(path, size) for text in batch.posts["text"].to_pylist()] == cells


def mangled(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(content) + 1)
        pieces = [b"", b'"', b"\\", b"\\u", b"\n", b"\r", b",", b"{", b"}", b"[", b"]", b"9" * 30]
        piece = rng.choice([*pieces, rng.randbytes(2), content[rng.randrange(at + 1) : at][:80]])
        content[at : at + rng.choice([0, 1, 1, 9])] = piece
    return bytes(content[: rng.choice([None, None, rng.randrange(len(content) + 1)])])


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_mangled_files_give_posts_rejects_or_a_clear_error(tmp_path, fixture):
    """Set FUZZ_ROUNDS for a longer run, and NUMBA_BOUNDSCHECK=1 to catch a stray index."""
    path, rng = tmp_path / "mangled", random.Random(fixture.name)
    readable = 0
    for _ in range(ROUNDS):
        path.write_bytes(mangled(fixture.read_bytes(), rng))
        with contextlib.suppress(InputError):
            check(find_files([path]), ReadOptions())
        with contextlib.suppress(InputError):
            (whole,), pieces = read(path), read(path, 1500)
            whole.posts.validate(full=True)
            readable += 1
            if fixture.suffix != ".json":
                assert len(whole.posts) == sum(len(batch.posts) for batch in pieces)
                assert len(whole.rejects) == sum(len(batch.rejects) for batch in pieces)
    assert readable
