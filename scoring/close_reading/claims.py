"""Which of the texts that were read are on one claim, and which text states each claim."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import best_in_group, factorize
from ..reader.questions import Relation, about
from ..reader.readings import Readings
from .likeness import common_words, cosines, own_meanings, rare_words, typicality
from .linkage import agglomerate
from .versions import part_versions

# A logistic regression on `Sample.evidence`, fitted by benchmarks/close_reading.py on events that
# the reader was not trained on.
SAME_CLAIM = np.array([-3.25, 0.47, 4.32, 2.86, -2.01, 1.25, -0.33])
# The mean probability at which two groups are one claim: over any of their texts, and then over
# their most typical ones, since a large claim's fringe would keep it from its own repeats.
_TOGETHER, _REPEATED = 0.5, 0.28
# The least mean of a claim's texts, and how much more a lone post needs: few repeat mere chatter.
_CHECKABLE, _ALONE = 0.5, 0.36
_DEBATED = 0.7  # how checkable a text is at least, if people take it for a claim
_COPIED = 8  # times the odds of being checkable: a hoax is often copied, but so is a slogan
_HOPELESS = 0.2  # a text less checkable than this joins no claim
_FIRST_STRETCH, _GROWTH = 200, 1.5  # posts; and how far each later one takes the event
_CONTENDERS, _JURY = 6, 6  # texts that may state a claim, and those that each is tried against


@dataclass(frozen=True)
class Sample:
    """Distinct texts that were read, in time order, each with what the cheap pass knows of it."""

    readings: Readings
    rows: Ints  # in `readings`
    draft: Ints
    posts: Ints  # that repeat or answer it
    hours: Floats  # when it first appeared; NaN if undated
    much_copied: Bools
    debated: Bools  # corrected, or much copied and answered; its picture may state the claim
    flaws: Floats  # of its wording
    settled: int | None = None  # only so many of the texts say what is usual in the event

    def first(self, count: int, settled: int) -> "Sample":
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        cut: dict[str, Any] = {
            name: value[:count] for name, value in given.items() if isinstance(value, np.ndarray)
        }
        return replace(self, settled=settled, **cut)

    @cached_property
    def checkable(self) -> Floats:
        return self.readings.encodings.checkable[self.rows]

    @cached_property
    def meaning(self) -> Floats:
        return own_meanings(self.readings.encodings, self.rows, self.settled)

    @cached_property
    def wording(self) -> csr_array:
        return rare_words(self.readings.encodings, self.rows, self.settled)

    def evidence(self, first: Ints, second: Ints) -> Floats:
        """For each pair: 1, the reader's answer, meaning, wording, rivalry, draft and time."""
        answers = self.readings.compare(self.rows[first], self.rows[second])
        both_ways = np.clip([about(answers.relation), about(answers.reverse)], 1e-3, 1 - 1e-3)
        rivalry = (answers.relation + answers.reverse)[:, Relation.RIVALS] / 2
        wording = cosines(self.wording, first, second)
        apart = np.nan_to_num(np.abs(self.hours[first] - self.hours[second]), nan=1)
        return np.column_stack(
            [
                np.ones(len(first)),
                logit(both_ways).mean(axis=0),
                cosines(self.meaning, first, second),
                wording,
                wording * rivalry,  # shared words say nothing if one figure or name was changed
                (self.draft[first] == self.draft[second]) & (self.draft[first] >= 0),
                np.log1p(np.minimum(apart, 72)),  # a hoax may come back after years
            ]
        )

    def same_claim(self, first: Ints, second: Ints) -> Floats:
        return expit((self.evidence(first, second) * SAME_CLAIM).sum(axis=1))


def group_claims(sample: Sample, position: Ints) -> Ints:
    """The claim of each text, numbered from 0, or -1 for a text that is on none.

    `position` counts the posts before each text. The texts are grouped a stretch at a time, and
    later stretches only join and merge those groups, so new posts move few old ones.
    """
    checkable = expit(logit(sample.checkable) + np.log(_COPIED) * sample.much_copied)
    checkable = np.maximum(checkable, _DEBATED * sample.debated)
    members = np.flatnonzero(checkable >= _HOPELESS)
    claim = np.full(len(checkable), -1)
    if not len(members):
        return claim

    def same_claim(first: Ints, second: Ints) -> Floats:
        return so_far.same_claim(members[first], members[second])

    group: Ints = members[:0]
    lots = sample.readings.lots(sample.rows[members])
    for so_far in _stretches(sample, position):
        meaning = so_far.meaning[members[members < len(so_far.rows)]]
        group = np.append(group, np.arange(len(group), len(meaning)))
        group = agglomerate(group, meaning, lots[: len(group)], same_claim, _TOGETHER, rounds=2)
    group = agglomerate(group, meaning, typicality(group, meaning), same_claim, _REPEATED)
    for _ in range(2):  # Either half may hold two versions still.
        group = part_versions(sample.readings, sample.rows[members], group, meaning)
    weight = np.sqrt(sample.posts[members])
    mean = np.bincount(group, weight * checkable[members]) / np.bincount(group, weight)
    kept = (mean >= _CHECKABLE + _ALONE / np.sqrt(np.bincount(group, weight**2)))[group]
    claim[members[kept]] = factorize(group[kept].astype(np.int64))[0]
    return claim


def _stretches(sample: Sample, position: Ints) -> Iterator[Sample]:
    """The sample up to the end of each stretch, measured against the texts before that stretch."""
    stretch = np.floor(np.log(np.maximum(position / _FIRST_STRETCH, 1 / _GROWTH)) / np.log(_GROWTH))
    ends = np.cumsum(np.unique(stretch, return_counts=True)[1]).tolist()
    for start, end in zip([ends[0], *ends], ends, strict=False):
        yield sample.first(end, start)


def choose_statements(sample: Sample, claim: Ints) -> Ints:
    """For each claim, the text that plainly affirms what most of its texts are about."""
    members, claims = np.flatnonzero(claim >= 0), claim.max(initial=-1) + 1
    if not claims:
        return members
    group, rows, weight = claim[members], sample.rows[members], np.sqrt(sample.posts[members])
    merit = (
        typicality(group, sample.meaning[members], weight)
        + common_words(group, sample.wording[members], weight)
        + 0.5 * sample.checkable[members]
        + 0.8 * weight**2 / np.bincount(group, weight**2)[group]
        - sample.flaws[members]
        # Under a denial, the posts that spread the rumour would count against the claim.
        - 2 * sample.readings.encodings.denial[rows]
    )
    contenders = best_in_group(group, merit, claims, _CONTENDERS)[:, :, None]
    jury = best_in_group(group, sample.readings.lots(rows), claims, _JURY)[:, None, :]
    contender, juror = np.broadcast_arrays(contenders, jury)
    tried = (contender >= 0) & (juror >= 0) & (contender != juror)
    contender, juror = contender[tried], juror[tried]
    heard = about(sample.readings.compare(rows[juror], rows[contender]).relation)
    votes = np.bincount(contender, minlength=len(members))
    merit += np.bincount(contender, heard, len(members)) / np.maximum(votes, 1)
    return members[best_in_group(group, merit, claims)[:, 0]]
