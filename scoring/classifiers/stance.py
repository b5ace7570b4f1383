"""A post's stance toward a claim, from what each says alone and from the terms that they share."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Array, Floats, Ints, for_kernel
from ..text.terms import Terms
from .language import FOREIGN

STANCES = ("support", "deny", "query", "comment")
SUPPORT, DENY, QUERY, COMMENT = range(4)
PAIR_FEATURES = 34
CONSTANT = len(STANCES)  # the pair feature that is always 1, after the post's logits
_RARE = 1 / 500  # a term in fewer of an event's texts than this tells no more
_COMMON = 0.3  # the rarity of a term in a sixth of the texts
_FEW_TEXTS = 100  # among fewer, a term's share says little about it
Pairs = tuple[Ints, Ints, Ints]  # rows of texts: the post, its claim, and its parent or -1


@dataclass(frozen=True)
class TextScores:
    """What each text says when read alone: float32, one row a text."""

    logits: Floats  # of the four stances, were the text a reply
    uncertainty: Floats  # that it is hedged
    worth: Floats  # that it states a checkable claim
    correction: Floats  # that it denies or corrects some report
    foreign: Floats  # that it is not in English

    def take(self, rows: Array) -> "TextScores":
        return TextScores(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def concatenate(parts: "list[TextScores]") -> "TextScores":
        names = [field.name for field in fields(TextScores)]
        return TextScores(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


class _Texts(NamedTuple):
    """What the kernel reads: the texts' `Terms` and `TextScores`, and each term's rarity."""

    offsets: Ints
    entries: Ints
    rarity: Floats
    logits: Floats
    worth: Floats
    correction: Floats
    foreign: Floats


class _Overlap(NamedTuple):
    """Sums of rarity over the terms of a post and of its claim."""

    said: float  # the post's terms
    said_not: float  # those that it negates
    stated: float  # the claim's terms
    stated_not: float
    shared: float
    both_not: float  # shared terms that both negate
    post_only_not: float
    claim_only_not: float
    terms: int  # how many terms are shared
    opposed: int  # and how many of those only one of the two negates


def term_rarity(terms: Terms) -> Floats:
    """For each term, how much sharing it says: 0 if every text has it, up to 1."""
    share = terms.uses() / max(len(terms), _FEW_TEXTS)
    return (np.log(np.maximum(share, _RARE)) / np.log(_RARE)).astype(np.float32)


def stance_probabilities(
    weights: Floats, scores: TextScores, terms: Terms, rarity: Floats, pairs: Pairs
) -> Floats:
    """Stance probabilities toward the claim. To agree with a post that denies it is to deny it."""
    post, claim, parent = pairs
    replies = np.flatnonzero((parent >= 0) & (parent != claim))
    parents = parent[replies], claim[replies], np.full(len(replies), -1)
    turned = replies[judge_pairs(weights, scores, terms, rarity, parents)[:, DENY] > 0.5]
    target = claim.copy()
    target[turned] = parent[turned]
    probabilities = judge_pairs(weights, scores, terms, rarity, (post, target, parent))
    probabilities[turned] = probabilities[turned][:, [DENY, SUPPORT, QUERY, COMMENT]]
    return probabilities


def judge_pairs(
    weights: Floats,
    scores: TextScores,
    terms: Terms,
    rarity: Floats,
    pairs: Pairs,
    features: Floats | None = None,
) -> Floats:
    """Stance probabilities, straight from the pair models.

    `weights` has one matrix for posts that stand alone and one for replies. Training passes
    `features`, which then receives each pair's row.
    """
    columns = rarity, scores.logits, scores.worth, scores.correction, scores.foreign
    texts = _Texts(
        for_kernel(terms.offsets, np.int64),
        for_kernel(terms.entries, np.int32),
        *(for_kernel(column, np.float32) for column in columns),
    )
    rows = tuple(for_kernel(side, np.int32) for side in pairs)
    features = np.zeros((1, PAIR_FEATURES), np.float32) if features is None else features
    probabilities = np.empty((len(pairs[0]), len(STANCES)), np.float32)
    _judge(texts, rows, for_kernel(weights, np.float32), features, probabilities)
    return probabilities


def attitude(probabilities: Floats) -> Floats:
    """From -1 (denies) to 1 (asserts); exactly 0 where a question or a comment is likeliest."""
    takes_side = probabilities.argmax(axis=1) <= DENY
    return np.where(takes_side, probabilities[:, SUPPORT] - probabilities[:, DENY], np.float32(0))


@njit(cache=True, nogil=True)
def _judge(
    texts: _Texts, pairs: tuple[Ints, ...], weights: Floats, features: Floats, probabilities: Floats
) -> None:
    posts, claims, parents = pairs
    offsets, entries, rarity, logits, worth, correction, foreign = texts
    odds = np.zeros(4)
    for pair in range(len(posts)):
        post, claim, parent = posts[pair], claims[pair], parents[pair]
        row = features[pair % len(features)]
        for stance in range(4):
            row[stance] = logits[post, stance]
        overlap = _overlap(offsets, entries, rarity, post, claim)
        for column, value in enumerate(_features(overlap, worth, correction, post, claim, parent)):
            row[CONSTANT + column] = value

        model, total = int(parent >= 0), 0.0
        for stance in range(4):
            logit = 0.0
            for column in range(PAIR_FEATURES):
                logit += row[column] * weights[model, stance, column]
            odds[stance] = np.exp(min(logit, 50.0))
            total += odds[stance]
        understood = foreign[post] <= FOREIGN
        for stance in range(4):
            probabilities[pair, stance] = odds[stance] / total if understood else stance == COMMENT


@njit(cache=True, nogil=True, inline="always")
def _overlap(offsets: Ints, entries: Ints, rarity: Floats, post: int, claim: int) -> _Overlap:
    said = said_not = stated = stated_not = 1e-3  # so that they can be divided by
    shared = both_not = post_only_not = claim_only_not = 0.0
    terms = opposed = 0
    for at in range(offsets[claim], offsets[claim + 1]):
        term, denied = entries[at] >> 1, entries[at] & 1
        stated += rarity[term]
        stated_not += rarity[term] * denied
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
            terms += 1
            opposed += denied != denied_too
            both_not += weight * (denied & denied_too)
            post_only_not += weight * (denied > denied_too)
            claim_only_not += weight * (denied < denied_too)
    return _Overlap(
        said,
        said_not,
        stated,
        stated_not,
        shared,
        both_not,
        post_only_not,
        claim_only_not,
        terms,
        opposed,
    )


@njit(cache=True, nogil=True, inline="always")
def _features(
    sums: _Overlap, worth: Floats, correction: Floats, post: int, claim: int, parent: int
) -> tuple[float, ...]:
    """The features from `CONSTANT` on. Stored models depend on their order."""
    of_post, of_claim = sums.shared / sums.said, sums.shared / sums.stated
    overlap = np.sqrt(of_post * of_claim)
    negates, is_negative = min(sums.said_not / _COMMON, 1.0), min(sums.stated_not / _COMMON, 1.0)
    # Two texts that negate the same term agree, whatever else they negate.
    agreed = min(sums.both_not / _COMMON, 1.0)
    # The share of what one text negates that the other states.
    against = (1 - agreed) * sums.post_only_not / sums.said_not
    reverses = (1 - agreed) * (1 - negates) * sums.claim_only_not / sums.stated_not
    corrects, corrected, opposed = correction[post], correction[claim], min(sums.opposed, 2) / 2
    return (
        1.0,
        # How much the two share.
        overlap,
        of_post,
        of_claim,
        # The post negates what the claim states.
        negates,
        agreed,
        against,
        against * of_post,
        against * corrects,
        (1 - agreed) * min(sums.post_only_not, 1.0),
        # The post states what the claim negates.
        reverses,
        reverses * overlap,
        reverses * corrected,
        is_negative * (1 - agreed) * overlap,
        # What the post, the claim and the parent are when read alone.
        1.0 * worth[post],
        worth[post] * overlap,
        1.0 * worth[claim],
        1.0 * corrects,
        corrects * of_post * (1 - corrected) * (1 - agreed),
        1.0 * corrected,
        1.0 * corrects * corrected,
        1.0 * (worth[parent] if parent >= 0 else 0),
        1.0 * (correction[parent] if parent >= 0 else 0),
        # How many terms all this rests on.
        min(sums.said, 6.0) / 6,
        min(sums.terms, 2) / 2,
        min(sums.terms, 6) / 6,
        (1 - agreed) * min(sums.opposed, 1),
        (1 - agreed) * opposed,
        against * against * opposed,
        reverses * reverses * opposed,
    )
