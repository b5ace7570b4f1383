"""The claims stage: which claim each post is on, and which post states each claim."""

from dataclasses import dataclass

import numpy as np

from ..data.arrays import Bools, Floats, Ints
from ..data.grouping import best_in_group, factorize, lookup
from ..deploy.runner import Runner
from ..scoring.chains import chain_ends
from ..scoring.terms import Terms
from .clustering import cluster_texts
from .copies import Copies
from .corpus import Corpus

SIMILARITY = {"default": 0.12, "paper": 0.25}
_CHECKABLE = 0.3  # the least `worth` of a post that states a claim
_CHECKABLE_REPLY = 0.7


@dataclass(frozen=True)
class Topics:
    """The clusters, before replies and reposts have followed their posts."""

    of_post: Ints
    similarity: Floats  # of each post to its cluster's centroid


def term_weights(sets: Terms, terms: int) -> Floats:
    """Inverse document frequency. A term used once can match nothing, so it counts for less."""
    frequency = np.bincount(sets.entries >> 1, minlength=terms)
    weights = np.log((len(sets) + 10) / (frequency + 0.5))
    return np.where(frequency == 1, 0.3 * weights, weights).astype(np.float32)


def find_topics(
    corpus: Corpus, content: Terms, copies: Copies, runner: Runner, threshold: float, paper: bool
) -> Topics:
    if "claim" in corpus.given:
        given = corpus.given["claim"]
        return Topics(np.where(given != 0, factorize(given)[0], -1), np.zeros(len(given)))
    states = (copies.repeats == np.arange(len(corpus.id))) & (content.sizes > 0)[corpus.text]
    if not paper:
        states &= _states_claim(corpus, content)
    clustered = np.zeros(len(content), np.bool_)
    clustered[corpus.text[states]] = True
    sets = content.take(np.flatnonzero(clustered))
    terms = int(sets.entries.max(initial=0)) // 2 + 1
    weights = np.ones(terms, np.float32) if paper else term_weights(sets, terms)
    labels, similarity = cluster_texts(sets, weights, threshold, runner)
    row = np.where(states, np.cumsum(clustered)[corpus.text] - 1, -1)
    return Topics(lookup(labels, row), lookup(similarity, row, 0))


def attach(corpus: Corpus, topic: Ints, copies: Copies) -> Ints:
    """Each post's topic: a repost's is its original's, and a reply with none takes its thread's."""
    follows = np.where(copies.repeats != np.arange(len(topic)), copies.repeats, corpus.parent)
    return topic[chain_ends(np.where(topic < 0, follows, -1))]


def statements(corpus: Corpus, claim: Ints, topics: Topics, claims: int) -> Ints:
    """For each claim, its most typical post that plainly asserts it; -1 if it has no post."""
    texts = corpus.texts
    plain = 0.3 * texts["worth"] - texts["correction"] - 0.1 * texts["uncertainty"]
    fitness = topics.similarity + plain[corpus.text] - 0.2 * (corpus.is_repost | corpus.is_reply)
    fitness -= 10 * (topics.of_post < 0)
    return best_in_group(claim, fitness, claims)[:, 0]


def _states_claim(corpus: Corpus, content: Terms) -> Bools:
    worth = np.maximum(corpus.texts["worth"], corpus.texts["correction"])
    worth = np.where(content.sizes > 1, worth, 0)[corpus.text]
    return worth >= np.where(corpus.parent >= 0, _CHECKABLE_REPLY, _CHECKABLE)
