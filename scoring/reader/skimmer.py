"""A guess at whether a text denies or questions something, from its word pieces alone.

It costs next to nothing, so it chooses which of very many texts are read. It errs in other places
than the reader does, so it also has a vote on denials.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from ...data.arrays import Floats
from ...data.errors import InputError

SKIM_FILE = "skim.npz"
FORMAT_VERSION = 1  # of the whole reader
PAIR_SLOTS = 262_139  # pairs of neighbouring pieces are hashed into so many; a prime
_USUAL_PIECES = 10
_STEP = 1 / 64  # stored weights are rounded, which halves the file


class Skimmed(NamedTuple):
    """Rough probabilities."""

    denies: Floats
    asks: Floats


@dataclass(frozen=True, eq=False)
class Skimmer:
    weights: Floats  # a row for each piece and then for each slot; a column for each guess
    bias: Floats

    @classmethod
    def load(cls, folder: Path) -> "Skimmer":
        with np.load(folder / SKIM_FILE) as stored:
            if (version := stored["format_version"].item()) != FORMAT_VERSION:
                raise InputError(f"{folder}: a reader of format {version}; upgrade truthsift")
            return cls(stored["weights"].astype(np.float64), stored["bias"])

    def save(self, folder: Path) -> None:
        weights = (np.round(self.weights / _STEP) * _STEP).astype(np.float16)
        np.savez_compressed(
            folder / SKIM_FILE, format_version=FORMAT_VERSION, weights=weights, bias=self.bias
        )

    def __call__(self, pieces: Sequence[Sequence[int]]) -> Skimmed:
        held = features(pieces, len(self.weights) - PAIR_SLOTS)
        return Skimmed(*expit(held @ self.weights + self.bias).T)


def features(pieces: Sequence[Sequence[int]], vocabulary: int) -> csr_array:
    """The pieces and pairs that each text holds. Each says a little less in a long text."""
    lengths = np.array(list(map(len, pieces)), np.int64)
    text = np.repeat(np.arange(len(pieces)), lengths)
    piece = np.fromiter(chain.from_iterable(pieces), np.int64)
    paired = text[1:] == text[:-1]
    slot = vocabulary + (piece[:-1] * vocabulary + piece[1:])[paired] % PAIR_SLOTS
    places = np.append(text, text[1:][paired]), np.append(piece, slot)
    shape = len(pieces), vocabulary + PAIR_SLOTS
    held = csr_array((np.ones(len(places[0]), np.bool_), places), shape)
    return csr_array(held * (lengths[:, None] / _USUAL_PIECES) ** -0.25)
