"""The graph behind "check next": how each claim is spreading, and how people take it."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import softmax

from ...data.arrays import Bools, Floats
from ...scoring.classifiers.language import FOREIGN
from ...scoring.classifiers.stance import QUERY
from ...scoring.evidence.independence import DOUBTFUL
from ...scoring.evidence.priority import PrioritySigns, priorities, priority_reasons
from ...scoring.text.tokens import stem_hashes
from ..columns import Columns, rows_of, summed, table_of
from ..flow import combined, each
from ..posts.texts import Texts, terms_of
from ..schemas import NUMBER, declare
from ..scored import Scored
from .judging import Verdicts

_LATEST = 0.05  # the share of the event's posts that stands for "now", however fast they come
_FEW = 5  # posts added to a story's own, so that no share is high by chance; more in a large event
_POINTS = 1000  # scores are summed as whole numbers, so that no order of sums can matter
_SUMS = (
    "voices",
    "asserting",
    "latest",
    "hedged",
    "checkable",
    "linked",
    "posts",
    "doubts",
    "replies",
    "doubting_replies",
)
_COUNTS = declare(claim=NUMBER, **dict.fromkeys(_SUMS, pa.int64()))
_add = partial(summed, keys=["claim"], totals=_SUMS)


def check_next(scored: Scored, verdicts: Verdicts) -> dict[str, pa.Array]:
    """The claims table's `priority` and `priority_reason`; 0 and null if no check is needed."""
    signs = find_signs(scored, verdicts)
    queued = (signs.voices > 0) & ~verdicts.checked
    return {
        "priority": pa.array(priorities(signs) * queued),
        "priority_reason": pc.if_else(queued, priority_reasons(signs), None),
    }


def find_signs(scored: Scored, verdicts: Verdicts) -> PrioritySigns:
    now = range(int(scored.dated * (1 - _LATEST)), scored.dated)
    counts = combined(each(count_signs, scored.posts, scored.texts, now=now), _add)
    found, claims = Columns(*scored.flow.compute("tables", counts)), len(scored.claims)
    (
        voices,
        asserting,
        latest,
        hedged,
        checkable,
        linked,
        posts,
        doubts,
        replies,
        doubting_replies,
    ) = (np.bincount(found.claim, getattr(found, name), claims) / _POINTS for name in _SUMS)
    story, few = scored.claims.story, max(_FEW, np.sqrt(voices.sum()) / 10)

    def in_story(counts: Floats) -> Floats:
        return np.bincount(story, counts, claims).astype(float)[story]

    def share(part: Floats, whole: Floats, added: float) -> Floats:
        """A small claim takes after its story: doubts of one version fall on them all."""
        return (part + few * in_story(part) / np.maximum(in_story(whole) + added, 1)) / (
            whole + few
        )

    rivalry = verdicts.findings.rivalry
    rivalled = voices * (rivalry.rivalled | rivalry.superseded if rivalry else 0)
    harmful, negates = _wording(scored.stated)
    return PrioritySigns(
        told=in_story(voices) / (in_story(voices) + few),
        checkable=share(checkable, voices, 0),
        hedged=share(hedged, voices, few / 2),
        questioned=share(doubts + doubting_replies, posts + replies, few),
        rivalled=share(rivalled, voices, 1),
        harmful=1.0 * harmful,
        voices=np.log1p(voices),
        linked=linked / (voices + few),
        doubted=share(doubts**2 / (doubts + 2), posts, 2 * few),  # One doubt may be a misreading.
        corrects=np.maximum(negates, Columns(scored.stated).correction),
        thin=((asserting - voices) / (asserting + few)) ** 2,
        growing=latest / (asserting + few),
        new=1.0 * ((scored.claims.first >= now.start) & (scored.claims.first < now.stop)),
    )


def count_signs(scored: pa.Table, texts: Texts, now: range) -> pa.Table:
    posts, scores = Columns(scored), texts.scores
    independent = posts.independence >= DOUBTFUL
    alone, replies = independent & ~posts.is_reply, independent & posts.is_reply
    asserts = (posts.attitude > 0) & ~posts.is_reply
    voice, asks = asserts & independent, softmax(scores.logits, axis=1)[posts.text_row, QUERY]
    asks = np.where(posts.asks > 0, posts.asks, asks)
    doubt = np.where(posts.attitude < 0, 1, asks * (posts.attitude == 0))
    # The linear models cannot tell what is checkable in another language.
    checkable = np.where(scores.foreign > FOREIGN, 1, scores.worth)[posts.text_row]
    sums = {
        "voices": voice,
        "asserting": asserts,
        "latest": asserts & (posts.rank >= now.start) & (posts.rank < now.stop),
        "hedged": voice * posts.uncertainty,
        "checkable": voice * checkable,
        "linked": voice & (Columns(texts.table).link[posts.text_row] != 0),
        "posts": alone,
        "doubts": alone * doubt,
        "replies": replies,
        "doubting_replies": replies * doubt,
    }
    points = {name: np.rint(_POINTS * values).astype(np.int64) for name, values in sums.items()}
    return _add(rows_of(table_of(_COUNTS, scored, **points), posts.claim >= 0))


def _wording(statements: pa.Table) -> tuple[Bools, Bools]:
    """Whether each tells of casualties, and whether it negates anything."""
    terms, vocabulary = terms_of(statements)
    casualties = stem_hashes(["dead", "injured"])  # the terms that their synonyms share
    harmful = np.repeat(np.isin(vocabulary >> 1, casualties >> 1), 2)
    return terms.count(harmful) > 0, terms.count(np.tile([False, True], len(vocabulary))) > 0
