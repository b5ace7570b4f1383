"""Every record accounted for: used, merged as a duplicate, skipped or rejected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...data.arrays import Hashes
from ...data.errors import InputError
from ...data.folder import keep_rejects
from ...data.hashing import hash_strings
from ...data.reading.posts import all_rejects
from ...data.results import write_csv
from ..job import Job
from .corpus import Corpus
from .digest import NO_TIME
from .reading import Read


@dataclass(frozen=True)
class Accounts:
    decoded: int
    formats: Counter[str]
    skipped: Counter[str]
    deleted: Hashes
    rejects: pa.Table
    notes: list[str]

    @staticmethod
    def of(reads: Sequence[Read]) -> "Accounts":
        blocks = [account for read in reads for account in read.accounts]
        tallies = [tally for tally, _ in blocks]
        return Accounts(
            decoded=sum(batch.posts for read in reads for batch in read.batches),
            formats=sum((tally.formats for tally in tallies), Counter()),
            skipped=sum((tally.skipped for tally in tallies), Counter()),
            deleted=hash_strings([id for tally in tallies for id in tally.deleted]),
            rejects=all_rejects(blocks),
            notes=list(dict.fromkeys(note for tally in tallies for note in tally.notes)),
        )

    def check(self, job: Job) -> None:
        """Stop a run whose verdicts would rest on a damaged input."""
        rejected = len(self.rejects)
        records = self.decoded + rejected + self.skipped.total()
        # A handful of broken records in a small file is no sign of a misread one.
        allowed = job.event.max_rejected * min(max(records, 100), 10 * records)
        if rejected > allowed or (rejected and not self.decoded):
            path = keep_rejects(job.out)
            write_csv(path, self.rejects.drop_columns(["record"] * job.event.pseudonymize))
            first = self.rejects.slice(0, 1).to_pylist()[0]
            raise InputError(
                f"{rejected:,} of {records:,} records are broken, more than max_rejected allows. "
                f"The first: {first['file']}, line {first['line']}: {first['reason']}. All: {path}"
            )
        if not self.decoded:
            raise no_posts(self.skipped)

    def skipped_with(self, corpus: Corpus) -> Counter[str]:
        return self.skipped + Counter(corpus.left_out)

    def counts(self, corpus: Corpus) -> dict[str, int]:
        return {
            "posts": len(corpus.id),
            "sources": corpus.sources,
            "reposts": int(corpus.is_repost.sum()),
            "duplicates": corpus.duplicates,
            "skipped": self.skipped_with(corpus).total(),
            "rejected": len(self.rejects),
        }


def no_posts(skipped: Counter[str]) -> InputError:
    reasons = "; ".join(f"{count:,} skipped: {why}" for why, count in skipped.most_common(3))
    return InputError(f"no usable posts ({reasons or 'the input is empty'})")


def limits(corpus: Corpus) -> list[str]:
    """Which results the posts cannot give."""
    posts, notes = len(corpus.id), []
    if unsigned := np.count_nonzero(corpus.source < 0):
        notes.append(
            f"{unsigned:,} of {posts:,} posts name no source: each counts as a witness of its own, "
            "and gives no source reliability."
        )
    if undated := np.count_nonzero(corpus.time == NO_TIME):
        notes.append(
            f"{undated:,} of {posts:,} posts have no time: they are taken last, in the order of "
            "their ids, and appear in no timeline or spread."
        )
    return notes
