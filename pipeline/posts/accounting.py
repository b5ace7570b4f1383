"""Every record accounted for: used, merged as a duplicate, skipped or rejected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from ...data.errors import InputError
from ...data.folder import keep_rejects
from ...data.reading.accounting import all_rejects
from ...data.results import write_csv
from ..job import Job
from .reading import Read
from .slicing import Slices


@dataclass(frozen=True)
class RecordCounts:
    decoded: int
    formats: Counter[str]
    columns: dict[str, list[str]]  # for each of ours, those of the input that gave it
    skipped: Counter[str]
    rejects: pa.Table
    notes: list[str]

    @staticmethod
    def of(reads: Sequence[Read]) -> "RecordCounts":
        blocks = [block for read in reads for block in read.tallies]
        tallies = [tally for tally, _ in blocks]
        columns: dict[str, list[str]] = {}
        for ours, theirs in sorted({pair for tally in tallies for pair in tally.columns.items()}):
            columns.setdefault(ours, []).append(theirs)
        return RecordCounts(
            decoded=sum(batch.posts for read in reads for batch in read.batches),
            formats=sum((tally.formats for tally in tallies), Counter()),
            columns=columns,
            skipped=sum((tally.skipped for tally in tallies), Counter()),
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


def no_posts(skipped: Counter[str]) -> InputError:
    reasons = "; ".join(f"{count:,} skipped: {why}" for why, count in skipped.most_common(3))
    return InputError(f"no usable posts ({reasons or 'the input is empty'})")


def limits(slices: Slices, may_name_ids: bool) -> list[str]:
    """Which results the posts cannot give."""
    posts, notes = slices.total("posts"), []
    if unsigned := slices.total("unsigned"):
        notes.append(
            f"{unsigned:,} of {posts:,} posts name no source: each counts as a witness of its own, "
            "and gives no source reliability."
        )
    if undated := slices.total("undated"):
        notes.append(
            f"{undated:,} of {posts:,} posts have no time: they are taken last, in the order of "
            "their ids, and appear in no timeline or spread."
        )
    if clashes := slices.total("clashes"):
        example = next(counts.clashing_id for counts in slices.counts if counts.clashes)
        notes.append(
            f"{clashes:,} of {posts:,} posts have the same id as a different post"
            f"{f', such as the id {example}' * may_name_ids}. All were kept, but a reply or an "
            "entry in the event file reaches only one post of each id."
        )
    return notes
