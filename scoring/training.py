"""Fitting the text models to labelled examples, with scikit-learn."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ..data.arrays import Bools, Floats, Ints
from ..data.errors import InputError
from ..data.hashing import hash_strings
from .content import content_sets
from .features import FEATURES, OUTPUTS, Sentiment
from .negation import negated
from .paper_rules import vader
from .stance import DENY, PAIR_FEATURES, STANCES, TextScores, judge_pairs, term_rarity
from .text_models import TextModels, read, text_scores
from .tokens import tokenize

# A label that is not known is null. `stance` needs `claim`; `parent` is null unless it is a reply.
EXAMPLES = pa.schema(
    [
        *((name, pa.string()) for name in ("event", "id", "text", "claim", "parent", "stance")),
        *((name, pa.bool_()) for name in ("hedged", "checkable", "correction")),
        ("weight", pa.float64()),
    ]
)
_FOLDS = 3
H = dict(cs=1.0, cy=10.0, cp=1.0, bs=0.5, bp=0.6, bq=0.3, cr=0.3, cc=10.0)


def fit_text_models(examples: pa.Table, kept: TextModels | None = None) -> TextModels:
    """Train every model, but take from `kept` each that has no examples at all.

    The same examples, in any order, give the same bits.
    """
    examples = examples.sort_by([(name, "ascending") for name in EXAMPLES.names])
    lexicon = vader().lexicon
    sentiment = Sentiment(hash_strings(list(lexicon)), np.array(list(lexicon.values())) > 0)
    texts = _Texts.of(examples)
    features, _ = read(tokenize(texts.distinct), sentiment)
    values = np.repeat(features.values.astype(float), np.diff(features.offsets))
    shape = len(texts.distinct), FEATURES
    matrix = csr_array((values, features.columns.astype(np.int32), features.offsets), shape)

    stance = _codes(pc.index_in(examples["stance"], pa.array(STANCES)))
    hedged, checkable, correction = (
        _codes(examples[name]) for name in ("hedged", "checkable", "correction")
    )
    weight, reply = examples["weight"].to_numpy(), texts.parent >= 0
    # A reply that denies its claim is a correction too, though a less sure example of one.
    implied = reply & (stance >= 0) & (correction < 0)
    heads = [
        _Head("stance of replies", np.where(reply, stance, -1), weight, 4, H["cs"], H["bs"]),
        _Head("hedged", hedged, weight, 2, H["cy"], 0),
        _Head("checkable", checkable, weight, 2, H["cy"], 0),
        _Head(
            "correction",
            np.where(implied, stance == DENY, correction),
            np.where(implied, H["cr"], 1) * weight,
            2,
            H["cc"],
            0,
        ),
    ]

    def fit_heads(rows: Bools) -> TextModels:
        fitted = [head.fit(matrix[texts.post], rows) for head in heads]
        weights, intercepts = (np.concatenate(part) for part in zip(*fitted, strict=True))
        pair_weights = np.zeros((2, len(STANCES), PAIR_FEATURES), np.float32)
        return TextModels(np.ascontiguousarray(weights.T), intercepts, pair_weights, sentiment)

    with threadpool_limits(1):
        models = fit_heads(np.ones(len(examples), bool))
        # The pair models must see scores as unsure as those of texts never trained on.
        fold = hash_strings(texts.distinct) % np.uint64(_FOLDS)
        logits = np.empty((len(fold), OUTPUTS), np.float32)
        for held in range(_FOLDS):
            others = fit_heads(fold[texts.post] != held)
            logits[fold == held] = (features.times(others.weights) + others.intercepts)[
                fold == held
            ]
        scores = text_scores(logits, np.zeros(len(fold), np.float32))
        pairs = _judge_by_event(examples, texts, scores, models)[1].astype(float)
        alone = _Head(
            "stance of other posts", np.where(reply, -1, stance), weight, 4, H["cp"] * 10, H["bq"]
        )
        replies = replace(heads[0], strength=H["cp"], balance=H["bp"])
        for index, head in enumerate((alone, replies)):
            weights, intercepts = head.fit(csr_array(pairs), stance >= 0)
            weights[:, len(STANCES)] += intercepts  # the feature that is always 1
            models.pair_weights[index] = weights
    return models


def predict(models: TextModels, examples: pa.Table) -> tuple[Floats, TextScores]:
    """For each example, its stance probabilities (0 without a claim) and its text's scores."""
    texts = _Texts.of(examples)
    scores = models.score(tokenize(texts.distinct))
    return _judge_by_event(examples, texts, scores, models)[0], scores.take(texts.post)


@dataclass(frozen=True)
class _Texts:
    """The examples' distinct texts, and which of them each example's columns hold, or -1."""

    distinct: pa.Array
    post: Ints
    claim: Ints
    parent: Ints

    @staticmethod
    def of(examples: pa.Table) -> "_Texts":
        columns = [examples[name].combine_chunks() for name in ("text", "claim", "parent")]
        encoded = pa.concat_arrays(columns).dictionary_encode()
        return _Texts(encoded.dictionary, *np.split(_codes(encoded.indices), len(columns)))


@dataclass(frozen=True)
class _Head:
    """One logistic regression. A label of -1 is unknown."""

    name: str
    labels: Ints
    weight: Floats
    classes: int
    strength: float  # scikit-learn's C
    balance: float  # 0 keeps the classes' shares, 1 makes them equal

    def fit(self, matrix: csr_array, rows: Bools) -> tuple[Floats, Floats]:
        rows = rows & (self.labels >= 0)
        matrix, labels, weight = matrix[rows], self.labels[rows], self.weight[rows]
        totals = np.bincount(labels, weight, self.classes)
        if not totals.all():
            raise InputError(f"too few examples to learn '{self.name}': each value needs several")
        used = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1)
        model = LogisticRegression(C=self.strength, solver="newton-cg", tol=1e-5)
        model.fit(
            matrix[:, used], labels, weight * (totals.mean() / totals[labels]) ** self.balance
        )
        weights = np.zeros((len(model.coef_), matrix.shape[1]), np.float32)
        weights[:, used] = model.coef_
        return weights, model.intercept_.astype(np.float32)


def _codes(column: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(column.cast(pa.int32()).fill_null(-1))


def _judge_by_event(
    examples: pa.Table, texts: _Texts, scores: TextScores, models: TextModels
) -> tuple[Floats, Floats]:
    """Each example's stance probabilities and pair features, with rarity counted in its event."""
    tokens = tokenize(texts.distinct)
    terms, hashes = content_sets(tokens, negated(tokens))
    probabilities = np.zeros((len(examples), len(STANCES)), np.float32)
    features = np.zeros((len(examples), PAIR_FEATURES), np.float32)
    events = _codes(examples["event"].combine_chunks().dictionary_encode().indices)
    for event in np.unique(events[texts.claim >= 0]):
        rows = np.flatnonzero((events == event) & (texts.claim >= 0))
        pairs = texts.post[rows], texts.claim[rows], texts.parent[rows]
        rarity = term_rarity(terms.take(np.union1d(*pairs[:2])))
        found = features[rows]
        probabilities[rows] = judge_pairs(models.pair_weights, scores, terms, rarity, pairs, found)
        features[rows] = found
    return probabilities, features
