"""One run from files to result folder: the stages in order."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ..data import schema
from ..data.folder import replacing, write_record
from ..data.pseudonyms import Pseudonyms
from ..data.reading.posts import check_options
from ..data.reading.times import parse_time
from ..deploy.runner import Runner, share
from ..scoring.classifiers.text_models import TextModels
from ..scoring.reader.reader import Reader
from ..scoring.values.proposals import as_toml
from .analyst import Analyst
from .cache import Cache, Memo, key_of
from .checks.library import Library
from .checks.stage import FactChecker
from .claims.assignment import assign_claims
from .claims.attitudes import Corrected, paper_attitudes, read_stances, score_posts
from .claims.drafting import Drafts, draft_claims, given_claims
from .claims.episodes import find_episodes
from .claims.names import renamed_claims
from .claims.statements import find_statements, tracked_statements
from .claims.tallies import tally_claims
from .close_reading.desk import Desk
from .close_reading.listening import CloseReading, Heard, listen, take_in
from .close_reading.regrouping import Regrouping, regroup
from .columns import Columns
from .event import Event
from .flow import each, once, together
from .job import Job
from .language_model.overlay import Overlay
from .language_model.session import LanguageModel
from .output.page import write_page
from .output.parts import Writer, parts_written, write_tables
from .output.privacy import knowing_handles, pseudonymized
from .output.record import highlights, proposed_variables, provenance
from .output.tables import ClaimNames, claim_tables
from .posts.accounting import RecordCounts, limits, no_posts
from .posts.linking import link_posts
from .posts.naming import with_posts_for_claims
from .posts.reading import Read, forget, read_files, read_frame
from .posts.slicing import Filters, Slices, slice_posts
from .posts.sources import LISTS, number_sources
from .posts.texts import digest, read_texts
from .progress import Listener
from .scored import Scored
from .timelines.building import build_timelines, timeline_model
from .timelines.proposing import variables_with_values
from .verdicts.judging import Background, Verdicts, judge
from .verdicts.reputation import Reputation
from .verdicts.settings import method_of

Tables = dict[str, pa.Table]
_FOR_CHECKS = "claims", "spread"


def check_settings(event: Event) -> None:
    """Refuse the settings that no posts could make right."""
    check_options(event.read)
    timeline_model(event.timeline_method, event.timeline_parameters)
    method_of(event)
    TextModels.load(event.models)
    if event.as_of:
        parse_time(str(event.as_of), event.read)


class Stages:
    """Creating it checks the settings; `run` does the work."""

    def __init__(self, job: Job, cache: Cache, listener: Listener) -> None:
        self.job, self.event, self.cache = job, job.event, cache
        check_settings(job.event)
        parameters = method_of(job.event).get_params()
        self.models = TextModels.load(job.event.models)
        self.pseudonyms = Pseudonyms.of_user() if job.event.pseudonymize else None
        self.as_of = job.event.as_of and parse_time(str(job.event.as_of), job.event.read)
        self.paper = job.event.scoring == "paper"
        self.notes: list[str] = []
        self.analyst = Analyst(job.event, self.notes.append)
        self.library = Library.of(job, self.models, cache) if job.event.fact_checks else None
        self.record: dict[str, Any] = provenance(job, parameters, self.models.fingerprint) | {
            "timings": {}
        }
        self.llm = None
        if job.event.llm.model:
            self.llm = LanguageModel(job.event.llm, cache.folder, job.out, listener)
            self.llm.try_out(Reader.of(job.event.models))
        self.ask = self.llm.ask if self.llm else None

    def run(self, runner: Runner) -> None:
        self.runner = runner
        with ExitStack() as self._on_leaving:
            with self._timed("read"):
                slices, rejects = self._slice(self._read())
            with self._timed("claims"):
                self.analyst.event = with_posts_for_claims(self.event, slices.flow, slices.records)
                drafts = self._draft(slices)
                scored = self._score(slices, drafts)
            if self.job.only_proposes:
                proposed = as_toml(variables_with_values(scored, self.event))
                with replacing(self.job.out) as draft:
                    write_record(draft, {"proposed_variables": proposed})
                return
            ledger = self.event.ledger
            reputation = Reputation(Path(ledger), slices.flow, slices.posts) if ledger else None
            del slices, drafts  # so that the workers let go of them
            with self._timed("timelines"):
                timelines = self._follow(scored)
            with self._timed("verdicts"):
                records = reputation.records() if reputation else None
                background = Background(records, timelines.get("timeline"))
                verdicts = judge(scored, self.analyst, background)
            self._write(scored, verdicts, timelines | {"rejects": rejects}, reputation)
        runner.decisions.clear()  # the next event on this cluster has a record of its own

    def _read(self) -> list[Read]:
        job, where = self.job, (self.event.read, self.cache, self.runner)
        reads = (
            read_files(job.files, *where) if job.frame is None else read_frame(job.frame, *where)
        )
        for news in read_files(job.complementary, *where):
            news.complementary = True
            reads.append(news)
        self._on_leaving.callback(forget, [read for read in reads if not read.lasting], self.cache)
        return reads

    def _slice(self, reads: list[Read]) -> tuple[Slices, pa.Table]:
        """The slices, and the broken records."""
        counts = RecordCounts.of(reads)
        counts.check(self.job)
        as_of = round(self.as_of.timestamp() * 1e6) if self.as_of else None
        filters = Filters.of(reads, as_of, bool(self.event.read.match))
        # Finished tasks take about as much room as the batches, and must not push those out.
        fits = 2 * sum(batch.size for read in reads for batch in read.batches) < self.cache.limit
        self.memos = self.cache if fits and self.runner.shared_filesystem else None
        lasting = self.memos if all(read.lasting for read in reads) else None
        slices = slice_posts(reads, filters, self.cache.folder, self.runner, Memo(lasting, "order"))
        self._on_leaving.callback(forget, slices.hold_deleted, self.cache)
        skipped = counts.skipped + slices.left_out
        if not slices.total("posts"):
            raise no_posts(skipped)
        self.notes += [*counts.notes, *limits(slices, may_name_ids=not self.pseudonyms)]
        self.record |= {
            "inputs": [file for read in reads for file in read.files],
            "formats": dict(counts.formats),
            "columns": counts.columns,
            "skipped": dict(skipped),
            "counts": {name: slices.total(name) for name in ("posts", "duplicates")}
            | {"skipped": skipped.total(), "rejected": len(counts.rejects)},
        }
        return slices, counts.rejects

    def _draft(self, slices: Slices) -> Drafts:
        """The cheap pass over every post."""
        flow, event, cache = slices.flow, self.event, self.memos
        read = Memo(cache, key_of("texts", self.models.fingerprint, self.paper))
        arguments = slices.records, slices.posts, share(self.models)
        (texts,) = flow.keep("texts", each(read_texts, *arguments, paper=self.paper, memo=read))
        filed = Memo(cache, key_of("words", read.settings))
        linked = link_posts(flow, slices.posts, texts, event.copy_weight, self.paper, filed)
        posts, parents = flow.keep("copies", *linked)
        drafted: Bag
        if "claim" in slices.given:
            drafted = each(given_claims, slices.records, posts)
        else:
            memo = Memo(cache, key_of("clusters", read.settings, event.similarity))
            drafted = draft_claims(slices, posts, texts, event, memo)
        (drafted,) = flow.keep("cluster", drafted)
        return Drafts(drafted, texts, parents)

    def _score(self, slices: Slices, drafts: Drafts) -> Scored:
        """The claims as the analyst has edited them, and what each post says of its own."""
        flow, records, track = slices.flow, slices.records, self.event.track
        posts, texts, parents = drafts
        desk, regrouping = Desk(self.event, flow, self.cache), Regrouping.empty()
        self.desk = desk
        overlay = Overlay(self.ask, flow, records, posts) if self.ask else None
        if desk.budget and "claim" not in slices.given:
            posts, regrouping = regroup(desk, records, posts, track, overlay)
        sources = number_sources(slices, posts, self.event, self.pseudonyms)
        for key in LISTS:
            self.analyst.check_sources(key, sources.listed)
        authors = sources.authors
        tracked = tracked_statements(track, digest(pa.array(track, pa.string()), self.models))
        assigned, claims = assign_claims(
            flow, (records, posts, texts, authors), tracked, self.analyst
        )
        stating = partial(
            find_statements, chosen=regrouping.statements, memo=Memo(self.memos, key_of("wording"))
        )
        statements = stating((records, posts, texts, authors, assigned), claims, share(tracked))
        if self.paper:
            said = each(paper_attitudes, posts, texts)
        else:
            said = each(
                read_stances, posts, texts, assigned, parents, statements, share(self.models)
            )
        heard, close = Heard.nothing(), CloseReading.none(len(claims))
        if desk.budget:
            assigned, statements, said = flow.keep("stance", assigned, statements, said)
            (stated,), read = flow.compute("stance", statements), regrouping.text_hash
            questions, heard, close = listen(
                desk, (records, posts, assigned, said), stated, claims.posts, read
            )
            if overlay:
                heard, close = overlay.revise(questions, heard, close, stated, claims.posts)
            claims = replace(claims, story=close.story, read_closely=close.read_closely)
            self.record["close_reading"] = desk.close()
        said = each(take_in, posts, assigned, said, share(heard))
        corrected = Corrected(*self.analyst.stances())
        scored = score_posts(flow, (records, posts, authors, assigned), said, corrected)
        scored, statements = flow.keep("stance", scored, statements)
        free = ~self.analyst.defined(len(claims)) & (not self.paper and "claim" not in slices.given)
        if episodes := find_episodes(flow, scored, posts, free):
            assigned, scored = (each(episodes.renumber, bag, authors) for bag in (assigned, scored))
            claims = episodes.added_to(flow, claims, assigned)
            self.analyst.renumber(episodes.claim_at)
            parts, uncut = each(episodes.only_parts, assigned), once(episodes.uncut, statements)
            statements = stating((records, posts, texts, authors, parts), claims, uncut)
            close = replace(close, corrections=episodes.spread(close.corrections))
            close = replace(close, sentences=episodes.repeated(close.sentences))
        if len(regrouping.text_hash):
            claims = renamed_claims(flow, claims, posts, assigned, len(track))
        tallies = tally_claims(scored, posts, len(claims))
        scored, statements, tallies = flow.keep("stance", scored, statements, tallies)
        stated, tallies = flow.compute("stance", statements, tallies)

        counted = Columns(tallies)
        self.record["counts"] |= {
            "sources": int(sources.starts[-1]),
            "reposts": int(counted.reposts.sum()),
            "copies": int(counted.copies.sum()),
            "claims": len(claims),
            "unclaimed": int(counted.posts[-1]),
        }
        dated = slices.total("posts") - slices.total("undated")
        return Scored(
            flow,
            records,
            scored,
            texts,
            sources,
            claims,
            statements,
            stated,
            tallies,
            dated,
            slices.given,
            close,
            self.memos,
        )

    def _follow(self, scored: Scored) -> Tables:
        follows_claims = any(variable.claim for variable in self.event.variable)
        ids = ClaimNames.of(scored, None).id.to_pylist() if follows_claims else []
        event = self.analyst.following_successors(self.event, ids)
        built = build_timelines(scored, event, ids, self.ask)._asdict()
        summary = built.pop("summary")
        self.notes += summary.pop("notes")
        if not summary["reports"]:  # nothing was declared, and the posts report no toll
            return {}
        self.record["timelines"] = summary
        return built

    def _write(
        self, scored: Scored, verdicts: Verdicts, others: Tables, reputation: Reputation | None
    ) -> None:
        flow = scored.flow
        names, convergence = ClaimNames.of(scored, self.pseudonyms), verdicts.findings.convergence
        self.record["prior"] = verdicts.findings.prior
        self.record["convergence"] = vars(convergence) | {"rounds": convergence.rounds}
        with self._timed("tables"):
            tables, seconds = claim_tables(scored, verdicts, names, self.analyst)
        tables |= {name: share(table) for name, table in others.items()}
        if self.library:
            with self._timed("fact-checks"):
                seconds, *kept = flow.keep("tables", seconds, *tables.values())
                tables = dict(zip(tables, kept, strict=True))
                (read,) = flow.compute("tables", together({n: tables[n] for n in _FOR_CHECKS}))
                checker = FactChecker(self.library, self.desk, self.analyst, self.as_of, self.ask)
                tables |= {n: share(t) for n, t in checker.run(scored, read, names.row).items()}
                self.record["fact_checks"] = checker.summary
        if self.pseudonyms:
            self.pseudonyms = knowing_handles(self.pseudonyms, flow, scored.records)
            tables = {name: once(self.pseudonyms.table, table) for name, table in tables.items()}
        if self.as_of:  # A replay must not undo what the ledger has learned since.
            reputation = None
        columns = tuple(schema.KEPT_PREFIX + name for name in self.event.read.keep)
        if self.llm:
            self.record["language_model"] = self.llm.account(self.notes.append)
        with replacing(self.job.out) as draft:
            with self._timed("write"):
                if self.llm:
                    self.llm.write(draft, pseudonymized=bool(self.pseudonyms))
                writer = Writer(self.runner.files(draft), draft, self.pseudonyms, columns)
                parts = parts_written(scored, verdicts, names, writer, bool(reputation))
                found = together(self._headlines(tables) | {"spread_seconds": seconds})
                sources, (found, *kept) = write_tables(
                    flow, parts, tables, writer, found, *tables.values()
                )
                if reputation:
                    reputation.enter(self.record["name"], sources.records)
            with self._timed("report"):
                self.record |= flow.compute("report", found)[0] | {"scored_sources": sources.scored}
                tables = dict(zip(tables, kept, strict=True)) | {"sources": share(sources.table)}
                write_page(flow, draft, tables, record := self._finished_record())
            is_final = not self.llm or self.llm.is_finished
            write_record(draft, record | {"fingerprint": self.job.seal() if is_final else None})

    def _headlines(self, tables: dict[str, Delayed]) -> dict[str, Delayed]:
        claims, tolls = tables["claims"], self.record.get("timelines", {}).get("reports", ())
        proposed = share("") if self.event.variable else once(proposed_variables, claims, tolls)
        heading = once(highlights, claims, tables.get("timeline"))
        return {"highlights": heading, "proposed_variables": proposed}

    def _finished_record(self) -> dict[str, Any]:
        record = self.record | {
            "notes": list(dict.fromkeys(self.notes)),
            "cluster": {"kind": self.event.cluster.kind, "workers": self.runner.workers},
            "decisions": list(self.runner.decisions),
        }
        event = self.analyst.event  # in which posts stand for the claims that it names
        return pseudonymized(record, event, self.pseudonyms) if self.pseudonyms else record

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.record["timings"][stage] = round(perf_counter() - started, 3)
