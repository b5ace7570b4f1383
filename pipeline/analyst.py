"""What the analyst knows, tied to posts and accounts so that it survives reruns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..data.arrays import Bools, Floats, Hashes, Ints
from ..data.grouping import lookup, positions
from ..data.hashing import hash_strings
from ..data.identity import handle_hashes
from ..scoring.classifiers.negation import negated
from ..scoring.classifiers.stance import TextScores
from ..scoring.classifiers.text_models import TextModels
from ..scoring.text.content import content_sets
from ..scoring.text.terms import Terms
from ..scoring.text.tokens import tokenize
from .claims.attitudes import Texts
from .event import Event, PostId
from .posts.corpus import Corpus
from .posts.lexicon import Lexicon
from .verdicts.reputation import Reputation

_COVERED = 0.6  # of a tracked sentence's weight, that a post must share to be about it
_TRUSTED = 0.95
_ATTITUDES = {"support": 1.0, "deny": -1.0, "comment": 0.0}


@dataclass(frozen=True)
class Analyst:
    """`note` hears of each entry in the event file that matches nothing."""

    event: Event
    corpus: Corpus
    note: Callable[[str], None]

    def posts(self, ids: Sequence[PostId], key: str) -> Ints:
        found = self.corpus.posts_of(hash_strings([str(id) for id in ids]))
        for index in np.flatnonzero(found < 0).tolist():
            self.note(f"`{key}` names the post {ids[index]}, which is not among the posts.")
        return found

    def claims(self, ids: Sequence[PostId], key: str, claim: Ints) -> Ints:
        posts = self.posts(ids, key)
        found = lookup(claim, posts)
        for index in np.flatnonzero((found < 0) & (posts >= 0)).tolist():
            self.note(f"`{key}` names the post {ids[index]}, which is on no claim; `track` it.")
        return found

    def sources(self, key: str) -> Bools:
        """Which sources the event file lists under `key`."""
        names, listed = getattr(self.event, key), np.zeros(self.corpus.sources, np.bool_)
        handles = self.corpus.accounts.get("handle", np.empty(0, np.uint64))
        for name, wanted in zip(names, handle_hashes(names), strict=True):
            matches = np.flatnonzero(handles == wanted)
            listed[matches] = True
            if not len(matches):
                self.note(f"`{key}` names {name}, who wrote none of the posts.")
        return listed

    def source_prior(self, otherwise: Floats) -> Floats:
        """Each source's prior reliability, given the ledger and the trusted sources."""
        ledger = self.event.ledger
        prior = (
            Reputation(Path(ledger), self.corpus).prior(otherwise) if ledger else otherwise.copy()
        )
        prior[np.flatnonzero(self.sources("trusted"))] = _TRUSTED
        return prior

    def merged(self, claim: Ints) -> Ints:
        """Claims to merge take the least of their numbers."""
        number = np.arange(claim.max(initial=-1) + 1)
        for ids in self.event.merge:
            members = self.claims(ids, "merge", claim)
            members = number[members[members >= 0]]
            tracked = np.unique(members[members < len(self.event.track)]) + 1
            for later in tracked[1:]:
                self.note(f"`merge` gave the posts of `track` sentence {later} to {tracked[0]}.")
            number[np.isin(number, members)] = members.min(initial=len(number))
        return lookup(number, claim)

    def stances(self, claim: Ints) -> tuple[Ints, Floats]:
        """The posts whose stance was set, and their attitudes."""
        self.claims([entry.post for entry in self.event.stance], "stance", claim)
        posts = self.posts([entry.post for entry in self.event.stance], "stance")
        attitudes = np.array([_ATTITUDES[entry.stance] for entry in self.event.stance])
        return posts[posts >= 0], attitudes[posts >= 0]


def with_sentences(
    texts: Texts, content: Lexicon, sentences: Sequence[str], models: TextModels
) -> Texts:
    """`texts`, followed by the sentences to track."""
    tokens = tokenize(pa.array(sentences, pa.string()))
    sets, hashes = content_sets(tokens, negated(tokens))
    known: Hashes = np.concatenate([content.hashes, hashes])
    sets = sets.take(np.arange(len(sets)), positions(hashes, known))
    scores = TextScores.concatenate([texts.scores, models.score(tokens)])
    return Texts(scores, Terms.concatenate([texts.content, sets]))


def tracked_claims(content: Terms, sentences: int) -> Ints:
    """For each text, the sentence that it covers best, or -1. The sentences are the last sets."""
    terms, owner = content.entries >> 1, np.repeat(np.arange(len(content)), content.sizes)
    frequency = np.bincount(terms)
    # A word that no post uses is the analyst's own wording, and is held against none of them.
    weights = np.log(1 + len(content) / np.maximum(frequency, 1)) * np.where(frequency > 1, 1, 0.3)
    best, most = np.full(len(content), -1), np.full(len(content), _COVERED)
    for sentence, row in enumerate(range(len(content) - sentences, len(content))):
        wanted = terms[content.offsets[row] : content.offsets[row + 1]]
        at = np.flatnonzero(np.isin(terms, wanted))
        shared = np.bincount(owner[at], weights[terms[at]], len(content))
        covered = shared / max(weights[wanted].sum(), 1e-9)
        best[covered > most], most = sentence, np.maximum(most, covered)
    return best
