"""Which claims are in a language whose denials can be heard. No other gets a verdict."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Ints
from ...scoring.classifiers.language import FOREIGN
from ...scoring.evidence.languages import ENGLISH, UNKNOWN, IdentifiedLanguage, languages
from ...scoring.reader.languages import HEARD
from ..columns import Columns
from ..scored import Scored
from .rules import VerdictRules

_OTHER = IdentifiedLanguage("", "another language")
_ENGLISH = IdentifiedLanguage(ENGLISH, "English")
_NOTED_SHARE = 0.01  # of the claims' posts; less may be English that was misread
_NAMED = 3  # languages in the note
_REASON = "in a language whose denials could not be read"


class Unheard(NamedTuple):
    claims: Bools
    rules: VerdictRules
    notes: list[str]


def identify_languages(samples: pa.Table) -> dict[int, IdentifiedLanguage]:
    """One post shows too little of its language, so a few of each claim's posts vote."""
    votes = Counter(zip(samples["claim"].to_pylist(), languages(samples["text"]), strict=True))
    # Posts in any language borrow English words, so a vote for another counts twice.
    votes.update({vote: count for vote, count in votes.items() if vote[1].code != ENGLISH})
    least_first = reversed(votes.most_common())
    return {claim: language for (claim, language), _ in least_first if language.code != UNKNOWN}


def find_unheard(scored: Scored, identified: dict[int, IdentifiedLanguage]) -> Unheard:
    """The text models' own guess counts where the identifier finds English, or nothing."""
    foreign = Columns(scored.stated).foreign > FOREIGN
    language = [_OTHER if is_foreign else _ENGLISH for is_foreign in foreign.tolist()]
    for claim, found in identified.items():
        if found.code != ENGLISH:
            language[claim] = found
    unheard = np.array([each.code != ENGLISH for each in language], np.bool_)
    readable = np.array([each.code in HEARD for each in language], np.bool_)
    unheard &= ~(readable & scored.claims.read_closely)
    # Attitudes that people gave can speak for a claim that the models cannot read.
    unheard &= "attitude" not in scored.given
    notes = _notes(unheard, [each.name for each in language], scored.claims.posts)
    return Unheard(unheard, {("unverified", _REASON): unheard}, notes)


def _notes(unheard: Bools, names: list[str], posts: Ints) -> list[str]:
    if posts[unheard].sum() <= _NOTED_SHARE * posts.sum():
        return []
    counts = Counter(names[claim] for claim in np.flatnonzero(unheard))
    listed = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(_NAMED))
    return [f"Claims in {listed} are left unverified, since their denials could not be read."]
