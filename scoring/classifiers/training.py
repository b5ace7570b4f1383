"""Fitting the text models to labelled examples, with scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, diags_array, vstack
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ...data.arrays import Bools, Floats, Ints
from ...data.errors import InputError
from ...data.hashing import hash_strings
from ..text.content import content_sets
from ..text.terms import Terms
from ..text.tokens import Tokens, tokenize
from .features import FAMILY_BITS, FEATURES, OUTPUTS, Sentiment
from .negation import negated
from .paper_rules import vader
from .stance import (
    CONSTANT,
    DENY,
    PAIR_FEATURES,
    STANCES,
    SUPPORT,
    Pairs,
    TextScores,
    judge_pairs,
    term_rarity,
)
from .text_models import CHECKABLE, CORRECTION, HEDGED, TextModels, features_of, text_scores

FLAGS = ("hedged", "checkable", "correction")
# A label that is not known is null. `stance` needs `claim`; `parent` is null unless it is a reply.
EXAMPLES = pa.schema(
    [
        *((name, pa.string()) for name in ("event", "id", "text", "claim", "parent", "stance")),
        *((name, pa.bool_()) for name in FLAGS),
        ("weight", pa.float64()),
    ]
)
_FOLDS = 3
# The larger its scale, the less a family of features is shrunk: what carries over to other events
# is a word's group more than the word, and a word more than a pair.
_FAMILY_SCALES = np.array([2, 1, 1, 0.5, 0.5]).repeat(1 << FAMILY_BITS)
_EARLIER_SCALE = 2.0  # so that a few examples adjust an earlier model, and do not replace it
_IMPLIED_WEIGHT = 0.2  # of a reply's stance, as an example of a correction or of none


def fit_text_models(examples: pa.Table, earlier: TextModels | None = None) -> TextModels:
    """Train every model anew, or adapt those of `earlier` for which there are examples.

    The same examples, in any order, give the same bits.
    """
    examples = examples.sort_by([(name, "ascending") for name in EXAMPLES.names])
    start = earlier or _untrained()
    texts = _Texts.of(examples)
    features, _ = features_of(texts.tokens, start.sentiment)
    values = np.repeat(features.values.astype(float), np.diff(features.offsets))
    shape = len(texts.tokens), FEATURES
    matrix = csr_array((values, features.columns.astype(np.int32), features.offsets), shape)
    matrix = matrix[texts.post]
    text_heads, pair_heads = _heads(examples, texts, every=earlier is None)

    def fit_texts(rows: Bools) -> TextModels:
        weights, intercepts = start.weights.copy(), start.intercepts.copy()
        for head in text_heads:
            column = weights.T[head.place]
            column[:], intercepts[head.place] = head.fit(matrix, rows, _FAMILY_SCALES, column)
        return TextModels(weights, intercepts, start.pair_weights.copy(), start.sentiment)

    everything = np.ones(len(examples), bool)
    with threadpool_limits(1):
        models = fit_texts(everything)
        if not pair_heads:
            return models
        # The pair models must see scores as unsure as those of texts never trained on.
        fold = np.arange(len(texts.tokens)) % _FOLDS
        logits = np.empty((len(fold), OUTPUTS), np.float32)
        for held in range(_FOLDS):
            others = fit_texts(fold[texts.post] != held)
            logits[fold == held] = others.logits(features)[fold == held]
        scores = text_scores(logits, np.zeros(len(fold), np.float32))
        pair_features = np.zeros((len(examples), PAIR_FEATURES), np.float32)
        for rows, terms, rarity, pairs in texts.by_event():
            found = pair_features[rows]
            judge_pairs(models.pair_weights, scores, terms, rarity, pairs, found)
            pair_features[rows] = found
        for head in pair_heads:
            weights = models.pair_weights[head.place]
            weights[:], intercepts = head.fit(
                csr_array(pair_features, dtype=float), everything, np.ones(PAIR_FEATURES), weights
            )
            weights[:, CONSTANT] += intercepts
    return models


def predict(models: TextModels, examples: pa.Table) -> tuple[Floats, TextScores]:
    """For each example, its stance probabilities (0 without a claim) and its text's scores."""
    texts = _Texts.of(examples)
    scores = models.score(texts.tokens)
    probabilities = np.zeros((len(examples), len(STANCES)), np.float32)
    for rows, terms, rarity, pairs in texts.by_event():
        probabilities[rows] = models.stance(scores, terms, *pairs, rarity)
    return probabilities, scores.take(texts.post)


