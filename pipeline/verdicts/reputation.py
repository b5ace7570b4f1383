"""What is known of the sources before a run, and what the run adds to their ledger."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from scipy.special import expit

from ...data import ledger
from ...data.arrays import Floats, Hashes
from ...data.grouping import factorize, lookup, positions
from ...data.hashing import hash_strings, mix
from ...data.identity import handle_hashes
from ...deploy.runner import share
from ..columns import Columns
from ..flow import Flow, combined, each
from .settings import DefaultMethod

_TRUSTED, _COMPLEMENTARY = 0.99, 0.95  # prior reliabilities
_SAMPLED = 16
_ANY = np.uint64(1)  # In a key, the one platform on which a handle is known.


@dataclass(frozen=True)
class TrackRecords:
    """Each source's record in other events, by a key of its handle and platform.

    A record of no known platform counts on every one. A source of no known platform has its
    handle's record, unless that comes from several.
    """

    key: Hashes
    right: Floats
    weight: Floats

    @staticmethod
    def of(rows: pa.Table) -> "TrackRecords":
        handle, platform = handle_hashes(rows["source"]), hash_strings(rows["platform"])
        key, known = mix(handle, platform), np.flatnonzero(platform)
        code = factorize(handle[known])[0]
        platforms = np.bincount(code[factorize(key[known])[1]])
        only = known[platforms[code] == 1]
        code, first = factorize(key := np.append(key, mix(handle[only], np.full(len(only), _ANY))))
        values = (rows[name].to_numpy() for name in ("right", "weight"))
        sums = (np.bincount(code, np.append(each, each[only])) for each in values)
        return TrackRecords(key[first], *(each.astype(np.float64) for each in sums))

    def prior(self, sources: Columns, otherwise: Floats, strength: float) -> Floats:
        """`strength` is how many confident reports weigh as much as the prior."""
        platform = hash_strings(sources.table["platform"])
        wanted = np.where(platform == 0, _ANY, platform), np.zeros_like(platform)
        entries = [positions(mix(sources.handle, each), self.key) for each in wanted]
        right = sum(lookup(self.right, entry, 0) for entry in entries)
        weight = sum(lookup(self.weight, entry, 0) for entry in entries)
        return otherwise + (right - weight * otherwise) / (weight + strength)


def source_priors(
    bucket: list[pa.Table], records: TrackRecords | None, size: int, method: DefaultMethod
) -> Floats:
    """From each account's facts, its record in the ledger and what the analyst says of it."""
    sources = Columns(bucket[0])
    prior = expit(method.account_weight * sources.odds.astype(np.float64))
    prior[sources.outlet] = _COMPLEMENTARY
    if records:
        prior = records.prior(sources, prior, method.prior_strength)
    return np.append(np.where(sources.trusted, _TRUSTED, prior), np.full(size - len(prior), 0.5))


class Reputation:
    def __init__(self, path: Path, flow: Flow, posts: Bag) -> None:
        """`posts` have an `id` and a `text_hash`."""
        self._path, self._ledger = path, ledger.Ledger.read(path)
        known = np.array([post for each in self._ledger.samples.values() for post in each], "u8")
        (found,) = flow.compute("ledger", combined(each(sample_posts, posts, share(known))))
        self._posts = Columns(found).post

    def records(self) -> TrackRecords:
        return TrackRecords.of(self._ledger.without(self._is_this_event).rows)

    def enter(self, name: str, records: pa.Table) -> None:
        """`records` has each `source`, its `platform`, and what was `right` of its `weight`."""
        # Its first posts, and some from anywhere: a rerun on fewer or on more is still this event.
        sample = [*self._posts[:_SAMPLED].tolist(), *np.sort(self._posts)[:_SAMPLED].tolist()]
        ledger.enter(self._path, name, sample, records, self._is_this_event)

    def _is_this_event(self, sample: ledger.PostSample) -> bool:
        return np.isin(np.array(sample, np.uint64), self._posts).mean() >= 0.25


def sample_posts(posts: pa.Table, known: Hashes) -> pa.Table:
    """The first posts, those of the least hashes, and those that the ledger knows."""
    hashes = mix(Columns(posts).id, Columns(posts).text_hash)
    chosen = positions(hashes, np.append(known, np.sort(hashes)[:_SAMPLED])) >= 0
    chosen[:_SAMPLED] = True
    return pa.table({"post": hashes[chosen]})
