"""Fitting the skimmer: a logistic regression for each of its two guesses."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit

from ....data.arrays import Bools, Floats
from ..examples import Example
from ..skimmer import Skimmer, features
from ..vocabulary import Vocabulary, plain

_SLACK = 0.25  # the variance of a weight's prior
_RARE = 2e-5  # a share of the texts that says nothing yet
_SHARED = 2.0  # how readily pieces of like meaning, in any language, share a weight


def fit_skimmer(
    vocabulary: Vocabulary, examples: Sequence[Example], start: Skimmer | None
) -> Skimmer:
    """Learn what `start` lacks, or everything."""
    labelled = [example for example in examples if example.stance]
    held = features(vocabulary.pieces(plain([e.text for e in labelled])), len(vocabulary.codes))
    start = start or Skimmer(np.zeros((held.shape[1], 2)), np.zeros(2))
    known, meanings = held @ start.weights + start.bias, _meanings(vocabulary)
    fitted = [
        _regress(held, meanings, known[:, guess], np.array([e.stance == stance for e in labelled]))
        for guess, stance in enumerate(("deny", "query"))
    ]
    weights, bias = zip(*fitted, strict=True)
    return Skimmer(start.weights + np.column_stack(weights), start.bias + np.array(bias))


def _meanings(vocabulary: Vocabulary) -> Floats:
    vectors = vocabulary.vectors(np.arange(len(vocabulary.codes)))
    vectors -= vectors.mean(axis=0)
    vectors *= _SHARED / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def _regress(held: csr_array, meanings: Floats, known: Floats, said: Bools) -> tuple[Floats, float]:
    """A feature's weight is one of its own, plus a part that a piece's meaning predicts."""
    used = np.unique(held.indices)
    weights, held, alike = (
        np.zeros(held.shape[1]),
        held[:, used],
        meanings[used[used < len(meanings)]],
    )
    # As in Wang and Manning's NBSVM, a feature that takes sides may weigh more.
    shares = [(held[rows] > 0).sum(axis=0) / (rows.sum() + 1) + _RARE for rows in (said, ~said)]
    leeway = np.abs(np.log(shares[0] / shares[1])) + 0.2

    def of_used(own: Floats, direction: Floats) -> Floats:
        shared = alike @ direction.astype(np.float32)
        return own * leeway + np.pad(shared, (0, len(used) - len(shared)))

    def loss(fitted: Floats) -> tuple[float, Floats]:
        own, direction, bias = np.split(fitted, [len(used), -1])
        logits = known + held @ of_used(own, direction) + bias
        error = expit(logits) - said
        slope, prior = held.T @ error, np.append(fitted[:-1], 0)
        slopes = slope * leeway, slope[: len(alike)].astype(np.float32) @ alike, [error.sum()]
        misfit = -log_expit(np.where(said, logits, -logits)).sum()
        return misfit + prior @ prior / (2 * _SLACK), np.concatenate(slopes) + prior / _SLACK

    start = np.zeros(len(used) + meanings.shape[1] + 1)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    own, direction, bias = np.split(fitted, [len(used), -1])
    weights[: len(meanings)] = meanings @ direction.astype(np.float32)
    weights[used] = of_used(own, direction)
    return weights, bias[0]
