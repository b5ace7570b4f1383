"""The close look at a claim and a check: are they the same, opposite, or only related?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Bools
from ..reader.questions import Answers, Relation
from ..reader.readings import Readings
from ..reader.vocabulary import plain
from .particulars import compare_words, differ_in_particulars

SAME, OPPOSITE, RELATED = "same", "opposite", "related"
Outcome = tuple[str, str]  # a relation, and why
# A denial's share of what the reader hears, asserted or denied. Between these it is not sure, and
# a mistake would turn a verdict round.
_NOT_DENIED, _DENIED = 0.25, 0.75
_FAINTLY_DENIED = 0.45  # in place of the first, where it hears little of either
_SURE = 0.55
_RIVAL = 0.35  # Another version seldom outscores the claim itself, since it looks so like it.
_TRANSLATED = 0.98  # a likeness at which two texts say the same in other words
# Checkers put quotation marks round a claim's own words, and the reader would hear scorn in them.
_QUOTES = re.compile(r"""["“”„«»]|(?<!\w)['‘’]|['‘’](?!\w)""")


@dataclass(frozen=True)
class CheckReading:
    """Of pairs of a claim and the claim that a check is about."""

    answers: Answers
    equal: Bools
    differ: Bools  # in a number, name or place
    reworded: Bools  # each says something that the other does not, as rival versions must
    negated: Bools  # in one's words, which the reader may miss among so many that agree

    @staticmethod
    def of(readings: Readings, claims: Sequence[str], checks: Sequence[str]) -> "CheckReading":
        unquoted = [_QUOTES.sub("", text) for text in plain([*claims, *checks])]
        ours, theirs = readings.read(unquoted).reshape(2, -1)
        differ = differ_in_particulars(claims, checks)
        reworded, negated = compare_words(claims, checks)
        reworded &= readings.encodings.likeness(ours, theirs) < _TRANSLATED
        return CheckReading(
            readings.compare(ours, theirs), ours == theirs, differ, reworded, negated
        )

    @property
    def takes_a_side(self) -> Bools:
        """Whether the reader alone is sure that either text asserts or denies the other."""
        both_ways = np.array([self.answers.relation, self.answers.reverse])
        sided = both_ways[..., [Relation.ASSERTS, Relation.DENIES]].sum(axis=2)
        return (sided + both_ways[..., Relation.RIVALS] * ~self.reworded).max(axis=0) >= _SURE

    def findings(self, close: Bools) -> list[Outcome]:
        """`close` marks the pairs that are alike enough to be about one claim."""
        heard, reverse = self.answers.relation.T, self.answers.reverse.T
        denied = heard[Relation.DENIES] + reverse[Relation.DENIES]
        denial = denied / (denied + heard[Relation.ASSERTS] + reverse[Relation.ASSERTS] + 1e-9)
        rival = (heard[Relation.RIVALS] + reverse[Relation.RIVALS]) / 2
        denies = (denial >= _DENIED) & (denied >= _SURE)
        may_deny = denial > np.where(denied >= _SURE / 2, _NOT_DENIED, _FAINTLY_DENIED)
        rules = {
            (SAME, "the same words"): self.equal,
            (RELATED, "not close enough"): ~close,
            (RELATED, "another number, name or place"): self.differ,
            (RELATED, "another version of the claim"): (rival >= _RIVAL) & self.reworded,
            (RELATED, "asks about the claim"): heard[Relation.ASKS] >= _SURE,
            (OPPOSITE, "denies the claim that was checked"): denies,
            (RELATED, "unclear whether it asserts or denies the claim"): may_deny | self.negated,
            (SAME, "states the claim that was checked"): close,
        }
        findings = list(rules)
        return [findings[rule] for rule in np.argmax(list(rules.values()), axis=0)]
