"""The close look at a claim and a check: are they the same, opposite, or only related?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Bools, Floats
from ..reader.questions import Answers, Relation
from ..reader.readings import Readings
from ..reader.vocabulary import plain
from .particulars import ComparedWords, compare_words, differ_in_particulars, one_says_not

SAME, OPPOSITE, RELATED = "same", "opposite", "related"
Outcome = tuple[str, str]  # a relation, and why
# A denial's share of what the reader hears, asserted or denied. Between these it is not sure, and
# a mistake would turn a verdict round.
_NOT_DENIED, _DENIED = 0.25, 0.75
_FAINTLY_DENIED = 0.45  # in place of the first, where it hears little of either
_TONE = 0.6  # and where no word denies anything: the reader takes a wry tone for a denial
_SURE = 0.55
_RIVAL = 0.35  # Another version seldom outscores the claim itself, since it looks so like it.
_RIVAL_IF_RETOLD = 0.75  # The reader takes further details for other ones.
_TRANSLATED = 0.98  # a likeness at which two texts say the same in other words
# Checkers put quotation marks round a claim's own words, and the reader would hear scorn in them.
_QUOTES = re.compile(r"""["“”„«»]|(?<!\w)['‘’]|['‘’](?!\w)""")


@dataclass(frozen=True)
class CheckReading:
    """Of pairs of a claim and the claim that a check is about."""

    answers: Answers
    equal: Bools
    differ: Bools  # in a number, name or place
    words: ComparedWords
    sounds_denying: Bools  # the claim does, read alone, in whatever language
    one_says_not: Bools

    @staticmethod
    def of(readings: Readings, claims: Sequence[str], checks: Sequence[str]) -> "CheckReading":
        unquoted = [_QUOTES.sub("", text) for text in plain([*claims, *checks])]
        ours, theirs = readings.read(unquoted).reshape(2, -1)
        differ = differ_in_particulars(claims, checks)
        words, encodings = compare_words(claims, checks), readings.encodings
        translated = encodings.likeness(ours, theirs) >= _TRANSLATED
        words = words._replace(reworded=words.reworded & ~translated)
        answers, sounds_denying = readings.compare(ours, theirs), encodings.denial[ours] > 0.5
        return CheckReading(
            answers, ours == theirs, differ, words, sounds_denying, one_says_not(claims, checks)
        )

    def _heard(self, relation: Relation) -> Floats:
        """A row for each direction."""
        return np.array([self.answers.relation[:, relation], self.answers.reverse[:, relation]])

    @property
    def rivals(self) -> Bools:
        least = np.where(self.words.retold, _RIVAL_IF_RETOLD, _RIVAL)
        return self.words.reworded & (self._heard(Relation.RIVALS).mean(axis=0) >= least)

    @property
    def takes_a_side(self) -> Bools:
        """Whether the reader alone is sure that either text asserts or denies the other."""
        sided = self._heard(Relation.ASSERTS) + self._heard(Relation.DENIES)
        return (sided + self._heard(Relation.RIVALS) * ~self.rivals).max(axis=0) >= _SURE

    def findings(self, close: Bools, english: Bools) -> list[Outcome]:
        """`close` marks the pairs that are alike enough to be about one claim."""
        words, each_way = self.words, self._heard(Relation.DENIES)
        denied = each_way.sum(axis=0)
        denial = denied / (denied + self._heard(Relation.ASSERTS).sum(axis=0) + 1e-9)
        # With no negation, "open" still denies "closed". But then the reader hears it both ways.
        negated = words.negated | (self.one_says_not & ~english)
        clear = np.where(
            words.has_negation | negated, denied >= _SURE, each_way.min(axis=0) >= _DENIED
        )
        denies = clear & (denial >= _DENIED)
        doubtful = np.where(denied >= _SURE / 2, _NOT_DENIED, _FAINTLY_DENIED)
        affirmative = english & ~words.has_negation & ~self.sounds_denying
        may_deny = denial > np.where(affirmative, _TONE, doubtful)
        rules = {
            (SAME, "the same words"): self.equal,
            (RELATED, "not close enough"): ~close,
            (RELATED, "another number, name or place"): self.differ,
            (RELATED, "another version of the claim"): self.rivals,
            (OPPOSITE, "denies the claim that was checked"): denies,
            (RELATED, "unclear whether it asserts or denies the claim"): may_deny | negated,
            (SAME, "states the claim that was checked"): close,
        }
        findings = list(rules)
        return [findings[rule] for rule in np.argmax(list(rules.values()), axis=0)]
