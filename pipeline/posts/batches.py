"""Digested batches wait on disk, so that no process holds all of the posts' text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...data.arrays import Floats, Ints
from ...scoring.text.tokens import Tokens
from ..cache import restore, save
from .digest import Columns, Digest, Strings


@dataclass(frozen=True)
class StoredBatch:
    path: Path
    posts: int
    texts: int
    columns: dict[str, Columns]  # those of its "posts" and its "texts", with no rows

    @staticmethod
    def store(path: Path, digest: Digest) -> "StoredBatch":
        for part, value in vars(digest).items():
            save(path.with_suffix(f".{part}"), value)
        columns = {
            part: {name: values[:0].copy() for name, values in getattr(digest, part).items()}
            for part in ("posts", "texts")
        }
        return StoredBatch(path, len(digest.strings.posts), len(digest.tokens), columns)

    def read(self, part: str) -> Any:
        """One field of the batch's `Digest`."""
        return restore(self.path.with_suffix(f".{part}"))


@dataclass(frozen=True)
class PostScores:
    """One value for each post. An index of -1 means none."""

    source: Ints
    claim: Ints
    attitude: Floats
    uncertainty: Floats
    independence: Floats

    def take(self, posts: Ints) -> "PostScores":
        return PostScores(**{name: values[posts] for name, values in vars(self).items()})

    @property
    def credibility(self) -> Floats:
        """SRTD's equation 3."""
        return self.attitude * (1 - self.uncertainty) * self.independence


@dataclass(frozen=True)
class LoadedBatch:
    """The posts that a run kept from one batch, row for row."""

    posts: pa.Table  # id, source, time, text, url; and attitude, as the user gave it
    rank: Ints  # in the whole event's time order
    scores: PostScores
    text_row: Ints  # in `tokens`
    tokens: Tokens


@dataclass(frozen=True)
class ScoredBatch:
    """A stored batch, with what the whole event has taught us about its posts."""

    stored: StoredBatch
    rows: Ints
    rank: Ints
    scores: PostScores

    def strings(self) -> Strings:
        strings: Strings = self.stored.read("strings")
        if len(self.rows) == len(strings.posts):
            return strings
        return Strings(strings.posts.take(self.rows), strings.texts, strings.links)

    def load(self) -> LoadedBatch:
        strings = self.strings()
        text_row = np.asarray(strings.posts["text"])
        posts = strings.posts.drop_columns("text").append_column(
            "text", strings.texts.take(text_row)
        )
        return LoadedBatch(posts, self.rank, self.scores, text_row, self.stored.read("tokens"))