@dataclass(frozen=True)
class _Texts:
    """The examples' distinct texts, and which of them each example's columns hold, or -1."""

    tokens: Tokens
    event: Ints
    post: Ints
    claim: Ints
    parent: Ints

    @staticmethod
    def of(examples: pa.Table) -> "_Texts":
        columns = [examples[name].combine_chunks() for name in ("text", "claim", "parent")]
        encoded = pa.concat_arrays(columns).dictionary_encode()
        events = examples["event"].combine_chunks().dictionary_encode().indices
        rows = np.split(_codes(encoded.indices), len(columns))
        return _Texts(tokenize(encoded.dictionary), _codes(events), *rows)

    def by_event(self) -> Iterator[tuple[Ints, Terms, Floats, Pairs]]:
        """The examples that have a claim, with the terms' rarity among their event's texts."""
        terms, _ = content_sets(self.tokens, negated(self.tokens))
        for event in np.unique(self.event[self.claim >= 0]):
            rows = np.flatnonzero((self.event == event) & (self.claim >= 0))
            pairs = self.post[rows], self.claim[rows], self.parent[rows]
            texts = np.unique(pairs)
            yield rows, terms, term_rarity(terms.take(texts[texts >= 0])), pairs


@dataclass(frozen=True)
class _Head:
    """One logistic regression, and the place of its weights. A label of -1 is unknown."""

    name: str
    place: int | slice
    labels: Ints
    weight: Floats
    values: Sequence[str]
    strength: float  # scikit-learn's C
    balance: float = 0  # 0 keeps the values' shares, 1 makes them equal

    def fit(
        self, matrix: csr_array, rows: Bools, scales: Floats, earlier: Floats
    ) -> tuple[Floats, Floats]:
        """Weights shaped like `earlier`, and intercepts. `earlier`'s own outputs are features."""
        rows = rows & (self.labels >= 0)
        matrix, labels, weight = matrix[rows], self.labels[rows], self.weight[rows]
        totals = np.bincount(labels, weight, len(self.values))
        if not totals.all():
            scarce = self.values[int(totals.argmin())]
            raise InputError(f"too few examples to learn {self.name}: add some labelled {scarce}")
        own = diags_array(scales, format="csr")[np.unique(matrix.indices)]
        basis = vstack([own, csr_array(np.atleast_2d(earlier) * _EARLIER_SCALE)])
        weight = weight * (totals.mean() / totals[labels]) ** self.balance
        model = LogisticRegression(C=self.strength, solver="newton-cg", tol=1e-5)
        model.fit(matrix @ basis.T, labels, weight)
        return (model.coef_ @ basis).squeeze(), model.intercept_.squeeze()


def _heads(examples: pa.Table, texts: _Texts, every: bool) -> tuple[list[_Head], list[_Head]]:
    """The models of one text and those of a pair: `every` one, or those that have examples."""
    stance = _codes(pc.index_in(examples["stance"], pa.array(STANCES)))
    reply = texts.parent >= 0
    of_replies, of_others = np.where(reply, stance, -1), np.where(reply, -1, stance)
    # A thread's first post that does not support itself was labelled toward some unstated rumour.
    of_others[(texts.post == texts.claim) & (stance != SUPPORT)] = -1
    hedged, checkable, correction = (_codes(examples[name]) for name in FLAGS)
    weight, flag = examples["weight"].to_numpy(), ("no", "yes")
    implied = (of_replies >= 0) & (correction < 0) & (correction.max() >= 0)
    correction = np.where(implied, stance == DENY, correction)
    lighter = np.where(implied, _IMPLIED_WEIGHT, 1) * weight
    of_text = [
        _Head("the stance of replies", slice(len(STANCES)), of_replies, weight, STANCES, 0.05, 0.5),
        _Head("hedged", HEDGED, hedged, weight, flag, 0.15),
        _Head("checkable", CHECKABLE, checkable, weight, flag, 0.15),
        _Head("correction", CORRECTION, correction, lighter, flag, 0.3),
    ]
    of_pair = [
        _Head("the stance of posts without a parent", 0, of_others, weight, STANCES, 5, 0.5),
        _Head("the stance of replies", 1, of_replies, weight, STANCES, 1, 0.65),
    ]
    text_heads, pair_heads = (
        [head for head in heads if every or head.labels.max() >= 0] for heads in (of_text, of_pair)
    )
    return text_heads, pair_heads


def _untrained() -> TextModels:
    lexicon = vader().lexicon
    return TextModels(
        np.zeros((FEATURES, OUTPUTS), np.float32),
        np.zeros(OUTPUTS, np.float32),
        np.zeros((2, len(STANCES), PAIR_FEATURES), np.float32),
        Sentiment(hash_strings(list(lexicon)), np.array(list(lexicon.values())) > 0),
    )


def _codes(column: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(column.cast(pa.int32()).fill_null(-1))
