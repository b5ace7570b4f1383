"""Corrections: posts that negate what a claim says, wherever in the event they stand.

"No shooting at the mall" may open a thread of its own, or answer a post about something else. It
is matched by the terms that its negation covers, through an index from terms to claims.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Floats, Hashes, Ints, for_kernel
from ...data.grouping import best_in_group, factorize, lookup
from ..text.terms import Terms
from .profiles import Profiles

_CLAIMS_PER_TERM = 12
_CLAIMS_PER_POST = 4
_COVERED = 0.15  # the least cosine between a claim and what a post negates
_RELATED = 0.15  # the least cosine between a claim and the one that the post is on
_SHARED = 3  # terms that tie a post to a claim; being on a related claim counts as one


@dataclass(frozen=True)
class CorrectionIndex:
    profiles: Profiles
    vocabulary: Hashes  # of each term
    claims: Ints  # for each term, those that lean most on it, padded with -1
    size: Ints  # how many posts assert each claim

    @staticmethod
    def of(profiles: Profiles, vocabulary: Hashes, size: Ints) -> "CorrectionIndex":
        """Where many claims share a term, those of greater `size` are preferred."""
        claim, place = np.nonzero(profiles.terms >= 0)
        term = profiles.terms[claim, place]
        code, first = factorize(term.astype(np.int64))
        merit = profiles.weights[claim, place] * np.log(2 + size[claim])
        best = best_in_group(code, merit, len(first), _CLAIMS_PER_TERM)
        terms = np.full(profiles.terms.shape, -1, np.int32)
        terms[claim, place] = code
        used = Profiles(terms, profiles.weights), vocabulary[term[first]]
        return CorrectionIndex(*used, lookup(claim.astype(np.int32), best), size)

    def match(
        self, content: Terms, vocabulary: Hashes, rarity: Floats, own: Ints
    ) -> tuple[Ints, Ints, Floats]:
        """From posts' terms and own claims (or -1): a post, a claim it corrects, and how fully.

        `vocabulary` and `rarity` describe each term of `content`.
        """
        number, first = factorize(np.concatenate([self.vocabulary, vocabulary]))
        number, terms = number[len(self.vocabulary) :], len(first)
        content = Terms(content.offsets, number[content.numbers] * 2 + (content.entries & 1))
        claims = np.full((len(own), _CLAIMS_PER_POST), -1, np.int32)
        strength = np.zeros(claims.shape)
        known = _Claims(
            for_kernel(self.claims, np.int32),
            for_kernel(self.profiles.terms, np.int32),
            for_kernel(self.profiles.weights, np.float64),
        )
        rarity = np.bincount(number, rarity, terms).astype(np.float64)
        posts = _Posts(content.offsets, content.entries, own.astype(np.int32), rarity)
        _match(posts, known, claims, strength)
        post, place = np.nonzero(claims >= 0)
        return post, claims[post, place], strength[post, place]


def negating(content: Terms) -> Ints:
    """How many terms each text negates."""
    return content.count(np.arange(content.entries.max(initial=0) + 1) % 2 == 1)


class _Posts(NamedTuple):
    offsets: Ints
    entries: Ints
    own: Ints  # the claim that each is on
    rarity: Floats  # by term


class _Claims(NamedTuple):
    by_term: Ints
    terms: Ints
    weights: Floats


@njit(cache=True, nogil=True)
def _match(posts: _Posts, known: _Claims, claims: Ints, strength: Floats) -> None:
    offsets, entries, own, rarity = posts
    index, terms, weights = known
    use = np.zeros(len(rarity), np.int8)  # by term: 1 if the post has it, 2 if it negates it
    context = np.zeros(len(rarity))  # by term: its weight in the post's own claim
    tried = np.zeros(len(terms), np.int32)  # by claim: 1 more than the last post compared with it
    for post in range(len(own)):
        length = negated = 0.0
        for at in range(offsets[post], offsets[post + 1]):
            use[entries[at] >> 1] = 1 + (entries[at] & 1)
            length += rarity[entries[at] >> 1] ** 2
            negated += rarity[entries[at] >> 1] * (entries[at] & 1)
        for place in range(terms.shape[1] * (own[post] >= 0)):
            if terms[own[post], place] >= 0:
                context[terms[own[post], place]] = weights[own[post], place]

        for at in range(offsets[post], offsets[post + 1]):
            listed = entries[at] >> 1
            if entries[at] & 1 == 0 or listed >= len(index):
                continue
            for rank in range(-1, index.shape[1]):
                claim = own[post] if rank < 0 else index[listed, rank]
                if claim < 0 or tried[claim] == post + 1:
                    continue
                tried[claim] = post + 1
                covered = aimed = related = 0.0
                shared = 0
                for place in range(terms.shape[1]):
                    term = terms[claim, place]
                    if term >= 0:
                        related += context[term] * weights[claim, place]
                        shared += use[term] > 0
                        covered += (use[term] == 2) * rarity[term] * weights[claim, place]
                        aimed += (use[term] == 2) * rarity[term]
                covered /= np.sqrt(length)
                if covered >= _COVERED and shared + (related >= _RELATED) >= _SHARED:
                    # "No survivors in the crash" negates more than the crash, so denies it less.
                    found, weakest = aimed / negated * min(1.0, covered / (2 * _COVERED)), 0
                    for place in range(claims.shape[1]):
                        if strength[post, place] < strength[post, weakest]:
                            weakest = place
                    if found > strength[post, weakest]:
                        claims[post, weakest], strength[post, weakest] = claim, found

        for at in range(offsets[post], offsets[post + 1]):
            use[entries[at] >> 1] = 0
        for place in range(terms.shape[1] * (own[post] >= 0)):
            context[terms[own[post], place]] = 0.0
