"""Texts to word pieces, and pieces to the encoder's input vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sentencepiece import SentencePieceProcessor

from ...data.arrays import Array, Floats, Ints

PIECES_FILE, WORDS_FILE = "pieces.model", "words.npz"
MAX_PIECES = 72  # a whole tweet; a longer text is judged by its opening
_MAX_CHARACTERS = 600
# The encoder's table has one more reserved row than SentencePiece has, and in another order.
_START, _END, _UNKNOWN = 0, 2, 3
_NOISE = {
    r"https?://\S*|\bpic\.twitter\.com/\S*": " ",
    # Whom it answers or repeats. A handle after a dot, as in ".@mayor resigns", is the subject.
    r"^(\s*[\"“]?\s*((rt|mt)\b\s*)?@\w+[:,]?)*\s*(\.@)?": "",
    r"^\s*回复@[^:：]{1,30}[:：]|//\s*@.*": "",  # the same on Weibo, where reposts trail the text
    r"[#@_]": " ",
}
# A link's address often spells out its headline, which a bare "wow" before it leaves unsaid.
_HEADLINE_IN_LINK = r"https?://[^\s/]+/(?:\S*/)?(?P<headline>[a-z]+(?:-[a-z0-9]{1,15}){2,})"
_BRIEF = 40  # characters


def plain(texts: Sequence[str] | pa.Array) -> list[str]:
    """The texts as the reader sees them: in lower case, without links, addressees or tag signs."""
    column = pc.utf8_slice_codeunits(pa.array(texts, pa.large_string()), 0, _MAX_CHARACTERS)
    column = pc.utf8_lower(column)
    headline = pc.struct_field(pc.extract_regex(column, _HEADLINE_IN_LINK), "headline")
    for pattern, replacement in _NOISE.items():
        column = pc.replace_substring_regex(column, pattern, replacement)
    column = pc.utf8_trim_whitespace(pc.replace_substring_regex(column, r"\s+", " "))
    return [
        f"{text} {linked.replace('-', ' ')}".lstrip() if linked and len(text) < _BRIEF else text
        for text, linked in zip(column.to_pylist(), headline.to_pylist(), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The pretrained word table, which training never changes.

    It is product-quantized to a sixteenth of its size: each run of four numbers in a piece's vector
    is stored as the nearest of 256 such runs.
    """

    splitter: SentencePieceProcessor
    codes: Array  # pieces x runs
    runs: Floats  # runs x 256 x 4

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        splitter = SentencePieceProcessor(model_proto=(folder / PIECES_FILE).read_bytes())
        with np.load(folder / WORDS_FILE) as table:
            return cls(splitter, table["codes"], table["runs"])

    def save(self, folder: Path) -> None:
        (folder / PIECES_FILE).write_bytes(self.splitter.serialized_model_proto())
        np.savez(folder / WORDS_FILE, codes=self.codes, runs=self.runs)

    def pieces(self, plain_texts: Sequence[str]) -> list[list[int]]:
        return [
            [_START, *(piece + 1 if piece else _UNKNOWN for piece in text[: MAX_PIECES - 2]), _END]
            for text in self.splitter.encode(list(plain_texts), num_threads=1)
        ]

    def vectors(self, pieces: Ints) -> Floats:
        chosen = self.runs[np.arange(len(self.runs)), self.codes[pieces]]
        return chosen.reshape(*pieces.shape, -1)
