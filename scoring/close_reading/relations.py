"""How claims stand to one another and to other texts: stories, rivals and corrections."""

from typing import NamedTuple

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import best_in_group, factorize, factorize_pairs
from ..reader.questions import Relation
from ..reader.readings import Readings
from .likeness import centres, cosines, own_meanings, rare_words, word_centres
from .linkage import agglomerate, nearest

_ONE_STORY = 0.3  # the mean of `same_story`, over their pairs, at which two stories are one
_NEIGHBOURS = 5
_LIKELY = 0.5
_NEAR = 0.6  # the least cosine at which a text from elsewhere is about a claim
_SHARED, _TRANSLATED = 0.2, 0.8  # the cosine of their rare words, or else of their meanings


class Links(NamedTuple):
    first: Ints
    second: Ints
    probability: Floats


def group_stories(readings: Readings, rows: Ints, claim: Ints) -> Ints:
    """A story for each text in `rows`. The texts of one claim stay together.

    The reader takes any two deaths for one story, so the claims must be alike as well.
    """
    claim = factorize(claim.astype(np.int64))[0]
    meaning = own_meanings(readings.encodings, rows)
    sides = centres(claim, meaning), word_centres(claim, rare_words(readings.encodings, rows))

    def same_story(first: Ints, second: Ints) -> Floats:
        alike = sum(cosines(side, claim[first], claim[second]) for side in sides) / 2
        return readings.compare(rows[first], rows[second]).same_story * alike

    return agglomerate(claim, meaning, readings.lots(rows), same_story, _ONE_STORY)


def find_rivals(readings: Readings, statements: Ints, story: Ints) -> Links:
    """Pairs of one story's statements that give rival versions, or that contradict each other."""
    first, second = _neighbours(readings, statements, statements)
    first, second = np.sort([first, second], axis=0)[:, story[first] == story[second]]
    once = factorize_pairs(first, second)[1]
    once = once[first[once] != second[once]]
    answers = readings.compare(statements[first[once]], statements[second[once]])
    clash = (answers.relation + answers.reverse)[:, [Relation.RIVALS, Relation.DENIES]].sum(1) / 2
    return _likely(Links(first[once], second[once], clash))


def hear_corrections(readings: Readings, texts: Ints, statements: Ints) -> Links:
    """Each text that denies something, with the one claim that it most clearly denies, if any."""
    encodings = readings.encodings
    denials = np.flatnonzero(encodings.denial[texts] >= _LIKELY)
    affirmed = np.flatnonzero(encodings.denial[statements] < _LIKELY)
    text, claim = _neighbours(readings, texts[denials], statements[affirmed])
    text, claim = denials[text], affirmed[claim]
    # The reader hears a denial of anything nearby, so it must also name what it denies.
    wording = rare_words(encodings, np.append(texts, statements))
    names = cosines(wording, text, len(texts) + claim) >= _SHARED
    names |= encodings.likeness(texts[text], statements[claim]) >= _TRANSLATED
    text, claim = text[names], claim[names]
    denies = readings.compare(texts[text], statements[claim]).relation[:, Relation.DENIES]
    best = best_in_group(text, denies, len(texts))[:, 0]
    best = best[best >= 0]
    return _likely(Links(text[best], claim[best], denies[best]))


def _neighbours(readings: Readings, texts: Ints, among: Ints) -> tuple[Ints, Ints]:
    meaning = readings.encodings.meaning
    found = nearest(meaning[texts], meaning[among], _NEIGHBOURS)
    first, second = np.repeat(np.arange(len(texts)), found.shape[1]), found.ravel()
    near = readings.encodings.likeness(texts[first], among[second]) >= _NEAR
    return first[near], second[near]


def _likely(links: Links) -> Links:
    kept = links.probability >= _LIKELY
    return Links(links.first[kept], links.second[kept], links.probability[kept])
