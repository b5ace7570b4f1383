import random
import re

import numpy as np
import pyarrow as pa
import pytest

from truthsift.scoring.text import tokens as t
from truthsift.scoring.text.links import first_links
from truthsift.scoring.text.terms import Terms


def split(*texts):
    tokens = t.tokenize(pa.array(texts, pa.string()))
    words = tokens.vocabulary.take(tokens.words).to_pylist()
    return [words[a:b] for a, b in zip(tokens.offsets, tokens.offsets[1:], strict=False)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("Don’t PANIC!!!", "don't panic !"),
        ("1,200 dead, 3.5m at 10:30.", "1,200 dead , 3.5m at 10:30 ."),
        ("RT @a_b: RT @c: Fire &amp; smoke", "fire & smoke"),
        ("@ann.bsky.social see https://x.example/a?b=1 #Flood", "@user see http:// flood"),
        ("Évacuée, E\u0301vacue\u0301e", "evacuee , evacuee"),
        ("ПОЖАР в Москве", "пожар в москве"),
        ("حَرِيق ٣", "حريق 3"),
        ("東京で地震", "東京 京で で地 地震"),
        ("ＦＩＲＥ 𝐟𝐢𝐫𝐞 fi\u200bre", "fire fire fire"),
        ("sad😢🙏🏽", "sad 😢 🙏"),
    ],
)
def test_tokens(text, expected):
    assert split(text) == [expected.split()]


def test_marks_and_reposts():
    tokens = t.tokenize(pa.array(['Fake RT @x: big "NEWS"', "rt @x: #a"]))
    quoted, joined = t.QUOTED, t.QUOTED | t.JOINED
    shouted = joined | t.CAPITALISED | t.UPPER
    assert tokens.marks.tolist() == [t.CAPITALISED, quoted, quoted, shouted, joined, t.HASHTAG]
    assert tokens.retweeted.tolist() == [False, True]


def test_words_agree_with_a_regular_expression():
    rng = random.Random(0)
    texts = ["".join(rng.choices("abcXYZ  ,!-", k=rng.randrange(200))) for _ in range(3000)]
    for text, found in zip(texts, split(*texts), strict=True):
        assert [word for word in found if word.isalpha()] == re.findall("[a-z]+", text.lower())


def test_a_text_is_read_alike_in_any_company():
    rng = random.Random(1)
    pieces = ["RT @", "rt@", "http://", "&a", *"@#;'\"é東😢1: \0\u200dx"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(4000)]
    assert split(*texts) == split(*texts[::-1])[::-1]


def test_a_link_at_the_end_does_not_depend_on_the_next_text():
    texts = pa.array(["see https://a.example/1", "“no link”"])
    assert first_links(texts, t.tokenize(texts)).to_pylist() == ["https://a.example/1", None]


def test_first_links():
    texts = pa.array(
        ["é http://a.example/x. http://b.example", "none", "cut http://a.ex…", "https://c.example"]
    )
    found = first_links(texts, t.tokenize(texts))
    assert found.to_pylist() == ["http://a.example/x", None, None, "https://c.example"]


def test_sets_are_sorted_without_repeats_and_keep_negation():
    rng = np.random.default_rng(0)
    sizes = np.array([0, 1, 5, 40, 3000])
    sequences = Terms(np.append(0, sizes.cumsum()), rng.integers(0, 400, sizes.sum(), np.int32))
    numbers = rng.integers(-1, 150, 200)
    sets = sequences.take(np.arange(5), numbers)
    for row in range(5):
        expected = {}
        for entry in sequences.entries[sequences.offsets[row] : sequences.offsets[row + 1]]:
            term = numbers[entry // 2]
            expected[term] = expected.get(term, 0) | entry % 2
        expected = [2 * term + bit for term, bit in sorted(expected.items()) if term >= 0]
        assert sets.entries[sets.offsets[row] : sets.offsets[row + 1]].tolist() == expected
