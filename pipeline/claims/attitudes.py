"""The stance stage: what each post says of a claim."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import factorize
from ...deploy.runner import Runner
from ...scoring.classifiers.stance import STANCES, TextScores, term_rarity
from ...scoring.classifiers.text_models import TextModels
from ...scoring.text.terms import Terms

_PAIRS_PER_TASK = 100_000
Task = tuple[TextScores, Terms, Ints]


@dataclass(frozen=True)
class Texts:
    """Every distinct text of the event, then the analyst's sentences, as the models see them."""

    scores: TextScores
    content: Terms


def stances(
    texts: Texts, post: Ints, claim: Ints, parent: Ints, models: TextModels, runner: Runner
) -> Floats:
    """Stance probabilities for rows of `texts`: a post's, its claim's and its parent's or -1."""
    rarity, starts = term_rarity(texts.content), range(0, len(post), _PAIRS_PER_TASK)

    def tasks() -> Iterator[Task]:
        for start in starts:
            rows = np.stack(
                [role[start : start + _PAIRS_PER_TASK] for role in (post, claim, parent)]
            )
            local, first = factorize(rows.ravel().astype(np.int64))
            needed = np.maximum(rows.ravel()[first], 0)
            pairs = np.where(rows < 0, -1, local.reshape(rows.shape))
            yield texts.scores.take(needed), texts.content.take(needed), pairs

    judged = runner.map("stance", tasks(), partial(_judge, models, rarity), total=len(starts))
    return np.concatenate([np.empty((0, len(STANCES)), np.float32), *judged])


def _judge(models: TextModels, rarity: Floats, task: Task) -> Floats:
    scores, content, (post, claim, parent) = task
    return models.stance(scores, content, post, claim, parent, rarity)
