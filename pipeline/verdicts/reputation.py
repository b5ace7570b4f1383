"""A run's two dealings with the source ledger: priors from other events, and this one's record."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...data import ledger
from ...data.arrays import Floats, Hashes, Ints
from ...data.grouping import factorize, lookup, positions
from ...data.hashing import mix
from ...data.identity import handle_hashes
from ..posts.corpus import Corpus

_SAMPLED = 16
_PRIOR_STRENGTH = 4.0  # how many confident reports weigh as much as the prior


@dataclass(frozen=True)
class Reputation:
    path: Path
    corpus: Corpus

    def prior(self, otherwise: Floats) -> Floats:
        """Each source's prior reliability, moved by its record in other events."""
        rows = ledger.Ledger.read(self.path).without(self._is_this_event).rows
        handles = handle_hashes(rows["source"])
        code, first = factorize(handles)
        entry = positions(self.corpus.accounts.get("handle", handles[:0]), handles[first])
        right, weight = (
            lookup(np.bincount(code, rows[name].to_numpy()).astype(np.float64), entry, 0)
            for name in ("right", "weight")
        )
        prior = otherwise.copy()
        prior[: len(entry)] += (right - weight * prior[: len(entry)]) / (weight + _PRIOR_STRENGTH)
        return prior

    def enter(
        self, name: str, handles: pa.ChunkedArray, source: Ints, credibility: Floats, truth: Floats
    ) -> None:
        """Record each source's last report on each decided claim; `truth` is its probability."""
        size, named = np.abs(credibility), len(handles)
        agrees = np.where(credibility > 0, truth, 1 - truth)
        right, weight = (np.bincount(source, w, named)[:named] for w in (size * agrees, size))
        records = pa.table({"source": handles, "right": right, "weight": weight}).filter(weight > 0)
        # Its first posts, and some from anywhere: a rerun on fewer or on more is still this event.
        sample = [*self._posts[:_SAMPLED].tolist(), *np.sort(self._posts)[:_SAMPLED].tolist()]
        ledger.enter(self.path, name, sample, records, self._is_this_event)

    @cached_property
    def _posts(self) -> Hashes:
        return mix(self.corpus.id, self.corpus.texts["hash"][self.corpus.text])

    def _is_this_event(self, sample: ledger.Sample) -> bool:
        return np.isin(np.array(sample, np.uint64), self._posts).mean() >= 0.25
