"""One run from files to result folder: the stages in order, each reused if it is in the cache."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.folder import replacing, write_record
from ..data.pseudonyms import Pseudonyms
from ..data.reading.times import parse_time
from ..data.results import write_table
from ..deploy.runner import Runner
from ..report.page import render
from ..scoring.classifiers.text_models import TextModels
from ..scoring.values.proposals import propose_variables
from .analyst import Analyst
from .cache import Cache, key_of
from .claims import textwork
from .claims.textwork import Scored, score_posts
from .job import Job, runs_users_code
from .output.record import highlights, provenance, pseudonymized
from .output.shown import encode_part, fetch, handles, load_part, scored_batches
from .output.summaries import Reach
from .output.tables import build_tables, claim_ids
from .posts.accounting import Accounts, limits, no_posts
from .posts.batches import ScoredBatch
from .posts.corpus import Filters, assemble
from .posts.reading import Read, Reader
from .timelines.building import TimelineTables, build_timelines, timeline_model
from .verdicts.judging import Verdicts, judge, method_of
from .verdicts.reports import Reports
from .verdicts.reputation import Reputation

Tables = dict[str, pa.Table]


class Stages:
    """Creating it checks the settings; `run` does the work."""

    def __init__(self, job: Job, cache: Cache) -> None:
        self.job, self.event, self.cache = job, job.event, cache
        timeline_model(job.event.timeline_method, job.event.timeline_parameters)
        parameters = method_of(job.event).get_params()
        self.models = TextModels.load(job.event.models)
        self.pseudonyms = Pseudonyms.of_user() if job.event.pseudonymize else None
        self.as_of = job.event.as_of and parse_time(str(job.event.as_of), job.event.read)
        self.notes: list[str] = []
        self.record = provenance(job, parameters, self.models.fingerprint)
        self.record["timings"] = {}

    def run(self, runner: Runner) -> None:
        self.runner = runner
        on_threads = self.event.cluster.kind == "threads"
        with ThreadPoolExecutor(runner.workers if on_threads else os.cpu_count()) as self.threads:
            self._run()
        runner.decisions.clear()  # the next event on this cluster has a record of its own

    def each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Map over this process's threads: for joining the stages' arrays, which live here."""
        return list(self.threads.map(function, items))

    def _run(self) -> None:
        with self._timed("read"):
            reads, news = self._read()
        with self._timed("claims"):
            scored, rejects = self._score(reads + news)
            batches = scored_batches(
                [b for read in reads + news for b in read.batches], scored, self.each
            )
            ids = claim_ids(scored, self.event.track, batches, self.pseudonyms, self.each)
        reach = self.threads.submit(Reach.of, scored, batches)
        analyst = Analyst(self.event, scored.corpus, self.notes.append)
        with self._timed("timelines"):
            timelines = self._follow(scored, batches, news, analyst)
        with self._timed("verdicts"):
            reports = Reports.of(scored)
            verdicts = judge(
                scored,
                reports,
                lambda posts: fetch(batches, scored, posts, self.each).of(posts, "text"),
                analyst,
                self.runner,
                self.threads,
            )
            self.record["prior"] = verdicts.findings.prior
            convergence = verdicts.findings.convergence
            self.record["convergence"] = vars(convergence) | {"rounds": convergence.rounds}
        with self._timed("tables"):
            self.record["spread_seconds"] = reach.result().seconds
            tables = build_tables(
                scored, reports, verdicts, reach.result(), ids, batches, analyst, self.each
            )
            self._enter_in_ledger(scored, reports, verdicts, tables["sources"]["source"])
        self._write(tables | timelines | {"rejects": rejects}, batches, scored, ids)

    def _read(self) -> tuple[list[Read], list[Read]]:
        """The posts, and those of the complementary sources."""
        job, paper = self.job, self.event.scoring == "paper"
        reader = Reader(self.event.read, self.models, paper, self.cache, self.runner, self.threads)
        posts = reader.files(job.files) if job.frame is None else [reader.frame(job.frame)]
        return posts, reader.files(job.complementary) if job.complementary else []

    def _score(self, reads: list[Read]) -> tuple[Scored, pa.Table]:
        accounts = Accounts.of(reads)
        accounts.check(self.job)

        def compute() -> Scored:
            stored = [batch for read in reads for batch in read.batches]
            as_of = round(self.as_of.timestamp() * 1e6) if self.as_of else None
            corpus = assemble(
                stored, Filters(accounts.deleted, as_of, bool(self.event.read.match)), self.each
            )
            if not len(corpus.id):
                raise no_posts(accounts.skipped_with(corpus))
            return score_posts(
                corpus, stored, self.event, self.models, self.runner, self.each, self.threads
            )

        settings = [getattr(self.event, name) for name in textwork.SETTINGS]
        self.text_key = key_of("claims", [read.key for read in reads], settings)
        scored = self.cache.reuse(self.text_key, compute, self.threads)
        self.notes += [*accounts.notes, *limits(scored.corpus), *scored.notes]
        found = {"copies": int(np.count_nonzero(scored.copy)), "claims": scored.claims}
        self.record |= {
            "inputs": [file for read in reads for file in read.files],
            "formats": dict(accounts.formats),
            "counts": accounts.counts(scored.corpus) | found,
            "skipped": dict(accounts.skipped_with(scored.corpus)),
        }
        return scored, accounts.rejects

    def _follow(
        self,
        scored: Scored,
        batches: list[ScoredBatch],
        news: list[Read],
        analyst: Analyst,
    ) -> Tables:
        event = self.event
        if not event.variable:
            return {}
        named = np.flatnonzero(analyst.sources("complementary_sources"))
        own = {batch.path for read in news for batch in read.batches}
        filed = [batch.scores.source for batch in batches if batch.stored.path in own]
        outlets = np.unique(np.concatenate([named, *filed]))
        if len(outlets) and outlets[0] < 0:
            self.notes.append("Complementary posts that name no source count as ordinary posts.")
            outlets = outlets[1:]

        def compute() -> TimelineTables:
            names = handles(batches, scored, outlets, self.each).to_pylist()
            return build_timelines(
                batches,
                event.variable,
                event.interval,
                self.runner,
                complementary=dict(zip(outlets.tolist(), map(str, names), strict=True)),
                ignored=np.flatnonzero(analyst.sources("ignored")).tolist(),
                claims=claim_ids(scored, event.track, batches, None, self.each).to_pylist(),
                method=event.timeline_method,
                parameters=event.timeline_parameters,
                scoring=event.scoring,
            )

        method = event.timeline_method, event.timeline_parameters
        key = key_of(
            "timelines", self.text_key, event.variable, event.interval, outlets.tolist(), method
        )
        built = dict(
            vars(
                compute()
                if runs_users_code(event)
                else self.cache.reuse(key, compute, self.threads)
            )
        )
        self.record["timelines"] = dict(built.pop("summary"))
        self.notes += self.record["timelines"].pop("notes")
        return built

    def _enter_in_ledger(
        self, scored: Scored, reports: Reports, verdicts: Verdicts, names: pa.ChunkedArray
    ) -> None:
        if self.event.ledger and not self.as_of:  # a replay must not undo what was learned since
            rows = reports.last
            truth = verdicts.probability[reports.claim[rows]]
            Reputation(Path(self.event.ledger), scored.corpus).enter(
                self.record["name"], names, reports.source[rows], reports.credibility[rows], truth
            )

    def _write(
        self, tables: Tables, batches: list[ScoredBatch], scored: Scored, ids: pa.Array
    ) -> None:
        if self.pseudonyms:
            tables = {name: self.pseudonyms.table(table) for name, table in tables.items()}
        with replacing(self.job.out) as draft:
            with self._timed("write"):
                written = self.threads.map(partial(write_table, draft), tables, tables.values())
                (draft / "posts.parquet").mkdir()
                tasks = [(batch, scored.copy[batch.rank]) for batch in batches]
                encode = partial(encode_part, ids, self.pseudonyms)
                for number, part in enumerate(
                    self.runner.map("write", tasks, encode, load=load_part)
                ):
                    (draft / f"posts.parquet/part-{number:05}.parquet").write_bytes(part)
                list(written)
            with self._timed("report"):
                record = self._finished_record(tables)
                (draft / "report.html").write_text(render(tables, record), "utf-8")
            write_record(draft, record | {"fingerprint": self.job.seal()})

    def _finished_record(self, tables: Tables) -> dict[str, Any]:
        claims, proposed = tables["claims"], ""
        if not self.event.variable:
            claims = claims.filter(pc.not_equal(claims["verdict"], "false"))
            proposed = propose_variables(claims["text"], claims["posts"].to_numpy())
        record = self.record | {
            "notes": list(dict.fromkeys(self.notes)),
            "highlights": highlights(tables),
            "proposed_variables": proposed,
            "cluster": {"kind": self.event.cluster.kind, "workers": self.runner.workers},
            "decisions": list(self.runner.decisions),
        }
        return pseudonymized(record, self.event, self.pseudonyms) if self.pseudonyms else record

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.record["timings"][stage] = round(perf_counter() - started, 3)
