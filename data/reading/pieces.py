"""Stretches of input that can be sent anywhere and decoded there."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..arrays import Ints
from .fields import Table
from .options import ReadOptions

Container = Literal[
    "JSON Lines", "JSON", "CSV", "Parquet", "Excel", "chat log", "data frame", "other"
]
Fits = dict[tuple[str, str], bool]  # for our column and one of the file's, whether the content fits


class Reject(NamedTuple):
    line: int
    reason: str
    record: bytes


@dataclass
class Piece:
    """Some records of one file: JSON text for each, or the rows of a table."""

    name: str
    container: Container
    content: list[bytes] | Table
    lines: Ints  # each record's line in the file, or its number where there are no lines
    size: int  # in bytes
    rejects: list[Reject] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusal: str = ""  # why the file can hold no posts at all
    optional: bool = False  # found in a folder, so it may be a side file
    beside: int = 0  # side files that were passed over by their names
    outer: Any = None  # what the file that goes with this one holds
    long_posts: list[Any] = field(default_factory=list)  # from `note-tweet.js` in X's archive
    fits: Fits | None = None  # as the file's head showed; None for the head itself


@dataclass(frozen=True)
class Block:
    """What is decoded at once: a piece of a large file, or many small files."""

    pieces: list[Piece]
    options: ReadOptions
    # A stretch from the middle of a file cannot know its line numbers: `all_rejects` adds them up.
    start: int = 0
    line_count: int = 0

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)
