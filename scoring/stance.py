"""A post's stance toward a claim, from what each says alone and from the terms that they share."""

from dataclasses import dataclass, fields

import numpy as np
from numba import njit

from ..data.arrays import Array, Floats, Ints
from .terms import Terms

STANCES = ("support", "deny", "query", "comment")
SUPPORT, DENY, QUERY, COMMENT = range(4)
PAIR_FEATURES = 32
_RARE = 1 / 500  # a term in fewer of an event's texts than this tells no more


@dataclass(frozen=True)
class TextScores:
    """What each text says when read alone: float32, one row a text."""

    logits: Floats  # of the four stances, were the text a reply
    uncertainty: Floats  # that it is hedged
    worth: Floats  # that it states a checkable claim
    correction: Floats  # that it denies or corrects some report
    foreign: Floats  # that it is not in English

    def __len__(self) -> int:
        return len(self.worth)

    def take(self, rows: Array) -> "TextScores":
        return TextScores(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def concatenate(parts: "list[TextScores]") -> "TextScores":
        names = [field.name for field in fields(TextScores)]
        return TextScores(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


def term_rarity(terms: Terms) -> Floats:
    """For each term, how much sharing it says: 0 if every text has it, up to 1."""
    share = np.bincount(terms.entries >> 1) / max(len(terms), 1 / _RARE / 10)
    return (np.log(np.maximum(share, _RARE)) / np.log(_RARE)).astype(np.float32)


def judge_pairs(
    weights: Floats,
    scores: TextScores,
    terms: Terms,
    rarity: Floats,
    pairs: tuple[Ints, Ints, Ints],
    features: Floats | None = None,
) -> Floats:
    """Stance probabilities for (post, claim, parent) text indices.

    `weights` has one matrix for posts that stand alone and one for replies. Training passes
    `features`, which then receives each pair's row.
    """
    post, claim, parent = (np.require(rows, np.int32, "CW") for rows in pairs)
    columns = scores.logits, scores.worth, scores.correction, scores.foreign, rarity, weights
    probabilities = np.empty((len(post), len(STANCES)), np.float32)
    _judge(
        post,
        claim,
        parent,
        np.require(terms.offsets, np.int64, "CW"),
        np.require(terms.entries, np.int32, "CW"),
        *(np.require(column, np.float32, "CW") for column in columns),
        np.zeros((1, PAIR_FEATURES), np.float32) if features is None else features,
        probabilities,
    )
    return probabilities


def attitude(probabilities: Floats) -> Floats:
    """From -1 (denies) to 1 (asserts); exactly 0 where a question or a comment is likeliest."""
    takes_side = probabilities.argmax(axis=1) <= DENY
    return np.where(takes_side, probabilities[:, SUPPORT] - probabilities[:, DENY], np.float32(0))


@njit(cache=True, nogil=True)
def _judge(
    posts: Ints,
    claims: Ints,
    parents: Ints,
    offsets: Ints,
    entries: Ints,
    logits: Floats,
    worth: Floats,
    correction: Floats,
    foreign: Floats,
    rarity: Floats,
    weights: Floats,
    features: Floats,
    probabilities: Floats,
) -> None:
    odds = np.zeros(4)
    for pair in range(len(posts)):
        post, claim, parent = posts[pair], claims[pair], parents[pair]
        said = said_not = stated = stated_not = 1e-3
        shared = post_only_not = claim_only_not = both_not = 0.0
        for at in range(offsets[claim], offsets[claim + 1]):
            stated += rarity[entries[at] >> 1]
            stated_not += rarity[entries[at] >> 1] * (entries[at] & 1)
        other = offsets[claim]
        for at in range(offsets[post], offsets[post + 1]):
            term, denied = entries[at] >> 1, entries[at] & 1
            weight = rarity[term]
            said += weight
            said_not += weight * denied
            while other < offsets[claim + 1] and entries[other] >> 1 < term:
                other += 1
            if other < offsets[claim + 1] and entries[other] >> 1 == term:
                denied_too = entries[other] & 1
                shared += weight
                both_not += weight * (denied & denied_too)
                post_only_not += weight * (denied > denied_too)
                claim_only_not += weight * (denied < denied_too)

        of_post, of_claim = shared / said, shared / stated
        overlap = np.sqrt(of_post * of_claim)
        negates, is_negative = min(said_not, 0.3) / 0.3, min(stated_not, 0.3) / 0.3
        agreed = min(both_not, 0.3) / 0.3
        against = (1 - agreed) * post_only_not / said_not
        reverses = (1 - agreed) * (1 - negates) * claim_only_not / stated_not
        corrects, corrected = correction[post], correction[claim]
        row = features[pair % len(features)]
        for stance in range(4):
            row[stance] = logits[post, stance]
        for column, value in enumerate(
            (
                1.0,
                overlap,
                np.sqrt(overlap),
                of_post,
                of_claim,
                min(shared, 3.0) / 3,
                negates,
                agreed,
                against,
                np.sqrt(against),
                against * of_post,
                against * corrects,
                (1 - agreed) * min(post_only_not, 1.0),
                reverses,
                reverses * overlap,
                reverses * corrected,
                is_negative * (1 - agreed) * overlap,
                1.0 * worth[post],
                worth[post] * overlap,
                1.0 * worth[claim],
                1.0 * corrects,
                corrects * of_post * (1 - corrected) * (1 - agreed),
                1.0 * corrected,
                1.0 * corrects * corrected,
                is_negative * negates,
                1.0 * (worth[parent] if parent >= 0 else 0),
                1.0 * (correction[parent] if parent >= 0 else 0),
                min(said, 6.0) / 6,
            ),
        ):
            row[4 + column] = value

        model, total = int(parent >= 0), 0.0
        for stance in range(4):
            logit = 0.0
            for column in range(PAIR_FEATURES):
                logit += row[column] * weights[model, stance, column]
            odds[stance] = np.exp(min(logit, 50.0))
            total += odds[stance]
        understood = foreign[post] <= 0.5
        for stance in range(4):
            probabilities[pair, stance] = odds[stance] / total if understood else stance == COMMENT
