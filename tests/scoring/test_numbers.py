import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.scoring.text.tokens import stem_hashes, tokenize
from truthsift.scoring.values.counts import counted, find_counts
from truthsift.scoring.values.passages import Passages
from truthsift.scoring.values.word_tables import fact_stem

WORDS = ["dead", "injured", "missing", "aboard", "scenes", "hostages"]
NAMES = dict(zip(stem_hashes(WORDS).tolist(), WORDS, strict=True))
NAMES |= {fact_stem(word): word for word in WORDS}


def read(*texts):
    found = [[] for _ in texts]
    for text, word, value in zip(*counted(tokenize(pa.array(texts, pa.string()))), strict=True):
        found[text].append((NAMES.get(int(word)), int(value)))
    return found


@pytest.mark.parametrize(
    ("text", "dead", "injured"),
    [
        ("3 dead, 140 injured", 3, 140),
        ("3 dead 140 injured", 3, 140),
        ("3 killed/140+ hurt", 3, 140),
        ("Dead: 3 Injured: 140", 3, 140),
        ("Two bombs killed three people and wounded 1,200", 3, 1200),
        ("Blast kills 12, injures dozens", 12, None),
        ("a dozen dead and half a dozen hurt", 12, 6),
        ("two dozen people were killed", 24, None),
        ("twenty-one dead, two hundred and six wounded", 21, 206),
        ("1.5 million dead, 2k injured", 1_500_000, 2000),
        ("Death toll rises to 14", 14, None),
        ("Toll from the harbour fire has risen to at least 9", 9, None),
        ("The number of dead now stands at 31", 31, None),
        ("death toll rises from 2 to 3", 3, None),
        ("Toll rises to 2 dead, 64 wounded", 2, 64),
        ("12 dead including 2 police officers killed outside", 12, None),
        ("gunmen killed 12 including children", 12, None),
        ("Boy, 8, among three dead at 2:50 pm", 3, None),
        ("Flight 447: 228 feared dead", 228, None),
        ("April 15: 3 dead", 3, None),
        ("2,000 killed", 2000, None),
        ("2000 killed in floods", 2000, None),
        ("٣ dead", 3, None),
        ("six-hundred hurt", None, 600),
        ("killing 49 people and injuring hundreds", 49, None),
        ("The fire caused the deaths of 31 people", 31, None),
        ("The floods have claimed at least 12 lives", 12, None),
        ("12 lives were lost in the fire", 12, None),
        ("A passer-by saved 12 lives", None, None),
        ("12 people drowned when the boat sank", 12, None),
        ("7 sentenced to death", None, None),
        ("500 cattle killed", None, None),
        ("12 people, including 3 children, were killed", 12, None),
        ("12 killed and 30 more wounded", 12, 30),
        ("12 killed, and 30 more are dead", 12, None),
        ("12 muertos y otros 30 heridos", 12, 30),
        ("Toll from the 7.1 magnitude quake in the north rises to 12", 12, None),
        ("12 Menschen wurden bei dem Anschlag getötet", 12, None),
        ("Al menos 18 muertos y 1.200 heridos por el incendio", 18, 1200),
        ("La cifra de fallecidos aumenta a treinta y dos", 32, None),
        ("Un muerto y tres heridos en la capital", 1, 3),
        ("Incêndio no porto deixa 14 mortos e cinco feridos", 14, 5),
        ("Sobe para 31 o número de mortos", 31, None),
        ("L'explosion a fait au moins douze morts et 40 blessés", 12, 40),
        ("Le bilan monte à 19", 19, None),
        ("Sale a 9 il bilancio delle vittime, sono sei i feriti", 9, 6),
        ("Zahl der Toten steigt auf 17", 17, None),
        ("Bei dem Brand kamen zwölf Menschen ums Leben, 30 wurden verletzt", 12, 30),
    ],
)
def test_each_number_goes_to_its_word(text, dead, injured):
    found = [pair for pair in read(text)[0] if pair[0]]
    assert found == [pair for pair in (("dead", dead), ("injured", injured)) if pair[1]]


@pytest.mark.parametrize(
    "text",
    [
        "8-year-old killed",
        "8 year old boy dead",
        "Jane Doe, 29, killed",
        "man aged 40 killed",
        "he died at 85",
        "killed 15 April",
        "April 15 dead",
        "the 2013 blast killed him",
        "9/11 dead remembered",
        "killed 10:30 this morning",
        "killed 3 hours ago",
        "Flight 370 passengers dead",
        "MH17 dead",
        "COVID-19 deaths",
        "#1 dead",
        "50% dead",
        "toll at $190 billion",
        "3rd person killed",
        "3 more dead",
        "another 4 killed",
        "toll rises by 5",
        "one of those killed",
        "two gunmen killed",
        "two robbers killed a guard",
        "100 killed or injured",
        "hundreds dead",
        "500 000 dead",
        "9" * 40 + " dead",
        "5 hostages; many dead",
        "four of the dead were buried",
        "the quake of 1985 killed my uncle",
        "otros 4 muertos",
        "dos muertos más",
        "mais 3 mortes no hospital",
        "Die 3 Feuerwehren sind vor Ort",
        "un terremoto deja muertos",
    ],
)
def test_what_is_no_toll(text):
    assert "dead" not in dict(read(text)[0])


