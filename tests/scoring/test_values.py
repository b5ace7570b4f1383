import tomllib

import msgspec
import numpy as np
import pyarrow as pa
import pytest

from truthsift.data.variables import Value, Variable
from truthsift.scoring.text.tokens import stem_hashes, tokenize
from truthsift.scoring.values.coherence import jaccard_coherence, sample_weights
from truthsift.scoring.values.extraction import phrases_of, read_values
from truthsift.scoring.values.phrases import Index
from truthsift.scoring.values.proposals import propose_variables
from truthsift.scoring.values.roles import Passages

DEATHS = Variable(name="x", kind="count", about=["dead", "killed"], exclude=["bus crash"])
OFFICERS = Variable(name="x", kind="count", about=["officers killed"])
ABOARD = Variable(name="x", kind="count", about=["on board", "aboard"])
RAIN = Variable(name="x", kind="count", about=["inches of rain"])
CUSTODY = Variable(name="x", kind="flag", about=["suspect in custody", "suspect arrested"])
BRIDGE = Variable(name="x", kind="flag", about=["bridge closed"])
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
    passages = Passages.of(tokenize(pa.array(["", "nothing to see", text])))
    found = read_values(passages, Index(passages, phrases_of(variable)), variable)
    assert found.text.tolist() == [2] * len(expected)
    assert dict(zip(found.value.tolist(), np.sign(found.attitude), strict=True)) == expected


def test_the_papers_coherence():
    passages = Passages.of(tokenize(pa.array(["Three dead, three hurt!", "dead killed"])))
    found = jaccard_coherence(passages, np.arange(2), stem_hashes(["dead", "killed"]))
    assert found.tolist() == [1 / 4, 1]


def test_a_small_sample_stands_for_every_post():
    weights = sample_weights(np.arange(2**20))
    assert weights.sum() == 2**20
    assert np.count_nonzero(weights) < 40_000


def test_proposals_are_valid_variables():
    claims = {
        "At least 3 killed and 40 hurt in the harbour blast": 90,
        "The east bridge is closed": 70,
        "148 people aboard the ferry": 30,
        "150 aboard": 20,
        "I have 2 cats": 5,
    }
    lines = propose_variables(pa.array(list(claims)), list(claims.values()))
    variables = msgspec.convert(tomllib.loads(lines)["variable"], list[Variable])
    assert [(v.name, v.kind, len(v.constraints)) for v in variables] == [
        ("deaths", "count", 1),
        ("injured", "count", 1),
        ("aboard", "count", 0),
        ("bridge closed", "flag", 0),
    ]
    assert propose_variables(pa.array([], pa.string()), []) == ""
    assert propose_variables(pa.array(["so sad", ""]), [3, 1]) == ""
