"""The user's checks, read and embedded once and then kept in the cache."""

import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ...data.arrays import Array
from ...data.checks.collection import Collection, read_checks
from ...data.grouping import factorize, positions
from ...data.hashing import hash_strings
from ...data.reading.options import ReadOptions
from ...deploy.runner import Runner
from ...scoring.checks import english
from ...scoring.checks.index import WIDTH, IndexedTexts, Space, stored
from ...scoring.checks.words import spelled_out
from ...scoring.classifiers.text_models import TextModels
from ...scoring.reader.reader import Reader
from ...scoring.reader.vocabulary import plain
from ..cache import Cache, key_of
from ..columns import whole
from ..job import Job

_TEXTS_PER_TASK = 128
_SAVED_EVERY = 20_000  # texts, so that an interrupted first run loses little
_MOST_OTHERS = 300_000  # vectors kept for collections other than the one in use


@dataclass(frozen=True)
class Library:
    collection: Collection  # Checks of a claim come first, and then the notes on posts.
    texts: IndexedTexts  # of the former
    models: TextModels

    @staticmethod
    def of(job: Job, models: TextModels, cache: Cache) -> "Library":
        read, stamps = job.event.read, job.checks.stamps
        options = ReadOptions(date_order=read.date_order, encoding=read.encoding)
        key = key_of("fact-checks", stamps, options, models.fingerprint)
        if all(stamps) and (kept := cache.get(key)):
            return kept
        collection = read_checks(job.checks, options)
        claims = whole(collection.checks["claim"]).drop_null()
        titles = whole(collection.checks["title"])[: len(claims)]
        library = Library(collection, IndexedTexts.of(claims, titles, models), models)
        if all(stamps):
            cache.put(key, library)
        return library


@dataclass(frozen=True)
class Embedder:
    reader: Reader
    runner: Runner
    cache: Cache

    def embed(self, stage: str, space: Space, texts: pa.Array) -> Array:
        starts = range(0, len(texts), _TEXTS_PER_TASK)
        tasks = [texts[start : start + _TEXTS_PER_TASK].to_pylist() for start in starts]
        return np.concatenate(self.runner.map(stage, tasks, partial(_embed, self.reader, space)))

    def recall(self, space: Space, texts: pa.Array) -> Array:
        """Vectors are kept by their text, so a feed that has grown costs only its new checks."""
        model = english.MODEL if space is Space.ENGLISH else self.reader.fingerprint
        entry = hashlib.sha256(f"vectors of checks, 1, {model}".encode()).hexdigest()[:32]
        wanted = hash_strings(texts)
        keys, vectors = self.cache.get(entry) or (wanted[:0], np.empty((0, WIDTH), np.int8))
        first = factorize(wanted)[1]
        missing = first[positions(wanted[first], keys) < 0]
        if len(missing):
            kept = (positions(keys, wanted) >= 0) | (
                np.arange(len(keys)) >= len(keys) - _MOST_OTHERS
            )
            keys, vectors = keys[kept], vectors[kept]
        for start in range(0, len(missing), _SAVED_EVERY):
            rows = missing[start : start + _SAVED_EVERY]
            stage = f"index {start + len(rows):,} of {len(missing):,} checks"
            keys = np.append(keys, wanted[rows])
            vectors = np.vstack([vectors, self.embed(stage, space, texts.take(rows))])
            self.cache.put(entry, (keys, vectors))
        return vectors[positions(wanted, keys)]


def _embed(reader: Reader, space: Space, texts: list[str]) -> Array:
    if space is Space.ENGLISH:
        return stored(english.embed(spelled_out(texts).to_pylist()))
    return stored(reader.encode(plain(texts)).meaning)
