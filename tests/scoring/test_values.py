import tomllib

import msgspec
import numpy as np
import pyarrow as pa
import pytest

from truthsift.data.variables import Value, Variable
from truthsift.scoring.text.tokens import tokenize
from truthsift.scoring.values.coherence import Context, is_dated, jaccard_coherence, sample_weights
from truthsift.scoring.values.extraction import phrases_of, read_values
from truthsift.scoring.values.passages import Passages
from truthsift.scoring.values.phrases import PhraseIndex, candidates, hashes, phrase
from truthsift.scoring.values.proposals import propose_variables

DEATHS = Variable(name="x", kind="count", about=["dead", "killed"], exclude=["bus crash"])
OFFICERS = Variable(name="x", kind="count", about=["officers killed"])
ABOARD = Variable(name="x", kind="count", about=["on board", "aboard"])
RAIN = Variable(name="x", kind="count", about=["inches of rain"])
CUSTODY = Variable(name="x", kind="flag", about=["suspect in custody", "suspect arrested"])
BRIDGE = Variable(name="x", kind="flag", about=["bridge closed"])
HOSTAGES = Variable(name="x", kind="count", about=["hostages"])
OVER = Variable(name="x", kind="flag", about=["strike over"])
POWER = Variable(name="x", kind="flag", about=["no power"])
PLACE = Variable(
    name="x",
    kind="category",
    about=["storm"],
    values=["York", Value(name="NYC", about=["New York", "Manhattan"]), "Leeds"],
)


@pytest.mark.parametrize(
    ("variable", "text", "expected"),
    [
        (DEATHS, "3 DEAD, 140 injured", {3: 1}),
        (DEATHS, "3 dead. I repeat, 3 killed", {3: 1}),
        (DEATHS, "Death toll rises to 5", {5: 1}),
        (DEATHS, "Injury toll rises to 5", {}),
        (DEATHS, "Reports of 12 dead are false", {12: -1}),
        (DEATHS, "Nobody was killed", {0: 1}),
        (DEATHS, "Are there really 12 dead?", {}),
        (DEATHS, "If 12 are dead, we must act", {}),
        (DEATHS, "One suspect dead", {}),
        (DEATHS, "2 deadly storms", {}),
        (DEATHS, "9 dead as bus crashes", {}),
        (OFFICERS, "2 police officers killed, 5 officers hurt", {2: 1}),
        (OFFICERS, "12 killed", {}),
        (ABOARD, "150 people on board, 3 crew missing", {150: 1}),
        (RAIN, "50 inches of rain in 4 days", {50: 1}),
        (CUSTODY, "Police have arrested the suspects", {1: 1}),
        (CUSTODY, "Suspect taken into custody", {1: 1}),
        (CUSTODY, "No suspect is in custody", {1: -1}),
        (CUSTODY, "No marathon bombing suspect is in custody", {1: -1}),
        (CUSTODY, "The suspect has not been arrested", {1: -1}),
        (CUSTODY, "No arrest has been made", {1: -1}),
        (CUSTODY, "There has not been an arrest", {1: -1}),
        (CUSTODY, "Police did not arrest anyone", {1: -1}),
        (CUSTODY, "You can't arrest an idea", {}),
        (CUSTODY, "A protester was arrested", {}),
        (CUSTODY, "I hope the suspect is arrested", {}),
        (CUSTODY, "Suspect about to be arrested", {}),
        (CUSTODY, "Is the suspect in custody?", {}),
        (CUSTODY, "Crowds demand the arrest of the suspect", {}),
        (CUSTODY, "The suspect went into hiding, fearing arrest", {}),
        (CUSTODY, "A judge has ordered that the suspect be arrested", {}),
        (CUSTODY, "Arrest warrant for the suspect", {}),
        (CUSTODY, "Police move in to arrest the suspect", {}),
        (CUSTODY, "Suspect detained", {1: 1}),
        (DEATHS, "Hay 7 muertos", {7: 1}),
        (DEATHS, "No son 70 muertos", {70: -1}),
        (DEATHS, "12 people lost their lives", {12: 1}),
        (HOSTAGES, "13 hostages are held", {13: 1}),
        (HOSTAGES, "Five hostages have escaped", {}),
        (HOSTAGES, "Only one hostage taker", {}),
        (OVER, "The strike is over", {1: 1}),
        (OVER, "Strike pickets all over the city", {}),
        (OVER, "A strike over pay", {}),
        (BRIDGE, "They are closing the bridge", {1: 1}),
        (BRIDGE, "The school is not closed", {}),
        (POWER, "We have no power here", {1: 1}),
        (PLACE, "The storm is over New York", {1: 1}),
        (PLACE, "Storm moves from York to Leeds", {2: 1}),
        (PLACE, "The storm is not in Manhattan", {1: -1}),
        (PLACE, "Lovely day in Leeds", {}),
    ],
)
def test_what_a_text_says(variable, text, expected):
    tokens = tokenize(pa.array(["", "nothing to see", text]))
    chosen = candidates(tokens, phrases_of(variable))
    passages = Passages.of(tokens, chosen)
    found = read_values(passages, PhraseIndex(passages, phrases_of(variable)), variable)
    assert chosen[found.text].tolist() == [2] * len(expected)
    assert dict(zip(found.value.tolist(), np.sign(found.attitude), strict=True)) == expected


def test_the_papers_coherence():
    passages = Passages.of(tokenize(pa.array(["Three dead, three hurt!", "dead killed"])))
    found = jaccard_coherence(passages, np.arange(2), hashes(phrase("dead at dawn").stems))
    assert found.tolist() == [1 / 4, 1 / 2]


@pytest.mark.parametrize(
    ("text", "dated"),
    [
        ("40 died in 2004", True),
        ("40 died last year", True),
        ("40 died in January", True),
        ("40 died on 30 April", False),
        ("40 died, 2 May 2024", False),
        ("40 died in the worst flood since 1953", False),
        ("The worst flood since a 1953 surge that killed 40", True),
        ("40 died at the protest march", False),
        ("40 died. It was built in 1990", False),
    ],
)
def test_a_report_of_another_time(text, dated):
    first, now = np.zeros(1, int), np.array(["2024-05-02"], "datetime64[us]").astype(np.int64)
    passages = Passages.of(tokenize(pa.array([text])))
    context = Context(passages, first, np.flatnonzero(passages.values == 40))
    assert is_dated(*context.dates(), now).tolist() == [dated]


def test_a_small_sample_stands_for_every_post():
    weights = sample_weights(np.arange(2**20))
    assert weights.sum() == 2**20
    assert np.count_nonzero(weights) < 40_000


def test_proposals_are_valid_variables():
    claims = {
        "At least 3 killed and 40 hurt in the harbour blast": 90,
        "The east bridge is closed": 70,
        "148 people aboard the ferry": 30,
        "The airport is closed": 10,
        "150 aboard": 20,
        "I have 2 cats": 50,
        "A cold blooded attack": 90,
        "The dog looked sad": 90,
        "Will the airport be closed?": 90,
    }
    lines = propose_variables(pa.array(list(claims)), list(claims.values()), ["deaths"])
    variables = msgspec.convert(tomllib.loads(lines)["variable"], list[Variable])
    assert [(v.name, v.kind, v.constraints) for v in variables] == [
        ("deaths", "count", ()),
        ("bridge closed", "flag", ()),
        ("aboard", "count", ()),
    ]
    assert "on board" in propose_variables(pa.array(["The bus had 40 people on board"]), [9])
    assert propose_variables(pa.array([], pa.string()), []) == ""
    assert propose_variables(pa.array(["so sad", ""]), [3, 1]) == ""
