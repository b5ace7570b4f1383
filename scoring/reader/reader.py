"""The trained reader, on ONNX Runtime."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ...data.arrays import Ints
from ...data.errors import InputError
from .encodings import Encodings
from .questions import Answers, Relation
from .skimmer import SKIM_FILE, Skimmed, Skimmer
from .vocabulary import PIECES_FILE, WORDS_FILE, Vocabulary

SHIPPED = Path(__file__).parent / "assets"
ENCODER_FILE, COMPARER_FILE = "encoder.onnx", "comparer.onnx"
FILES = (ENCODER_FILE, COMPARER_FILE, SKIM_FILE, PIECES_FILE, WORDS_FILE)
COMPARER_INPUTS = (
    *(f"{side}_{part}" for side in ("text", "claim") for part in ("numbers", "pieces", "gist")),
    "likeness",
    "setting",
)
_PAIRS_AT_ONCE = 32  # their arrays stay in the processor's cache
_PADDING = 8


@dataclass(frozen=True)
class Reader:
    """Small enough to send to a worker, which loads the files once. Texts must be `plain`."""

    folder: Path | None = None  # None: the reader installed with the package, wherever that is

    @classmethod
    def of(cls, models: str | Path | None) -> "Reader":
        """The reader in a folder from `truthsift train`, or the shipped one if it holds none."""
        own = models is not None and (Path(models) / ENCODER_FILE).exists()
        return cls(Path(models).resolve() if models and own else None)

    @cached_property
    def fingerprint(self) -> str:
        """Of the trained parts."""
        digest = hashlib.sha256()
        for name in (ENCODER_FILE, COMPARER_FILE, SKIM_FILE):
            try:
                digest.update(((self.folder or SHIPPED) / name).read_bytes())
            except OSError as error:
                raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        return digest.hexdigest()[:16]

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        return self._loaded.vocabulary.pieces(texts)

    def skim(self, pieces: Sequence[Sequence[int]]) -> Skimmed:
        return self._loaded.skimmer(pieces)

    def encode(self, texts: Sequence[str]) -> Encodings:
        """Read texts singly: 8-bit arithmetic scales by the batch, so others would change it."""
        vocabulary, encoder = self._loaded.vocabulary, self._loaded.encoder
        numbers = [np.array(pieces) for pieces in vocabulary.pieces(texts)]
        outputs = [encoder.run(None, {"words": vocabulary.vectors(row[None])}) for row in numbers]
        return Encodings.of(numbers, outputs)

    def compare(self, texts: Encodings, text: Ints, claim: Ints, setting: Ints) -> Answers:
        """Judge pairs of rows of `texts`, each with the `Setting` of its text.

        A pair is padded by its own lengths alone, so that others cannot change its last digits.
        """
        logits = np.zeros((2, len(text), len(Relation) + 1), np.float32)
        shapes = -(-texts.lengths[np.column_stack([text, claim])] // _PADDING) * _PADDING
        for pairs in _batches(shapes):
            ours, theirs = shapes[pairs[0]]
            sides = *texts.padded(text[pairs], ours), *texts.padded(claim[pairs], theirs)
            likeness = texts.likeness(text[pairs], claim[pairs])
            inputs = *sides, likeness, setting[pairs].astype(np.int64)
            named = dict(zip(COMPARER_INPUTS, inputs, strict=True))
            logits[:, pairs] = self._loaded.comparer.run(None, named)
        forward, reverse = softmax(logits[..., :-1], axis=2)
        return Answers(forward, reverse, expit(logits[..., -1].mean(axis=0)))

    @property
    def _loaded(self) -> "_Loaded":
        return _load(self.folder or SHIPPED, self.fingerprint)


def _batches(shapes: Ints) -> Iterator[Ints]:
    """Rows of one shape. A lone one is doubled, since a single row is summed in another order."""
    for shape in np.unique(shapes, axis=0):
        rows = np.flatnonzero((shapes == shape).all(axis=1))
        for batch in np.split(rows, range(_PAIRS_AT_ONCE, len(rows), _PAIRS_AT_ONCE)):
            yield np.resize(batch, max(len(batch), 2))


@dataclass(frozen=True)
class _Loaded:
    vocabulary: Vocabulary
    encoder: Any
    comparer: Any
    skimmer: Skimmer


@lru_cache(maxsize=2)
def _load(folder: Path, fingerprint: str) -> _Loaded:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Dask spreads the work
    try:
        skimmer = Skimmer.load(folder)
        encoder, comparer = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in (ENCODER_FILE, COMPARER_FILE)
        )
        return _Loaded(Vocabulary.load(folder), encoder, comparer, skimmer)
    except InputError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other class
        raise InputError(f"{folder}: not a reader from `truthsift train` ({error})") from error
