"""From a slice of scored posts to reports on the variables (CA-DTD's equations 7 to 9)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, group_order, positions, spans
from ...data.variables import Variable
from ...scoring.classifiers.paper_rules import keyword_attitude
from ...scoring.text.tokens import tokenize
from ...scoring.values import coherence
from ...scoring.values.coherence import Context, EventWords, Words
from ...scoring.values.extraction import Mentions, exact_mentions, phrases_of, read_values
from ...scoring.values.passages import Passages
from ...scoring.values.phrases import PhraseIndex, candidates, fact_words, hashes, phrase
from ...scoring.values.weighing import ValueReports
from ..cache import NO_MEMO, Memo
from ..columns import Columns
from ..posts.texts import Texts
from ..schemas import NO_TIME


class SliceReports(NamedTuple):
    """Intervals are counted from 1970."""

    reports: ValueReports  # with coherence still to be weighed in, unless it is the paper's
    context: Words  # by report
    vocabulary: EventWords
    intervals: Ints  # those that hold posts
    posts: Ints  # how many each holds
    originals: Ints  # and how many of those are not copies
    untimed: int


def joined_reports(parts: Sequence[SliceReports]) -> ValueReports:
    return ValueReports.joined([part.reports for part in parts])


class _Found(NamedTuple):
    """What one variable's reports say, a row for each."""

    post: Ints
    said: Mentions
    context: Words
    year: Ints
    month: Ints


@dataclass(frozen=True)
class ReportReader:
    variables: Sequence[Variable]
    step: int  # microseconds
    followed: Mapping[int, int]  # from a variable's number to its claim's
    paper: bool
    memo: Memo = NO_MEMO

    def __call__(
        self, records: pa.Table, scored: pa.Table, digested: Texts | None = None
    ) -> SliceReports:
        """`records` has the posts' words, and `scored` their `SCORED` columns, row for row. With
        the slice's `digested` texts, most of them need not be tokenized again.
        """
        posts = Columns(scored)
        timed, interval = posts.time != NO_TIME, posts.time // self.step
        heard = timed & ~posts.ignored
        stands_for = coherence.sample_weights(posts.rank) * heard * (not self.paper)
        sample = np.flatnonzero(stands_for)
        read = partial(self._read, records["text"], posts.text_row, sample, digested)
        known = None if digested is None else Columns(digested.table).text_hash
        in_texts, words = self.memo(read, known, posts.text_row, sample)
        parts, contexts = [], []
        for number, variable in enumerate(self.variables):
            if number in self.followed:
                found = _on_claim(posts, self.followed[number])
            else:
                found = in_texts[number]
            post, said = found.post, found.said
            attitude = said.attitude if variable.claim else _as_given(records, post, said.attitude)
            counted = heard[post] & _within(variable, posts.time[post])
            reports = ValueReports(
                variable=np.full(len(post), number),
                value=said.value,
                weight=attitude * (1 - posts.uncertainty[post]) * counted,
                # An outlet that repeats a report puts its own name to it.
                independence=np.where(posts.outlet[post], 1.0, posts.independence[post]),
                rank=posts.rank[post],
                source=posts.source[post],
                outlet=posts.outlet[post],
                interval=interval[post],
                dated=coherence.is_dated(found.year, found.month, posts.time[post] * counted),
                may_be_more=said.may_be_more,
                may_be_less=said.may_be_less,
                revision=said.revision,
            )
            kept = np.flatnonzero(reports.weight * reports.independence)
            parts.append(reports.take(kept))
            contexts.append(found.context.for_rows(kept))

        intervals, place = np.unique(interval[timed], return_inverse=True)
        return SliceReports(
            reports=ValueReports.joined(parts),
            context=Words.joined(contexts, [len(part.rank) for part in parts]),
            vocabulary=EventWords(words, interval[sample], stands_for[sample]),
            intervals=intervals,
            posts=np.bincount(place),
            originals=np.bincount(place[(heard & ~posts.copy)[timed]], minlength=len(intervals)),
            untimed=int((~timed).sum()),
        )

    def _read(
        self, texts: pa.ChunkedArray, text_row: Ints, sample: Ints, digested: Texts | None
    ) -> tuple[dict[int, _Found], Words]:
        """What the words alone decide: each variable's mentions, and the `sample`'s topic words."""
        possible = _Candidates(texts, text_row, self.variables, digested)
        found = {
            number: possible.read(variable, self.paper)
            for number, variable in enumerate(self.variables)
            if number not in self.followed
        }
        return found, coherence.topic_words(Passages.of(tokenize(texts.take(sample))))


class _Candidates:
    """The distinct texts of a slice that may speak of a variable, and the posts that have each."""

    def __init__(
        self,
        texts: pa.ChunkedArray,
        text_row: Ints,
        variables: Sequence[Variable],
        digested: Texts | None,
    ) -> None:
        phrases = [each for variable in variables for each in phrases_of(variable)]
        row, first = factorize(text_row.astype(np.int64))
        possible, wanted = np.arange(len(first)), fact_words(phrases)
        if digested and wanted is not None:
            uses = digested.words.count(np.repeat(positions(digested.word_hashes, wanted) >= 0, 2))
            possible = np.flatnonzero(uses[text_row[first]])
        tokens = tokenize(texts.take(first[possible]))
        found = candidates(tokens, phrases)
        chosen = possible[found]
        self._texts, self._passages = texts.take(first[chosen]), Passages.of(tokens, found)
        self._index = PhraseIndex(self._passages, phrases)
        self._posts, ends = group_order(row, len(first)), np.cumsum(np.bincount(row))
        self._starts, self._ends = np.append(0, ends)[chosen], ends[chosen]

    def read(self, variable: Variable, paper: bool) -> _Found:
        said = read_values(self._passages, self._index, variable)
        at, mention = spans(self._starts[said.text], self._ends[said.text])
        named = [*phrases_of(variable), *[phrase(variable.name)] * paper]
        own = hashes(set().union(*(each.stems for each in named)))
        if paper:
            similarity = coherence.jaccard_coherence(self._passages, said.text, own)
            said = said._replace(
                attitude=keyword_attitude(self._texts.take(said.text)) * similarity
            )
        context = Context(self._passages, said.text, said.at)
        year, month = context.dates()
        words = context.words(own).for_rows(mention)
        return _Found(self._posts[at], said.take(mention), words, year[mention], month[mention])


def _on_claim(posts: Columns, claim: int) -> _Found:
    post = np.flatnonzero(posts.claim == claim)
    said, undated = exact_mentions(post, post, np.ones_like(post), posts.attitude[post]), 0 * post
    return _Found(post, said, Words.joined([], []), undated, undated)


def _within(variable: Variable, time: Ints) -> Bools:
    start = variable.start.timestamp() * 1e6 if variable.start else -np.inf
    return (time >= start) & (time < (variable.end.timestamp() * 1e6 if variable.end else np.inf))


def _as_given(records: pa.Table, rows: Ints, attitude: Floats) -> Floats:
    """A user's own attitude scales a report; if it is negative, the report is a denial."""
    if "attitude" not in records.column_names:
        return attitude
    given = np.asarray(records["attitude"].take(rows).cast(pa.float64()).fill_null(1.0))
    return given * np.where(given < 0, np.abs(attitude), attitude)
