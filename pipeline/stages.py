"""One run from files to result folder: the stages in order, each reused if it is in the cache."""

import os
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.folder import replacing, write_record
from ..data.pseudonyms import Pseudonyms
from ..data.results import write_table
from ..data.times import parse_time
from ..deploy.runner import Runner
from ..report.page import render
from ..scoring.text_models import TextModels
from . import textwork
from .accounting import Accounts, limits, no_posts
from .analyst import Analyst
from .batches import ScoredBatch
from .cache import Cache, key_of
from .corpus import assemble
from .highlights import highlights
from .job import Job, settings_of
from .progress import Listener
from .reading import Read, Reader
from .reports import Reports
from .reputation import Reputation
from .shown import encode_part, load_part, scored_batches
from .tables import build_tables, claim_ids
from .textwork import Scored, score_posts
from .verdicts import Verdicts, judge, method_of

_PACKAGES = ("truthsift", "dask", "numba", "numpy", "pyarrow", "sparse")


class Stages:
    """Creating it checks the settings; `run` does the work."""

    def __init__(self, job: Job, cache: Cache, listener: Listener) -> None:
        self.job, self.event, self.cache, self.listener = job, job.event, cache, listener
        self.method = method_of(job.event)
        self.models = TextModels.load(job.event.models)
        self.pseudonyms = Pseudonyms.of_user() if job.event.pseudonymize else None
        self.as_of = job.event.as_of and parse_time(str(job.event.as_of), job.event.read)
        self.timings: dict[str, float] = {}
        self.notes: list[str] = []

    def run(self, runner: Runner) -> None:
        self.runner, self.earlier_decisions = runner, len(runner.decisions)
        on_threads = self.event.cluster.kind == "threads"
        with ThreadPoolExecutor(runner.workers if on_threads else os.cpu_count()) as self.threads:
            self._run()

    def each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Map over this process's threads: for joining the stages' arrays, which live here."""
        return list(self.threads.map(function, items))

    def _run(self) -> None:
        with self._timed("read"):
            reads = self._read()
            accounts = Accounts.of(reads)
            accounts.check(self.job)
        with self._timed("claims"):
            scored = self._score(reads, accounts)
            self.notes += [*accounts.notes, *limits(scored.corpus), *scored.notes]
            batches = scored_batches([batch for read in reads for batch in read.batches], scored)
            ids = claim_ids(scored, self.event.track, batches, self.pseudonyms, self.each)
        analyst = Analyst(self.event, scored.corpus, self.notes.append)
        with self._timed("verdicts"):
            reports = Reports.of(scored)
            verdicts = judge(scored, reports, analyst, self.runner)
        with replacing(self.job.out) as draft:
            with self._timed("results"):
                tables, spread_seconds = build_tables(
                    scored, reports, verdicts, ids, batches, analyst, self.each
                )
                tables["rejects"] = accounts.rejects
                self._enter_in_ledger(scored, reports, verdicts, tables["sources"]["source"])
                if self.pseudonyms:
                    tables = {name: self.pseudonyms.table(table) for name, table in tables.items()}
                written = self.threads.map(partial(write_table, draft), tables, tables.values())
                self._write_posts(draft / "posts.parquet", batches, scored, ids)
                list(written)
            record = self._record(reads, accounts, scored) | {
                "convergence": {
                    **vars(verdicts.convergence),
                    "rounds": verdicts.convergence.rounds,
                },
                "highlights": highlights(tables),
                "spread_seconds": spread_seconds,
            }
            with self._timed("report"):
                (draft / "report.html").write_text(render(tables, record), "utf-8")
            write_record(draft, record | {"fingerprint": self.job.seal()})

    def _enter_in_ledger(
        self, scored: Scored, reports: Reports, verdicts: Verdicts, handles: pa.ChunkedArray
    ) -> None:
        if self.event.ledger and not self.as_of:  # a replay must not undo what was learned since
            rows = reports.last
            Reputation(Path(self.event.ledger), scored.corpus).enter(
                self.event.name or self.job.out.name,
                handles,
                reports.source[rows],
                reports.credibility[rows],
                verdicts.probability[reports.claim[rows]],
            )

    def _read(self) -> list[Read]:
        job, paper = self.job, self.event.scoring == "paper"
        reader = Reader(self.event.read, self.models, paper, self.cache, self.runner)
        posts = reader.files(job.files) if job.frame is None else [reader.frame(job.frame)]
        self.news = reader.files(job.complementary) if job.complementary else []
        return posts + self.news

    def _score(self, reads: list[Read], accounts: Accounts) -> Scored:
        def compute() -> Scored:
            stored = [batch for read in reads for batch in read.batches]
            as_of = round(self.as_of.timestamp() * 1e6) if self.as_of else None
            corpus = assemble(stored, accounts.deleted, as_of, self.each)
            if not len(corpus.id):
                raise no_posts(accounts.skipped_with(corpus))
            return score_posts(corpus, stored, self.event, self.models, self.runner, self.each)

        settings = [getattr(self.event, name) for name in textwork.SETTINGS]
        self.text_key = key_of("claims", [read.key for read in reads], settings)
        return self.cache.reuse(self.text_key, compute)

    def _write_posts(
        self, folder: Path, batches: list[ScoredBatch], scored: Scored, ids: pa.Array
    ) -> None:
        folder.mkdir()
        tasks = [(batch, scored.copy[batch.rank]) for batch in batches]
        encode = partial(encode_part, ids, self.pseudonyms)
        for number, part in enumerate(self.runner.map("write", tasks, encode, load=load_part)):
            (folder / f"part-{number:05}.parquet").write_bytes(part)

    def _record(self, reads: list[Read], accounts: Accounts, scored: Scored) -> dict[str, Any]:
        copies = {"copies": int(np.count_nonzero(scored.copy)), "claims": scored.claims}
        method = {
            "method": self.event.method or "corroboration",
            "parameters": self.method.get_params(),
        }
        return {
            "name": self.event.name or self.job.out.name,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "counts": accounts.counts(scored.corpus) | copies,
            "skipped": dict(accounts.skipped_with(scored.corpus)),
            "formats": dict(accounts.formats),
            "notes": list(dict.fromkeys(self.notes)),
            "settings": settings_of(self.event) | method,
            "inputs": [described for read in reads for described in read.files],
            "versions": {name: version(name) for name in _PACKAGES}
            | {"python": platform.python_version(), "models": self.models.fingerprint},
            "timings": self.timings,
            "cluster": {"kind": self.event.cluster.kind, "workers": self.runner.workers},
            "decisions": self.runner.decisions[self.earlier_decisions :],
        }

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.timings[stage] = round(perf_counter() - started, 3)
