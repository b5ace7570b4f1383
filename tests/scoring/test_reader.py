"""The shipped reader, on sentences that it was not trained on."""

import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.scoring.claims.wording import tidy
from truthsift.scoring.reader.examples import Example, relation, same_story
from truthsift.scoring.reader.questions import Relation, Setting
from truthsift.scoring.reader.reader import COMPARER_FILE, SHIPPED, SKIM_FILE, Reader
from truthsift.scoring.reader.readings import Readings
from truthsift.scoring.reader.vocabulary import plain

CLAIM = "A sinkhole has swallowed the library in Orlen"


def judge(text, claim=CLAIM, setting=Setting.ALONE):
    readings = Readings(Reader())
    rows = readings.read(plain([text, claim]))
    return Relation(readings.compare(rows[:1], rows[1:], setting).relation.argmax())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("OMG Orlen's library just fell into a giant sinkhole", Relation.ASSERTS),
        pytest.param(
            "Un socavón se tragó la biblioteca de Orlen",
            Relation.ASSERTS,
            marks=pytest.mark.xfail(reason="a close translation can pass for a rival version"),
        ),
        (CLAIM, Relation.ASSERTS),
        (f"BREAKING: {CLAIM}!", Relation.ASSERTS),
        ("No, a sinkhole did not swallow the Orlen library. It's a hoax", Relation.DENIES),
        ("Es falso que un socavón se haya tragado la biblioteca de Orlen", Relation.DENIES),
        ("Is it true that the Orlen library fell into a sinkhole?", Relation.ASKS),
        ("Reports that the football coach has quit are false", Relation.NONE),
    ],
)
def test_a_text_against_a_claim(text, expected):
    assert judge(text) == expected


def test_another_figure_is_a_rival_version():
    assert judge("31 hurt in Orlen tram crash", "12 hurt in Orlen tram crash") == Relation.RIVALS


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("this is fake, stop spreading it", Relation.DENIES),
        ("假的，已经辟谣了", Relation.DENIES),
        ("Это фейк, уже опровергли", Relation.DENIES),
        ("oh no, I hope nobody was hurt", Relation.NONE),
        ("太可怕了", Relation.NONE),
    ],
)
def test_a_reply_needs_no_words_of_the_claim(reply, expected):
    assert judge(reply, setting=Setting.REPLY) == expected


def test_it_tells_claims_from_chatter_and_skims_for_denials():
    reader = Reader()
    texts = plain([CLAIM, "Praying for everyone tonight, stay safe", "total hoax, debunked"])
    assert (reader.encode(texts[:2]).checkable > 0.5).tolist() == [True, False]
    assert (reader.skim(reader.pieces(texts)).denies > 0.5).tolist() == [False, False, True]


def test_answers_depend_on_no_other_text_and_are_asked_once():
    texts = plain([CLAIM, "The library is fine", "", "no " * 5000, "🙏", "library gone!"])
    first = Readings(Reader())
    rows = first.read(texts)
    together = first.compare(rows, np.full(6, rows[0])).relation
    first.compare(rows[::-1], np.full(6, rows[0]))
    assert (first.newly_read, first.pairs_judged) == (6, 6)

    later = Readings(Reader(), earlier=first.kept())
    rows = later.read([texts[5], "something new", texts[0]])
    assert later.newly_read == 1
    assert later.compare(rows[:1], rows[2:]).relation[0].tolist() == together[5].tolist()
    assert later.newly_judged == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_gets_the_same_digits_alone_and_among_others(seed):
    random, words = np.random.default_rng(seed), f"{CLAIM} not 12 hoax why".lower().split()
    reader = Reader()
    texts = reader.encode([" ".join(random.choice(words, n)) for n in random.integers(1, 30, 12)])
    pairs = *random.integers(12, size=(2, 150)), random.integers(3, size=150)
    together = reader.compare(texts, *pairs).relation
    for at in range(0, 150, 5):
        alone = reader.compare(texts, *(side[at : at + 1] for side in pairs)).relation
        assert alone[0].tolist() == together[at].tolist()


def test_case_links_and_addressees_are_not_read():
    spellings = ["RT @a_b: @c Dam BURSTS #Orlen https://t.co/x", "dam bursts orlen"]
    assert plain(spellings) == ["dam bursts orlen"] * 2


def test_a_brief_post_is_read_with_the_headline_in_its_link():
    link = "https://the-orlen-daily.example/2031/dam-bursts-in-orlen.html?ref=1"
    assert plain([f"Wow {link}", link, f"{CLAIM} {link}", "Wow https://a-b-c.example/x"]) == [
        "wow dam bursts in orlen",
        "dam bursts in orlen",
        CLAIM.lower(),
        "wow",
    ]


@pytest.mark.parametrize(
    ("post", "shown"),
    [
        (
            "RT @desk: Dam bursts in #Orlen valley http://t.co/x #news #flood",
            "Dam bursts in #Orlen valley",
        ),
        ("Dam bursts in the valley - via @desk", "Dam bursts in the valley"),
        ("Dam bursts in the valley: http://t.co/x", "Dam bursts in the valley"),
        ("The station was closed due to #floods #news", "The station was closed due to #floods"),
        ("Fire #OrlenMarket #downtown", "Fire #OrlenMarket #downtown"),
    ],
)
def test_statements_are_shown_without_trimmings(post, shown):
    assert tidy(pa.array([post])).to_pylist() == [shown]


def test_labels_of_single_texts_give_those_of_pairs():
    def text(claim, stance, story="toll", question="dead", event="flood"):
        return Example("", event, event, claim, stance, story, question, states=True)

    three, denial, nine = text("3", "support"), text("3", "deny"), text("9", "support")
    bridge, elsewhere = text("b", "support", "bridge", None), text("3", "support", event="fire")
    assert relation(denial, three) == relation(three, denial) == Relation.DENIES
    assert relation(denial, denial) == Relation.ASSERTS
    assert (relation(nine, three), relation(denial, nine)) == (Relation.RIVALS, None)
    assert relation(bridge, three) == relation(elsewhere, three) == Relation.NONE
    assert relation(elsewhere._replace(setting=Setting.REPLY), three) is None
    assert [same_story(other, three) for other in (nine, bridge, elsewhere)] == [True, False, False]


def test_a_folder_without_a_reader_uses_the_shipped_one_and_a_damaged_one_is_named(tmp_path):
    assert Reader.of(tmp_path).fingerprint == Reader().fingerprint
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    (tmp_path / COMPARER_FILE).write_text("cut off")
    with pytest.raises(InputError, match="not a reader"):
        Reader.of(tmp_path).encode(["a"])
    np.savez(tmp_path / SKIM_FILE, format_version=99, weights=[])
    with pytest.raises(InputError, match="format 99"):
        Reader.of(tmp_path).encode(["a"])


def test_it_ships_small_with_its_credits_and_needs_no_pytorch():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 55e6
    assert "CC BY 4.0" in (SHIPPED / "CREDITS").read_text("utf-8")
    program = (
        "import sys; from truthsift.scoring.reader.reader import Reader; Reader().encode(['a']);"
        "sys.exit(bool({'torch', 'onnx', 'sklearn'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
