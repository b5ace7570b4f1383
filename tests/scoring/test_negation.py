import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truthsift.scoring.classifiers.negation import negated
from truthsift.scoring.text.content import content_sets
from truthsift.scoring.text.tokens import tokenize


def covered_words(text):
    tokens = tokenize(pa.array([text]))
    return set(tokens.vocabulary.take(tokens.words[negated(tokens)]).to_pylist())


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("No arrest has been made in the case", "arrest made", "case"),
        ("No survivors in the ferry accident", "survivors", "ferry accident"),
        ("The bridge isn’t closed, but traffic is slow", "closed", "traffic slow"),
        ("It was drawn by a student, not by the artist", "artist", "student"),
        ("There is no evidence that he owns a yacht", "owns yacht", ""),
        ("Reports of a second gunman are false. Stay indoors", "second gunman", "indoors"),
        ("Officials deny that the dam has burst", "dam burst", ""),
        ("It is not true that the co-pilot was drunk", "pilot drunk", ""),
        ("Shark on the freeway? Fake.", "shark freeway", ""),
        ("FALSE: minister arrested", "minister arrested", ""),
        ("This is fake RT @wire: shark on the freeway", "shark freeway", ""),
        ("That's false. The singer is alive", "", "singer alive"),
        ("The flood photo is bullshit", "flood", ""),
        ("I said the dam burst. That turned out to be false, sorry", "dam burst", ""),
        ("People keep saying the dam burst. Wrong.", "dam burst", ""),
        ("Has the dam burst? Nope.", "dam burst", ""),
        ("They said the dam had burst. It hasn't.", "dam burst", ""),
        ("No evidence at all that oil from the ship hit the beach, so swim", "oil beach", "swim"),
        ("The shark photo is from 2011", "shark", ""),
        ("The shark video is an old one", "shark", ""),
        ("The shark story was made up", "shark", ""),
        ("Mayor rejects claims of bribery", "bribery", ""),
    ],
)
def test_scope(text, inside, outside):
    covered = covered_words(text)
    assert set(inside.split()) <= covered
    assert not set(outside.split()) & covered


@pytest.mark.parametrize(
    "text",
    [
        "Oh no another earthquake",
        "I can't believe the tower collapsed",
        "No doubt the tower collapsed",
        "No word on casualties",
        "Don't cross the bridge",
        "Please do not share police positions",
        "I hope the tower story is not true",
        "Is the tower photo fake?",
        "The tower photo is not a hoax",
        "What is wrong with people",
        "The tower fell. You are wrong",
        "No one has been confirmed dead",
        "Police neither confirm nor deny that the tower fell",
        "The attack was a false flag",
        "Climate change denying senator resigns",
        "The suspect was denied bail",
        "Debunk this: the tower fell",
        "The suspect is from a different city",
        "Photo of the 80 year old driver",
        "The bridge is from 1962",
        "Court rejects appeal",
        "Report: guards beat the wrong suspect",
        "I asked about the tower. She said no.",
        "The tower fell and the fake news media ignores it",
        "",
    ],
)
def test_what_denies_nothing_covers_nothing(text):
    assert covered_words(text) == set()


def test_a_denial_has_its_claims_terms():
    tokens = tokenize(pa.array(["dam burst", "Rumours that the dam burst are false, a hoax"]))
    terms, _ = content_sets(tokens, negated(tokens))
    claim, denial = terms.entries.reshape(2, -1)
    assert (denial == claim + 1).all()


WORDS = ["no", "not", "fake", "true", "if", "dam", "burst", "in", "?", ".", ":", "-", '"', "RT @a:"]
WORDS += ["false", "flag", "wrong", "is", "from", "2011", "evidence"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), min_size=1, max_size=4))
def test_scope_never_reaches_another_text(texts):
    alone = [flag for text in texts for flag in negated(tokenize(pa.array([text])))]
    assert negated(tokenize(pa.array(texts))).tolist() == alone
