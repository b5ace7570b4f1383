"""Finding texts by what a person's sentence means."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...data.arrays import Floats, Ints
from ..claims.tracking import tracked_claims
from ..reader.questions import Relation, about
from ..reader.readings import Readings
from ..text.content import content_sets
from ..text.tokens import tokenize

_FAR, _NEAR = 0.35, 0.7  # cosines to the sentence, between which the reader is believed ever more


def relevance(readings: Readings, texts: Ints, sentence: int, covered: Floats) -> Floats:
    """The probability that each text is about what `sentence` states.

    `covered` is how much of its wording each holds. That counts too, since people type keywords,
    unless the reader finds another figure or name.
    """
    sentences = np.full(len(texts), sentence)
    alike = np.interp(readings.encodings.likeness(texts, sentences), (_FAR, _NEAR), (0, 1))
    near = np.flatnonzero((alike > 0) | (covered > 0))
    relation = readings.compare(texts[near], sentences[near]).relation
    found = np.zeros(len(texts))
    found[near] = np.maximum(
        about(relation) * alike[near], covered[near] * (1 - relation[:, Relation.RIVALS])
    )
    return found


def tracked_sentences(
    readings: Readings, texts: Ints, claim: Ints, sentences: Sequence[str]
) -> Ints:
    """The sentence that each text is about, or -1. The texts of a claim go together."""
    tokens = tokenize(pa.array([*(readings.texts[row] for row in texts), *sentences]))
    content, _ = content_sets(tokens)
    covers = tracked_claims(content, len(sentences))[: len(texts)]
    group = np.where(claim >= 0, len(texts) + claim, np.arange(len(texts)))
    chosen, best = np.full(len(texts), -1), np.full(len(texts), 0.5)
    for number, sentence in enumerate(readings.read(sentences)):
        heard = relevance(readings, texts, sentence, 1.0 * (covers == number))
        mean = np.bincount(group, heard)[group] / np.bincount(group)[group]
        chosen[mean > best], best = number, np.maximum(mean, best)
    return chosen
