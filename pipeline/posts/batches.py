"""Digested batches wait on disk, so that no process holds all of the posts' text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...data.arrays import Floats, Ints
from ...scoring.text.tokens import Tokens
from ..cache import drafted, restore, save
from .digest import Columns, Digest, Strings

_ARROW_PARTS = ".posts-arrow", ".texts-arrow"


@dataclass(frozen=True)
class StoredBatch:
    path: Path
    posts: int
    texts: int
    columns: dict[str, Columns]  # those of its "posts" and its "texts", with no rows

    @staticmethod
    def store(path: Path, digest: Digest) -> "StoredBatch":
        parts = dict(vars(digest))
        strings = parts.pop("strings")
        for part, value in parts.items():
            save(path.with_suffix(f".{part}"), value)
        texts = pa.table({"text": strings.texts, "link": strings.links})
        for part, table in zip(_ARROW_PARTS, (strings.posts, texts), strict=True):
            with (
                drafted(path.with_suffix(part)) as file,
                pa.ipc.new_file(file, table.schema) as out,
            ):
                out.write_table(table)
        columns = {
            part: {name: values[:0].copy() for name, values in getattr(digest, part).items()}
            for part in ("posts", "texts")
        }
        return StoredBatch(path, len(digest.strings.posts), len(digest.tokens), columns)

    def read(self, part: str) -> Any:
        """One field of the batch's `Digest`, other than its strings."""
        return restore(self.path.with_suffix(f".{part}"))

    def strings(self) -> Strings:
        """Mapped and not read, since most stages want only a few of them."""
        files = (pa.memory_map(str(self.path.with_suffix(part))) for part in _ARROW_PARTS)
        posts, texts = (pa.ipc.open_file(file).read_all() for file in files)
        return Strings(posts, texts["text"], texts["link"])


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
        strings = self.stored.strings()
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
