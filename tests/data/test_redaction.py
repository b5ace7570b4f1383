import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.data.redaction import COMMON_FROM, handle_keys, handles_in, redacted, users_as_words

KNOWN = handle_keys(
    pa.array(["@HarbourWatch", "jo-bloggs@host.example", "Ines Okafor", "link", "112"])
)
KNOWN.sort()


def redact(text, author=None):
    return redacted(pa.array([text]), KNOWN, pa.array([author], pa.string()))[0].as_py()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HarbourWatch: RT the pier fell", "@someone: RT the pier fell"),
        ("see #harbourwatch, or @ HARBOURWATCH", "see @someone, or @someone"),
        ("says Jo-Bloggs, and ines  okafor's son", "says @someone, and @someone's son"),
        ("Call (555) 010-4477, 555.010.4477 or 5550104477", "Call [phone], [phone] or [phone]"),
        ("Ring +44 20 7946 0958 or 020 7946 0958.", "Ring [phone] or [phone]."),
        ("Llame al 612 345 678 o al 612 34 56 78", "Llame al [phone] o al [phone]"),
        ("Ring 555-0147 or 1-800-555-HELP", "Ring [phone] or [phone]"),
        (
            "Give at Pier-Fund.ORG, pier.co.uk or https://a.example/1",
            "Give at [link], [link] or [link]",
        ),
        ("HarbourWatchさんとIkuko, 据harbourwatch说", "@someoneさんとIkuko, 据@someone说"),
        ("555\u2011010\u20114477 or " + "\u0665" * 10, "[phone] or [phone]"),
        ("did:plc:abcd23 put voice.m4a on pier.press", "[link] put [file] on [link]"),
        ("See status 901234567890123456 and pier-04.JPG", "See status [number] and [file]"),
    ],
)
def test_what_leads_to_an_account_goes(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "112 dead, 500-1000 hurt and 1,250,000 or 1 250 000 homeless on 2024-03-12 at 14:05",
        "Meet @ 5pm.It is in the U.S. on 03-12-2024, in 2023-2024",
        "Ines saw the harbour watch tower",
        "The damage is put at 250 000 000 euros",
    ],
)
def test_facts_stay(text):
    assert redact(text) == text


def test_an_authors_own_handle_goes_even_inside_a_tag_or_as_a_short_word():
    assert redact("#ThePierCafe is shut", "piercafe") == "@someone is shut"
    assert redact("PFD: all out", "@pfd") == "@someone: all out"
    assert redact("PFD: all out", "another") == "PFD: all out"


def test_a_handle_is_a_word_only_if_many_accounts_use_it_so():
    crowd = [(f"user{n}", f"Fire in Portsea, {n} hurt, says PierNews") for n in range(COMMON_FROM)]
    bot = [("mugshots", f"#mugshots number {n}") for n in range(50)]
    reposts = [(f"user{n}", f"RT @mugshots: #mugshots number {n}") for n in range(50)]
    rows = [*crowd, *bot, *reposts, ("portsea", "hello @PierNews")]
    authors, texts = map(pa.array, zip(*rows, strict=True))
    handles = handles_in(authors, texts)
    hidden = handles[users_as_words(authors, texts, handles) < COMMON_FROM]
    text = pa.array(["Portsea, PierNews, #mugshots", None])
    assert redacted(text, hidden).to_pylist() == ["Portsea, @someone, @someone", None]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text("ab é語\n,!", max_size=12), max_size=5))
def test_texts_with_nothing_to_hide_come_back_whole(texts):
    assert redacted(pa.array(texts, pa.string()), KNOWN).to_pylist() == texts
