"""Round 2: the model's sentences are joined into claims, and the claims into stories."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...data.arrays import Ints
from ..close_reading.claims import Sample
from ..close_reading.linkage import nearest
from ..reader.questions import Relation
from ..reader.readings import Readings
from ..reader.vocabulary import plain
from .kinds import LINK, Ask
from .requests import anonymous

_NEIGHBOURS = 4  # that the shipped reader compares with a sentence that has no answer


class LinkedSentences(NamedTuple):
    """A row for each sentence."""

    head: Ints  # the first sentence of its claim
    sign: Ints  # -1 if it is the opposite of that one
    story: Ints
    rivals: Ints  # pairs of heads


def link_sentences(ask: Ask, sentences: list[str], readings: Readings) -> LinkedSentences:
    """`sentences` are distinct, and those of the most posts come first."""
    rows = readings.read(plain(sentences))
    meaning = readings.encodings.meaning[rows]
    answers = ask(LINK, [{"claim": sentence} for sentence in sentences], meaning)
    number = {sentence: row for row, sentence in reversed(list(enumerate(anonymous(sentences))))}
    other = np.array([number.get(answer.about or "", -1) if answer else -1 for answer in answers])
    label = np.array([answer.label if answer else "none" for answer in answers], object)
    # A stored answer may point at a sentence whose posts are no longer among these.
    open_rows = np.flatnonzero([a is None for a in answers] | ((other < 0) & (label != "none")))
    other[open_rows], label[open_rows] = _shipped_links(open_rows, rows, readings)

    own, count = np.arange(len(sentences)), len(sentences)
    label[other < 0] = "none"
    same, opposite, rival = (label == name for name in ("same", "opposite", "rival"))
    head = _first_of_component(own[same | opposite], other[same | opposite], count)
    side = _first_of_component(own[same], other[same], count)
    # Opposites of opposites agree: in a graph with a negated twin of each side, they are joined.
    ours, theirs = side[opposite], side[other[opposite]]
    twins = _first_of_component(
        np.append(ours, ours + count), np.append(theirs + count, theirs), 2 * count
    )
    sign = np.where(twins[side] == twins[head], 1, -1)
    story = _first_of_component(own[label != "none"], other[label != "none"], count)
    pairs = np.column_stack([head[rival], head[other[rival]]])
    return LinkedSentences(head, sign, story, pairs[pairs[:, 0] != pairs[:, 1]])


def _shipped_links(asked: Ints, rows: Ints, readings: Readings) -> tuple[Ints, Ints]:
    """The shipped reader's answers to the questions that the model left open."""
    meaning = readings.encodings.meaning[rows]
    near = nearest(meaning[asked], meaning, _NEIGHBOURS + 1)
    first, second, zeros = np.repeat(asked, near.shape[1]), near.ravel(), np.zeros(len(rows))
    sample = Sample(
        readings,
        rows,
        draft=np.full(len(rows), -1),
        posts=np.ones_like(rows),
        hours=zeros,
        much_copied=zeros > 0,
        debated=zeros > 0,
        flaws=zeros,
    )
    said = readings.compare(rows[first], rows[second])
    denied = (said.relation + said.reverse)[:, Relation.DENIES] > 0.5
    same = (sample.same_claim(first, second) > 0.5) & ~denied
    tie = np.maximum(2 * same, said.same_story > 0.5).reshape(near.shape) * (near < asked[:, None])
    best = np.arange(len(asked)), tie.argmax(axis=1)
    return near[best], np.take(["none", "story", "same"], tie[best])


def _first_of_component(first: Ints, second: Ints, count: int) -> Ints:
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    component = connected_components(graph, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]
