"""Embeddings of English texts, from a model that was trained for search.

The close reader's own embeddings cross languages, but within English they find far fewer checks.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...data.arrays import Floats

MODEL = "all-MiniLM-L6-v2, packed"
_ASSETS = Path(__file__).parent / "assets"
MODEL_FILE = _ASSETS / "english.onnx"  # made by `benchmarks/english_model.py`
MOST_PIECES = 80
_LONGEST_WORD = 100  # as in BERT


def embed(texts: Sequence[str]) -> Floats:
    """Each text alone: 8-bit arithmetic scales by the batch, so company would change it."""
    session, means = _session(), []
    for text in texts:
        pieces = np.array([pieces_of(text)])
        inputs = {"attention_mask": np.ones_like(pieces), "token_type_ids": np.zeros_like(pieces)}
        means.append(session.run(None, {"input_ids": pieces, **inputs})[0][0].mean(axis=0))
    return np.array(means) / np.linalg.norm(means, axis=1, keepdims=True)


def pieces_of(text: str) -> list[int]:
    """The model's input: BERT's uncased word pieces."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))
    pieces = [piece for word in re.findall(r"[^\W_]+|\S", bare) for piece in _split(word)]
    return [_numbers()["[CLS]"], *pieces[: MOST_PIECES - 2], _numbers()["[SEP]"]]


@lru_cache(maxsize=1 << 16)
def _split(word: str) -> tuple[int, ...]:
    """The longest piece first. A word that has no pieces, such as an emoji, is left out."""
    pieces, start = [], 0
    while start < len(word) <= _LONGEST_WORD:
        for end in range(len(word), start, -1):
            if (number := _numbers().get("##" * (start > 0) + word[start:end])) is not None:
                break
        else:
            return ()
        pieces.append(number)
        start = end
    return tuple(pieces)


@cache
def _numbers() -> dict[str, int]:
    pieces = (_ASSETS / "pieces.txt").read_text("utf-8").split("\n")
    return {piece: number for number, piece in enumerate(pieces)}


@cache
def _session() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Dask spreads the work
    return onnxruntime.InferenceSession(MODEL_FILE, options, ["CPUExecutionProvider"])
