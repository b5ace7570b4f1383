"""From stored batches to claims and scored posts: all that does not depend on the method."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, lookup
from ...deploy.runner import Runner
from ...scoring.claims.weights import Kinds
from ...scoring.classifiers.stance import COMMENT, DENY, SUPPORT, TextScores, attitude
from ...scoring.classifiers.text_models import TextModels
from ..analyst import Analyst, tracked_claims, with_sentences
from ..event import Event
from ..posts.batches import PostScores, StoredBatch
from ..posts.corpus import Corpus, Each, in_turn
from ..posts.lexicon import Lexicon, lexicon
from .attitudes import Texts, stances
from .copies import Copies, find_copies
from .statements import statements
from .topics import SIMILARITY, Topics, attach, find_topics, given_topics, paper_topics, term_kinds

# The settings that this stage reads, beside those of reading.
SETTINGS = ("as_of", "similarity", "copy_weight", "track", "merge", "stance", "ignored")


@dataclass(frozen=True)
class Scored:
    """The tracked claims come first; the others are numbered as they first appear."""

    corpus: Corpus
    posts: PostScores
    copy: Bools
    family: Ints  # for each post, the one from which it descends
    corrected: Ints  # the posts whose stance the analyst set
    merged: Ints  # the claims that the analyst merged
    statement: Ints  # for each claim, the post that shows it, or -1
    statement_scores: TextScores
    texts: Texts
    stated: Ints  # for each claim, its row in `texts`
    notes: list[str]

    @property
    def claims(self) -> int:
        return len(self.statement)


def score_posts(
    corpus: Corpus,
    batches: Sequence[StoredBatch],
    event: Event,
    models: TextModels,
    runner: Runner,
    each: Each,
    threads: Executor,
) -> Scored:
    notes: list[str] = []
    analyst, paper = Analyst(event, corpus, notes.append), event.scoring == "paper"
    joining = threads.submit(_content, corpus, batches)
    words = lexicon(batches, "words", corpus, each)
    copies = find_copies(corpus, words, runner, event.copy_weight, paper)
    del words
    content, kinds = joining.result()
    scores = TextScores(**{field.name: corpus.texts[field.name] for field in fields(TextScores)})
    texts = Texts(scores, content.sets)
    threshold = event.similarity or SIMILARITY[event.scoring]
    if "claim" in corpus.given:
        topics = given_topics(corpus.given["claim"])
    elif paper:
        topics = paper_topics(corpus, content.sets, copies, threshold, runner)
    else:
        topics = find_topics(corpus, content.sets, kinds, copies, threshold, runner)
    tracked = len(event.track)
    if tracked:
        texts = with_sentences(texts, content, event.track, models)
        topics = _with_tracked(
            topics, tracked_claims(texts.content, tracked)[corpus.text], copies, tracked
        )

    claim, claims = _numbered(analyst.merged(attach(corpus, topics.of_post, copies)), tracked)
    merged = lookup(claim, analyst.posts([id for ids in event.merge for id in ids], "merge"))
    statement = statements(corpus, claim, topics, copies.family, claims, batches, each)
    statement[:tracked] = -1
    stated = lookup(corpus.text, statement)
    stated[:tracked] = len(content.sets) + np.arange(tracked)

    said: Floats
    if paper:
        said = corpus.texts["paper_attitude"][corpus.text].astype(np.float64)
    else:
        said = _attitudes(corpus, texts, claim, stated, copies, models, runner)
    said = _given(corpus, "attitude", said)
    corrected, set_to = analyst.stances(claim)
    said[corrected] = set_to
    said = _given(corpus, "attitude", said[copies.repeats])
    said[corrected] = set_to
    said[(claim < 0) | lookup(analyst.sources("ignored"), corpus.source, False)] = 0

    uncertainty = _given(corpus, "uncertainty", scores.uncertainty[corpus.text].astype(np.float64))
    posts = PostScores(
        source=corpus.source,
        claim=claim,
        attitude=said,
        uncertainty=_given(corpus, "uncertainty", uncertainty[copies.repeats]),
        independence=_given(corpus, "independence", copies.independence),
    )
    return Scored(
        corpus,
        posts,
        copies.copy,
        copies.family,
        corrected,
        merged,
        statement,
        texts.scores.take(stated),
        texts,
        stated,
        notes,
    )


def _content(corpus: Corpus, batches: Sequence[StoredBatch]) -> tuple[Lexicon, Kinds]:
    """On one thread, since it runs beside the search for copies."""
    content = lexicon(batches, "content", corpus, in_turn)
    return content, term_kinds(corpus, content.hashes, batches, in_turn)


def _with_tracked(topics: Topics, sentence: Ints, copies: Copies, tracked: int) -> Topics:
    """A post that covers a tracked sentence moves to it, as does a cluster of mostly such posts."""
    sentence = np.where(copies.repeats == np.arange(len(sentence)), sentence, -1)
    topic = topics.of_post
    size = np.bincount(topic[topic >= 0])
    moves_to = np.arange(len(size)) + tracked
    for index in range(tracked):
        moved = np.bincount(topic[(topic >= 0) & (sentence == index)], minlength=len(size))
        moves_to[2 * moved > size] = index
    return Topics(np.where(sentence >= 0, sentence, lookup(moves_to, topic)), topics.similarity)


def _numbered(topic: Ints, tracked: int) -> tuple[Ints, int]:
    code, first = factorize(np.concatenate([np.arange(-1, tracked), topic]))
    return code[tracked + 1 :] - 1, len(first) - 1


def _attitudes(
    corpus: Corpus,
    texts: Texts,
    claim: Ints,
    stated: Ints,
    copies: Copies,
    models: TextModels,
    runner: Runner,
) -> Floats:
    posts = np.flatnonzero((claim >= 0) & (copies.repeats == np.arange(len(claim))))
    text, target = corpus.text[posts], stated[claim[posts]]
    parent = lookup(corpus.text, corpus.parent[posts])
    said = np.zeros(len(claim))
    chances = stances(texts, text, target, parent, models, runner)
    # The model reads other wording as another subject, but these were clustered by their subject:
    # so far as one states something checkable, it is no mere comment.
    alone = ~corpus.is_reply[posts] & (chances[:, SUPPORT] > chances[:, DENY])
    chances[alone, COMMENT] *= 1 - texts.scores.worth[text[alone]]
    said[posts] = attitude(chances / chances.sum(axis=1, keepdims=True))
    said[posts[(text == target) & (texts.scores.foreign[text] <= 0.5)]] = 1
    return said


def _given(corpus: Corpus, name: str, computed: Floats) -> Floats:
    given = corpus.given.get(name)
    return computed if given is None else np.where(np.isnan(given), computed, given)