@pytest.mark.parametrize(
    ("text", "value", "may_be_more", "may_be_less", "revision"),
    [
        ("at least 12 dead", 12, False, False, 0),
        ("more than 12 dead", 12, True, False, 0),
        ("12+ dead", 12, True, False, 0),
        ("nearly 12 dead", 12, False, True, 0),
        ("about 12 dead", 12, True, True, 0),
        ("up to 12 dead", 12, False, True, 0),
        ("toll is up to 12", 12, False, False, 1),
        ("toll passes 12", 12, True, False, 1),
        ("toll revised down to 12", 12, False, False, -1),
        ("death toll from the fire reduced from 30 to 12", 12, False, False, -1),
        ("toll goes from 30 to 12", 12, False, False, -1),
        ("bajan a 12 los muertos", 12, False, False, -1),
        ("la cifra de muertos sube de 9 a 12", 12, False, False, 1),
        ("número de mortos cai para 12", 12, False, False, -1),
        ("le bilan est revu à la baisse à 12 morts", 12, False, False, -1),
        ("scende a 12 il numero dei morti", 12, False, False, -1),
        ("Zahl der Toten sinkt auf 12", 12, False, False, -1),
    ],
)
def test_how_a_count_is_put(text, value, may_be_more, may_be_less, revision):
    counts = find_counts(Passages.of(tokenize(pa.array([text]))))
    found = counts.value, counts.may_be_more, counts.may_be_less, counts.revision, counts.fact >= 0
    assert [*zip(*found, strict=True)] == [(value, may_be_more, may_be_less, revision, True)]


def test_limits_and_subgroups_are_less_firm():
    texts = ["12 dead", "up to 12 dead", "killed between 5 and 15", "two nurses killed"]
    counts = find_counts(Passages.of(tokenize(pa.array(texts))))
    assert counts.value.tolist() == [12, 12, 5, 15, 2]
    assert (counts.fact >= 0).all()
    assert (counts.firmness < 1).tolist() == [False, True, True, True, True]


def test_other_things_that_are_counted():
    assert read(
        "148 people aboard", "three shooting scenes", "13 hostages", "injury toll is 7"
    ) == [
        [("aboard", 148)],
        [("scenes", 3)],
        [("hostages", 13)],
        [("injured", 7)],
    ]


ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
TENS = "_ _ twenty thirty forty fifty sixty seventy eighty ninety"


def in_words(number, rng):
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if number >= size:
            rest = number % size
            link = " and " if rest < 100 and rng.random() < 0.5 else " "
            head = f"{in_words(number // size, rng)} {name}"
            return head + link + in_words(rest, rng) if rest else head
    if number < 20:
        return ONES.split()[number]
    unit = rng.choice("- ") + ONES.split()[number % 10] if number % 10 else ""
    return TENS.split()[number // 10] + unit


def test_generated_reports_are_read_back():
    rng, texts, expected = random.Random(0), [], []
    forms = ["{n} {w}", "at least {n} people are {w}", "{w}: {n}", "number of {w} rises to {n}"]
    noise = ["a 9-year-old", "at 14:05", "on 3 March", "Flight 93", "in 2011", "5 km away"]
    for _ in range(2000):
        pairs = [(word, int(10 ** rng.uniform(0.4, 5.9))) for word in rng.sample(WORDS[:3], 2)]
        parts = [
            rng.choice(forms).format(w=word, n=rng.choice([n, f"{n:,}", in_words(n, rng)]))
            for word, n in pairs
        ]
        parts.insert(rng.randrange(3), rng.choice(noise))
        text = rng.choice([". ", "; ", " | "]).join(parts)
        texts.append(rng.choice([str.lower, str.upper, str.title])(text))
        expected.append(pairs)
    for text, found, pairs in zip(texts, read(*texts), expected, strict=True):
        assert found == pairs, text


PIECES = (
    "0 7 12 1,200 1.5 2k 1e9 007 one twenty hundred million dozen a half no of to and or - / : ,"
)
PIECES += " . + $ # at least from dead killed toll rises year April people ² ½ ٣ 1,2,3 9.9.9"


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from([*PIECES.split(), " "]) | st.text(max_size=3)), max_size=3)
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_fuzzed_texts_read_the_same_alone_and_together(pieces):
    texts = [joint.join(text) for text in pieces for joint in (" ", "")]
    together = read(*texts)
    assert together == [read(text)[0] for text in texts]
    assert all(0 <= value < 10**12 for found in together for _, value in found)
