"""How alike an event's texts are, once what they all have in common is set aside."""

import numpy as np
from scipy.sparse import csr_array

from ...data.arrays import Floats, Ints
from ..reader.encodings import Encodings

_HANDFUL = 20  # texts added to the count, so that a few are not measured against themselves


def own_meanings(read: Encodings, rows: Ints, first: int | None = None) -> Floats:
    """Each text's meaning less the mean of the `first` so many, as a vector of length 1."""
    meaning, checkable = read.meaning[rows], read.checkable[rows[:first]]
    own = meaning - np.einsum("i,ij->j", checkable, meaning[:first]) / (checkable.sum() + _HANDFUL)
    return own / np.linalg.norm(own, axis=1, keepdims=True)


def rare_words(read: Encodings, rows: Ints, first: int | None = None) -> csr_array:
    """Each text's word pieces, by their rarity in the `first` so many, as a vector of length 1."""
    read = read.take(rows)
    text = np.repeat(np.arange(len(read)), read.lengths)
    held = csr_array((np.ones(len(text), np.bool_), (text, read.numbers)))
    counted = held[:first]
    return _unit(held * np.log((counted.shape[0] + _HANDFUL) / counted.sum(axis=0).clip(min=1)))


def centres(groups: Ints, meaning: Floats) -> Floats:
    """The direction of each group's mean."""
    total = _members(groups, np.ones(len(groups), np.float32)) @ meaning
    return total / np.maximum(np.linalg.norm(total, axis=1, keepdims=True), 1e-9)


def word_centres(groups: Ints, wording: csr_array) -> csr_array:
    return _unit(_members(groups, np.ones(len(groups))) @ wording)


def cosines(vectors: Floats | csr_array, first: Ints, second: Ints) -> Floats:
    return (vectors[first] * vectors[second]).sum(axis=1)


def typicality(groups: Ints, meaning: Floats, weight: Floats | None = None) -> Floats:
    """Each member's cosine with its group's mean."""
    weighted = meaning if weight is None else meaning * weight[:, None].astype(np.float32)
    return np.einsum("ij,ij->i", meaning, centres(groups, weighted)[groups])


def common_words(groups: Ints, wording: csr_array, weight: Floats) -> Floats:
    """The cosine of each text's words with those of the rest of its group. Asides lower it."""
    total = _members(groups, weight) @ wording
    text, word = wording.nonzero()
    shared = np.bincount(text, wording[text, word] * total[groups[text], word]) - weight
    return shared / np.sqrt((total * total).sum(axis=1))[groups]


def _members(groups: Ints, weight: Floats) -> csr_array:
    return csr_array((weight, (groups, np.arange(len(groups)))))


def _unit(vectors: csr_array) -> csr_array:
    return csr_array(vectors * (vectors * vectors).sum(axis=1)[:, None] ** -0.5)
