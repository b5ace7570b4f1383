"""What the model's answers about a few texts do to the rest."""

import json

import numpy as np
import pytest

from truthsift.data.variables import Variable
from truthsift.scoring.language_model import values
from truthsift.scoring.language_model.kinds import VALUE, Answer
from truthsift.scoring.language_model.linking import link_sentences
from truthsift.scoring.language_model.requests import ChatRequest, Prompt
from truthsift.scoring.language_model.sorting import TextsToSort, sort_texts
from truthsift.scoring.reader.reader import Reader
from truthsift.scoring.reader.readings import Readings
from truthsift.scoring.values.weighing import ValueReports


def test_each_side_of_a_mixed_claim_is_read_first_and_leads_its_own():
    words = ["a1", "a2", "a3", "b1", "b2", "alone"]
    meaning = np.array(
        [[1, 0, 0], [1, 0, 0], [0.96, 0, 0.28], [0, 1, 0], [0, 0.96, 0.28], [0, 0, 1]]
    )
    texts = TextsToSort(words, np.ones(6), np.array([0, 0, 0, 0, 0, 1]), meaning)

    def ask(kind, questions, meaning):
        return [Answer("asserts", q["post"][0]) if n < 2 else None for n, q in enumerate(questions)]

    answers, leader = sort_texts(ask, texts)
    assert [answers[row].about for row in leader[:5]] == list("aaabb")
    assert leader[5] == -1


def test_links_join_claims_turn_opposites_and_gather_stories():
    links = {
        "The mayor is dead.": Answer("none"),
        "The mayor is alive.": Answer("opposite", "The mayor is dead."),
        "The mayor survived.": Answer("same", "The mayor is alive."),
        "The mayor did not survive.": Answer("opposite", "The mayor survived."),
        "The deputy is dead.": Answer("rival", "The mayor survived."),
        "The bridge has collapsed.": Answer("none"),
        "The bridge has collapsed!": None,  # left to the shipped reader
        "Schools are shut.": Answer("same", "A sentence of an earlier run."),
    }
    linked = link_sentences(lambda *_: list(links.values()), list(links), Readings(Reader()))
    assert linked.head.tolist() == [0, 0, 0, 0, 4, 5, 5, 7]
    assert linked.sign.tolist() == [1, -1, -1, 1, 1, 1, 1, 1]
    assert linked.story[:7].tolist() == [0, 0, 0, 0, 0, 5, 5]
    assert linked.rivals.tolist() == [[4, 0]]


def test_unread_reports_are_trusted_as_far_as_the_read_ones_held():
    value, interval = np.array([[5, 5, 5, 5, 5, 9, 9], [0, 0, 1, 2, 2, 0, 0]])
    weight = np.array([1, 1, 1, 1, 1, 1, -1.0])
    columns = dict.fromkeys(ValueReports._fields, np.ones(7, np.int64))
    reports = ValueReports(**columns | {"value": value, "interval": interval, "weight": weight})
    assert values.worth_checking(reports, 3).tolist() == [0, 5, 3]
    found = values.corrected(
        reports, values.CheckedValues(np.array([0, 3, 5]), np.array([-1, 5, 8]))
    )
    assert found[0].tolist() == [5, 5, 5, 5, 5, 8, 9]
    assert found[1] == pytest.approx([0, 0.2, 0.2, 1, 1, 1, -1])


@pytest.mark.parametrize(
    ("kind", "said", "value"),
    [
        ("count", "1,200", "1200"),
        ("count", 0, "0"),
        ("count", "many", None),
        ("count", None, None),
        ("flag", "True", "1"),
        ("category", "north", "0"),
        ("category", "far south", "1"),
        ("category", "west", None),
    ],
)
def test_only_a_value_that_the_variable_can_take_is_valid(kind, said, value):
    names = ["North", "far_south"] * (kind == "category")
    variable = Variable(name="it", kind=kind, about=["it happened"], values=names)
    request = ChatRequest(
        Prompt.of(VALUE, "m", "English"), [values.question(variable, "A post")], []
    )
    reply = json.dumps({1: {"about": said, "label": "reports"}})
    assert request.answers(reply) == [value and Answer("reports", value)]
