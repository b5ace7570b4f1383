"""What a claim says, as the few terms that its asserting posts keep using."""

from dataclasses import dataclass

import numpy as np

from ...data.arrays import Floats, Ints
from ...data.grouping import best_in_group, factorize, lookup
from ..text.terms import Terms

_POSTS, _TERMS = 32, 12  # read for a claim, and kept
_LEAST_SHARE = 0.15
_BACKGROUND = 500  # texts added to an event, so that in a small one a word can still be rare


@dataclass(frozen=True)
class Profiles:
    """A row for each claim, of unit length and padded with term -1 of weight 0.

    A term that the claim itself negates is left out: to negate it too is to agree.
    """

    terms: Ints
    weights: Floats
    rarity: Floats  # of every term in the event

    @staticmethod
    def of(content: Terms, text: Ints, claim: Ints, claims: int) -> "Profiles":
        """Row `text[i]` of `content` asserts `claim[i]`. Earlier rows are preferred."""
        frequency = content.uses()
        rarity = np.log((len(content) + _BACKGROUND) / (frequency + 1))
        rows = best_in_group(claim, np.zeros(len(claim)), claims, _POSTS).ravel()
        rows = rows[rows >= 0]
        sets, posts = content.take(text[rows]), np.bincount(claim[rows], minlength=claims)
        owner, term = np.repeat(claim[rows], sets.sizes), sets.entries >> 1
        pair, first = factorize(owner.astype(np.int64) << 32 | term)
        owner, term = owner[first], term[first]
        share = np.bincount(pair, 1 - 2 * (sets.entries & 1), len(first)) / posts[owner]
        weight = share * rarity[term]
        best = best_in_group(np.where(share >= _LEAST_SHARE, owner, -1), weight, claims, _TERMS)
        weights = lookup(weight, best, 0)
        weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
        return Profiles(lookup(term, best), weights, rarity)

    def similarity(self, one: Ints, other: Ints) -> Floats:
        """The cosine between each pair of claims."""
        terms, weights = self.terms[other], self.weights[other]
        total = np.zeros(len(one))
        for term, weight in zip(self.terms[one].T, self.weights[one].T, strict=True):
            total += weight * np.einsum("ij,ij->i", weights, terms == term[:, None])
        return total
