"""The claims stage: which claim each post is on. docs/claims.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.grouping import factorize, lookup, positions
from ...deploy.runner import Runner
from ...scoring.claims.chains import chain_ends
from ...scoring.claims.weights import Kinds, plain_weights, term_weights
from ...scoring.claims.wording import spellings
from ...scoring.text.content import is_figure
from ...scoring.text.terms import Terms
from ..posts.batches import StoredBatch
from ..posts.corpus import Corpus, Each
from ..posts.digest import NO_TIME
from ..posts.lexicon import texts_by_batch
from .clustering import Stream, cluster_texts
from .copies import Copies

SIMILARITY = {"default": 0.15, "paper": 0.175}
_CHECKABLE = 0.5  # the least `worth` of a post that states a claim
_CHECKABLE_REPLY = 0.9
_CHECKABLE_NOTICED = 0.2  # of one that corrects, is corrected or is much copied
_COPIES = 20
_DISPUTES = 2  # correcting replies that make a post a claim, whatever its worth
_CORRECTS = 0.5
_REPLY_TERMS = 4
_FEW_TEXTS = 100
_MICROSECONDS_AN_HOUR = 3.6e9


@dataclass(frozen=True)
class Topics:
    """The clusters, before replies and reposts have followed their posts."""

    of_post: Ints
    similarity: Floats  # of each post to its cluster's centroid


def given_topics(given: Hashes) -> Topics:
    """The user's own `claim` column."""
    return Topics(np.where(given != 0, factorize(given)[0], -1), np.zeros(len(given)))


def paper_topics(
    corpus: Corpus, words: Terms, copies: Copies, threshold: float, runner: Runner
) -> Topics:
    """Plain Jaccard over every post's words."""
    posts = ~_reposts(copies) & (words.sizes > 0)[corpus.text]
    texts = np.flatnonzero(_texts_of(corpus, posts))
    stream = Stream(words.take(texts), np.zeros(len(texts)), np.ones(len(texts), np.bool_))
    clusters = cluster_texts(stream, plain_weights(stream.sets), threshold, runner)
    return _topics(corpus, posts, *clusters)


def find_topics(
    corpus: Corpus, content: Terms, kinds: Kinds, copies: Copies, threshold: float, runner: Runner
) -> Topics:
    """Checkable statements found claims. Other posts that stand alone may join one."""
    size = content.count(np.repeat(~kinds.hashtag, 2))[corpus.text]
    eligible = ~_reposts(copies) & (size > 1)
    founds = eligible & _states_claim(corpus, copies, size)
    posts = founds | eligible & ~corpus.is_reply
    texts = np.flatnonzero(_texts_of(corpus, posts))
    stream = Stream(content.take(texts), _hours(corpus, texts), _texts_of(corpus, founds)[texts])
    weights = term_weights(stream.sets, kinds)
    # In a handful of texts no word stands out as common, so more of them must be shared.
    threshold *= 1 + _FEW_TEXTS / (_FEW_TEXTS + len(texts))
    return _topics(corpus, posts, *cluster_texts(stream, weights, threshold, runner))


def term_kinds(corpus: Corpus, terms: Hashes, batches: Sequence[StoredBatch], each: Each) -> Kinds:
    """Which terms are figures, and which the event's texts mostly write as names or hashtags."""
    parts = list(zip(batches, texts_by_batch(batches, corpus), strict=True))
    counted = each(lambda part: spellings(part[0].read("tokens"), part[1] >= 0), parts)
    stems, votes = map(np.concatenate, zip(*counted, strict=True))
    term = positions(stems, terms) + 1
    name, hashtag = (np.bincount(term, column, len(terms) + 1)[1:] > 0 for column in votes.T)
    return Kinds(name, hashtag, is_figure(terms))


def attach(corpus: Corpus, topic: Ints, copies: Copies) -> Ints:
    """Each post's topic: a repost's is its original's, and a reply with none takes its thread's."""
    follows = np.where(_reposts(copies), copies.repeats, corpus.parent)
    return topic[chain_ends(np.where(topic < 0, follows, -1))]


def _reposts(copies: Copies) -> Bools:
    return copies.repeats != np.arange(len(copies.repeats))


def _states_claim(corpus: Corpus, copies: Copies, size: Ints) -> Bools:
    worth, correction = (corpus.texts[name][corpus.text] for name in ("worth", "correction"))
    corrects = correction >= _CORRECTS
    disputes = np.bincount(corpus.parent[corrects] + 1, minlength=len(worth) + 1)[1:]
    copied = np.bincount(copies.family)[copies.family] > _COPIES
    least = np.where(corrects | copied | (disputes > 0), _CHECKABLE_NOTICED, _CHECKABLE)
    of_reply = (worth >= _CHECKABLE_REPLY) & (size >= _REPLY_TERMS) & ~corrects
    return np.where(corpus.is_reply, of_reply, (worth >= least) | (disputes >= _DISPUTES))


def _texts_of(corpus: Corpus, posts: Bools) -> Bools:
    texts = np.zeros(len(corpus.texts["row"]), np.bool_)
    texts[corpus.text[posts]] = True
    return texts


def _hours(corpus: Corpus, texts: Ints) -> Floats:
    """When each text first appeared. Undated ones stand a day apart, so that none is near."""
    time = corpus.time[corpus.texts["first_post"][texts]]
    return np.where(time == NO_TIME, 24.0 * texts, time / _MICROSECONDS_AN_HOUR)


def _topics(corpus: Corpus, posts: Bools, labels: Ints, similarity: Floats) -> Topics:
    row = np.where(posts, np.cumsum(_texts_of(corpus, posts))[corpus.text] - 1, -1)
    return Topics(lookup(labels, row), lookup(similarity, row, 0))
