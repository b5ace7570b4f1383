"""Parting a claim whose texts agree in nearly every word, but not in a figure or a sex.

In a long post, one changed word hardly moves the reader's answer. So words that stand in one
another's place are found by counting, and then judged by themselves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize
from ..reader.readings import Readings
from ..text.numerals import digit_values
from .likeness import centres

_WORD = re.compile(r"\d+(?:[.,]\d+)*|\w+(?:'\w+)?")
_FEWEST = 3  # texts that give a version
_TOGETHER = 0.2  # words that share more of the rarer one's texts than this exclude nothing
_SWAPS = 4  # pairs of words tried in a claim
_MOST_CLAIMS = 100
# In any language, the step from a male word's meaning to the female's is nearly this pair's.
_SEXES, _SAME_STEP = ("man", "woman"), 0.65


class Swap(NamedTuple):
    claim: int
    words: tuple[str, str]


def part_versions(readings: Readings, rows: Ints, claim: Ints, meaning: Floats) -> Ints:
    """The claims of `rows`, renumbered, with the largest split by their commonest rival words."""
    words = [_WORD.findall(readings.texts[row]) for row in rows]
    size = np.bincount(claim)
    largest = np.argsort(-size, kind="stable")[:_MOST_CLAIMS]
    members = {number: np.flatnonzero(claim == number) for number in largest.tolist()}
    swaps = [
        swap
        for number, own in members.items()
        for of_figures in (True, False)
        for swap in _swaps(number, [words[row] for row in own], of_figures)
    ]
    if not swaps:
        return claim
    exclusive = list(compress(swaps, _exclusive(readings, swaps)))
    parted = claim.astype(np.int64)
    for swap in {swap.claim: swap for swap in reversed(exclusive)}.values():
        own = members[swap.claim]
        holds = np.array([[word in words[row] for word in swap.words] for row in own])
        parted[own] += len(size) * _sides(holds, meaning[own])
    return factorize(parted)[0]


def _swaps(claim: int, texts: Sequence[list[str]], of_figures: bool) -> Iterator[Swap]:
    """Words that often have the same neighbour, but are seldom in the same text."""
    holders: dict[str, set[int]] = defaultdict(set)
    fillers: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for number, text in enumerate(texts):
        for before, word, after in zip(["", *text], text, [*text[1:], ""], strict=False):
            if word[0].isdigit() != of_figures:
                continue
            holders[word].add(number)
            fillers[-1, before][word] += bool(before)
            fillers[1, after][word] += bool(after)
    exchanged: Counter[tuple[str, str]] = Counter()
    for counts in fillers.values():
        common = sorted(word for word, _ in counts.most_common(_SWAPS))
        for first, second in combinations(common, 2):
            fewer = min(len(holders[first]), len(holders[second]))
            if fewer >= _FEWEST and len(holders[first] & holders[second]) <= _TOGETHER * fewer:
                exchanged[first, second] += min(counts[first], counts[second])
    for (first, second), count in exchanged.most_common(_SWAPS):
        if count >= _FEWEST:
            yield Swap(claim, (first, second))


def _exclusive(readings: Readings, swaps: Sequence[Swap]) -> Bools:
    """Whether each swap is of two different figures, or of a male and a female word."""
    words = [word for swap in swaps for word in swap.words]
    first, second = digit_values(pa.array(words)).reshape(-1, 2).T
    rows = readings.read([*_SEXES, *words]).reshape(-1, 2)
    step = np.diff(readings.encodings.meaning[rows], axis=1)[:, 0]
    step /= np.linalg.norm(step, axis=1, keepdims=True).clip(min=1e-6)
    return (np.abs(first - second) > 0) | (np.abs((step[1:] * step[0]).sum(axis=1)) >= _SAME_STEP)


def _sides(holds: Ints, meaning: Floats) -> Ints:
    """0 or 1 for each text. One with neither word, or both, goes with those most like it."""
    clear = holds.sum(axis=1) == 1
    centre = centres(holds[clear, 1].astype(np.int64), meaning[clear])
    return np.where(clear, holds[:, 1], np.einsum("ij,kj->ik", meaning, centre).argmax(axis=1))
