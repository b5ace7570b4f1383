"""The texts that a run has read, and its questions about them. No question is asked twice."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...data.arrays import Floats, Hashes, Ints
from ...data.grouping import factorize, positions
from ...data.hashing import hash_strings, mix
from .encodings import Encodings
from .questions import Answers, Relation, Setting
from .reader import Reader

Spread = Callable[[Iterable[Any], Callable[[Any], Any]], list[Any]]
_TEXTS_PER_TASK = 128
_PAIRS_PER_TASK = 8_000


class Kept(NamedTuple):
    """What a later run can take over."""

    keys: Hashes
    encodings: Encodings
    asked: Hashes  # of two texts and a setting
    answers: Floats


def in_turn(items: Iterable[Any], work: Callable[[Any], Any]) -> list[Any]:
    return list(map(work, items))


class Readings:
    """Texts are known by the rows that `read` gives them. `spread` runs the tasks."""

    encodings: Encodings

    def __init__(self, reader: Reader, spread: Spread = in_turn, earlier: Kept | None = None):
        self.reader, self.spread, self.earlier = reader, spread, earlier
        self.texts: list[str] = []
        self.keys: Hashes = np.empty(0, np.uint64)
        self.newly_read = self.newly_judged = 0
        self._asked: Hashes = np.empty(0, np.uint64)
        self._answers: Floats = np.empty((0, 2 * len(Relation) + 1), np.float32)

    @property
    def pairs_judged(self) -> int:
        return len(self._asked)

    def read(self, texts: Sequence[str]) -> Ints:
        """The row of each text, which must be `plain`."""
        keys = hash_strings(texts)
        new = _first_new(keys, self.keys)
        stored = positions(keys[new], self.earlier.keys if self.earlier else keys[:0])
        unread = [texts[at] for at in new[stored < 0]]
        tasks = [unread[at : at + _TEXTS_PER_TASK] for at in range(0, len(unread), _TEXTS_PER_TASK)]
        parts = self.spread(tasks, self.reader.encode) if tasks else []
        if self.earlier and (stored >= 0).any():
            parts.append(self.earlier.encodings.take(stored[stored >= 0]))
        if parts:
            self.encodings = Encodings.joined([self.encodings, *parts] if self.texts else parts)
        new = np.concatenate([new[stored < 0], new[stored >= 0]])
        self.texts += [texts[at] for at in new]
        self.keys = np.concatenate([self.keys, keys[new]])
        self.newly_read += len(unread)
        return positions(keys, self.keys)

    def compare(self, text: Ints, claim: Ints, setting: Ints | int = Setting.ALONE) -> Answers:
        """What each text says of its claim."""
        setting = np.broadcast_to(setting, len(text))
        keys = mix(mix(self.keys[text], self.keys[claim]), setting.astype(np.int64))
        new = _first_new(keys, self._asked)
        stored = positions(keys[new], self.earlier.asked if self.earlier else keys[:0])
        unasked = new[stored < 0]
        tasks = []
        for start in range(0, len(unasked), _PAIRS_PER_TASK):
            pairs = unasked[start : start + _PAIRS_PER_TASK]
            rows, local = np.unique([text[pairs], claim[pairs]], return_inverse=True)
            tasks.append((self.encodings.take(rows), *local.reshape(2, -1), setting[pairs]))
        answered = self.spread(tasks, partial(_compare, self.reader)) if tasks else []
        if self.earlier:
            answered.append(self.earlier.answers[stored[stored >= 0]])
        self._asked = np.concatenate([self._asked, keys[unasked], keys[new[stored >= 0]]])
        self._answers = np.concatenate([self._answers, *answered])
        self.newly_judged += len(unasked)
        found = self._answers[positions(keys, self._asked)].astype(np.float64)
        return Answers(found[:, : len(Relation)], found[:, len(Relation) : -1], found[:, -1])

    def skim(self, rows: Ints) -> Floats:
        """The skimmer's probability that each text denies something."""
        return self.reader.skim(self.reader.pieces(self.texts)).denies[rows]

    def lots(self, rows: Ints) -> Floats:
        """A random number for each text, the same in every run."""
        return (self.keys[rows] >> np.uint64(11)).astype(np.float64)

    def kept(self) -> Kept | None:
        """All that this run used, or None if that is nothing, or just what the earlier one kept."""
        same = self.earlier and len(self.earlier.keys) == len(self.keys)
        if not self.texts or (same and not self.newly_read and not self.newly_judged):
            return None
        return Kept(self.keys, self.encodings, self._asked, self._answers)


def _first_new(keys: Any, known: Any) -> Ints:
    first = factorize(keys)[1]
    return first[positions(keys[first], known) < 0]


def _compare(reader: Reader, task: tuple[Encodings, Ints, Ints, Ints]) -> Floats:
    answers = reader.compare(*task)
    return np.column_stack([answers.relation, answers.reverse, answers.same_story])
