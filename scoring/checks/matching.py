"""Each claim's best checks: shortlisted, ranked, and the promising ones read closely."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ...data.arrays import Floats, Ints
from ...data.grouping import best_in_group, lookup
from ..reader.questions import Relation
from ..reader.readings import Readings
from .confirming import RELATED, CheckReading
from .index import IndexedTexts
from .shortlist import CheckPairs, MatchSignals, Search
from .weights import Weights

SHOWN = 5  # checks for each claim
PROMISING = 0.1  # the least score of a pair that is read closely
_CONSIDERED = 10  # more than are shown, since old checks or one-sided ones may be the nearest
# Texts in two languages share few words, so a likeness in meaning this high is enough by itself.
_TRANSLATION, _STEEPNESS = 0.72, 20
# Where many checks are near a claim, as for a famous name, nearness shows less. This is measured by
# the scores after the fifth, so that several checks of one claim do not spoil each other.
_CROWDING = 0.003, 0.15  # its least and its most
# Few checks, or those in another language, cannot show that a claim stands apart.
_LARGE, _USUAL_CROWDING = 2_000, 0.03
_MATCHED = 0.02, 0.6  # the least share of claims with a match that is assumed, and the fit's own
_MOST_MATCHED, _FEW_TEXTS = 0.8, 50  # A higher share is believed only of many.
_FOREIGN_DOUBT = 2.7  # the least for other languages, on which the regression was not fitted
# Where few claims have a check, the usual mistake shares only the check's subject. So the doubt
# grows with the words that the two do not share, and if the reader does not hear one in the other.
_USUAL_UNSHARED, _UNHEARD = 0.75, 0.5
_CERTAIN = 0.99  # No check is behind another with this score, so that two can disagree.


@dataclass(frozen=True)
class Match:
    claim: int
    check: int
    score: float
    relation: str = RELATED
    why: str = "not close enough"
    crowding: float = _USUAL_CROWDING
    behind: float = 0  # the log odds by which the claim's best check leads this one
    unshared: float = _USUAL_UNSHARED  # of the claim's words, plus that share of the check's
    english: bool = True  # whether both texts are
    noted_text: str | None = None  # of the post, if the check is a note on one


def rank(shortlists: list[CheckPairs], checks: int, weights: Weights) -> list[Match]:
    """The best for each claim, by falling score."""
    if not shortlists:
        return []
    scores, unshared = [], []
    for pairs in shortlists:
        translated = expit(_STEEPNESS * (pairs.signals["meaning"] - _TRANSLATION)) * ~pairs.english
        scores.append(np.maximum(weights.ranking(pairs.signals), translated))
        shared = pairs.signals["share of the claim"] + pairs.signals["share of the check"]
        unshared.append(np.where(pairs.english, 2 - shared, _USUAL_UNSHARED))
    claim, check, english = (
        np.concatenate([getattr(pairs, name) for pairs in shortlists])
        for name in ("claim", "check", "english")
    )
    score, apart = np.concatenate(scores), np.concatenate(unshared)
    best = best_in_group(claim, score, claim.max() + 1, _CONSIDERED)
    lesser = logit(lookup(score, best[:, SHOWN:], 0).clip(1e-5, 0.999))
    crowding = expit(lesser.mean(axis=1)).clip(*_CROWDING)
    crowding = np.maximum(crowding[claim], _USUAL_CROWDING * (~english | (checks < _LARGE)))
    odds = logit(score.clip(1e-5, _CERTAIN))
    behind = odds[best[claim, 0]] - odds
    best = best[best >= 0]
    best = best[np.argsort(-score[best], kind="stable")]
    return [
        Match(
            int(claim[at]),
            int(check[at]),
            float(score[at]),
            crowding=float(crowding[at]),
            behind=float(behind[at]),
            unshared=float(apart[at]),
            english=bool(english[at]),
        )
        for at in best
    ]


def signals_of(matches: list[Match], reading: CheckReading) -> MatchSignals:
    """What confirms a match, as log odds."""
    chances: dict[str, ArrayLike] = {
        "score": [match.score for match in matches],
        "crowding": [match.crowding for match in matches],
        "speaks of the claim": 1 - reading.answers.reverse[:, Relation.NONE],
    }
    signals = {name: logit(np.clip(chance, 0.001, 0.999)) for name, chance in chances.items()}
    return signals | {"behind the best": np.array([match.behind for match in matches])}


def read_closely(
    matches: list[Match], claims: IndexedTexts, checks: IndexedTexts, readings: Readings
) -> CheckReading:
    ours = claims.claims.take([match.claim for match in matches]).to_pylist()
    theirs = checks.claims.take([match.check for match in matches]).to_pylist()
    return CheckReading.of(readings, ours, theirs)


def confirm(
    matches: list[Match], reading: CheckReading, claims: int, checks: int, weights: Weights
) -> list[Match]:
    """`claims` is how many were looked up, among so many `checks`."""
    margin = logit(weights.confirming(signals_of(matches, reading))) - logit(weights.threshold)
    english = np.array([match.english for match in matches])
    claim, check = np.array([(match.claim, match.check) for match in matches]).T
    heard, doubt = reading.takes_a_side, np.full(len(matches), _doubt(claim, margin, claims))
    # A desk's own list is about this event, however few of the event's claims it covers.
    doubt[heard] = np.minimum(doubt[heard], max(0, _doubt(check[heard], margin[heard], checks)))
    doubt[~english] = np.maximum(doubt[~english], _FOREIGN_DOUBT)
    unshared = np.array([match.unshared for match in matches])
    close = margin >= doubt * np.where(doubt > 0, unshared + _UNHEARD * ~heard, 1)
    findings = reading.findings(close, english)
    return [
        replace(match, relation=relation, why=why)
        for match, (relation, why) in zip(matches, findings, strict=True)
    ]


def _doubt(text: Ints, margin: Floats, texts: int) -> float:
    """The further log odds that a match needs, by Bayes' rule, where few `texts` have a match.

    It is below 0 where most have one. How many do is found by turns.
    """
    least, fitted = _MATCHED
    most = np.average([_MOST_MATCHED, fitted], weights=[texts, _FEW_TEXTS])
    doubt = logit(fitted) - logit(most)
    while True:
        share = np.clip(len(np.unique(text[margin >= doubt])) / texts, least, most)
        if (raised := logit(fitted) - logit(share)) <= doubt:
            return doubt
        doubt = raised


def match_claims(search: Search, readings: Readings, budget: int, weights: Weights) -> list[Match]:
    """Look up `budget` claims, and read at most so many pairs."""
    matches = rank(search.shortlists(budget), len(search.checks), weights)
    promising = [match for match in matches if match.score >= PROMISING]
    read = promising[:budget]
    if read:
        reading = read_closely(read, search.claims, search.checks, readings)
        read = confirm(read, reading, min(budget, len(search.claims)), len(search.checks), weights)
    unread = [replace(match, why="not read closely") for match in promising[budget:]]
    return read + unread + matches[len(promising) :]
