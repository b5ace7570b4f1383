"""The fact-checks stage: it follows the crowd's verdicts, and changes nothing that they rest on."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Ints
from ...data.checks.own_checks import OWN_DESK
from ...data.errors import InputError
from ...scoring.checks.confirming import OPPOSITE, RELATED, SAME, CheckReading
from ...scoring.checks.index import IndexedTexts, Space, stored
from ...scoring.checks.matching import Match, match_claims
from ...scoring.checks.shortlist import Search
from ...scoring.checks.weights import shipped_weights
from ...scoring.language_model.kinds import Ask
from ...scoring.language_model.matches import reconfirm
from ...scoring.reader.vocabulary import plain
from ..analyst import Analyst
from ..close_reading.desk import Desk
from ..columns import whole
from ..scored import Scored
from .library import Embedder, Library
from .matches import in_time, match_table, spans_of
from .noted_posts import noted_posts
from .rulings import with_rulings

STAGE = "fact-checks"
_BUDGETS = {"quick": 300, "normal": 1_250, "thorough": 100_000}  # claims that are looked up


@dataclass
class FactChecker:
    """Claims are known here by their rows in the result's table, which has the largest first."""

    library: Library
    desk: Desk
    analyst: Analyst
    as_of: datetime | None
    ask: Ask | None = None  # the user's language model

    def __post_init__(self) -> None:
        self.embedder = Embedder(self.desk.reader, self.desk.flow.runner, self.desk.cache)
        self.readings = self.desk.readings
        self.checks = self.library.collection.checks
        if self.analyst.event.pseudonymize:  # An earlier event's name may be only its file's.
            desk = pc.replace_substring_regex(
                self.checks["publisher"], f"^{OWN_DESK}.*", "the analyst"
            )
            self.checks = self.checks.drop_columns("publisher").append_column("publisher", desk)
        self.usable = _published(self.checks, self.as_of)
        self.skipped = self.library.collection.skipped.copy()
        self.skipped["checks not known to be published by then"] = int((~self.usable).sum())

    def run(self, scored: Scored, tables: dict[str, pa.Table], row_of: Ints) -> dict[str, pa.Table]:
        """The tables that change. `row_of` gives the row of each of `scored.claims`."""
        claims, budget = tables["claims"], _BUDGETS[self.analyst.event.effort]
        # The table's statements have lost their last tags, which may hold a name or a denial.
        posted = pc.coalesce(self.analyst.statements(len(claims)), scored.stated["text"])
        statements, spans = whole(posted.take(np.argsort(row_of))), spans_of(tables["spread"])
        by_words, by_post = (
            self._by_words(statements, budget),
            self._by_post(scored, statements, row_of),
        )
        checks = self._rows([match.check for match in by_words + by_post])
        ids = claims["claim_id"].to_pylist()
        found = [
            in_time(m, checks[m.check], spans.get(ids[m.claim], spans.get(None))) for m in by_words
        ]
        found = self._as_decided(found + by_post, row_of)
        matches = match_table(found, self._rows([match.check for match in found]), ids)
        self.desk.close()
        self.summary = self._summary(matches, min(budget, len(claims)), len(claims))
        return {"claims": with_rulings(claims, matches), "fact_checks": matches}

    def _by_words(self, statements: pa.Array, budget: int) -> list[Match]:
        checks = self.library.texts
        rows = np.flatnonzero(self.usable[: len(checks)])
        if not (len(rows) and len(statements)):
            return []
        checks = checks if len(rows) == len(checks) else checks.take(rows)
        claims = IndexedTexts.of(statements, None, self.library.models)
        search = Search(claims, checks, self._embed_claims, self.embedder.recall)
        matches = match_claims(search, self.readings, budget, shipped_weights())
        if self.ask:
            matches = reconfirm(self.ask, matches, claims.claims, checks.claims)
        return self._with_twins([replace(m, check=int(rows[m.check])) for m in matches])

    def _with_twins(self, matches: list[Match]) -> list[Match]:
        """A hoax may have more checks than a shortlist holds, and today's may be left off."""
        confirmed = [match for match in matches if match.relation != RELATED]
        words, twins = self.checks["claim"], defaultdict(list)
        matched = words.take(pa.array([match.check for match in confirmed], pa.int64()))
        for row in np.flatnonzero(self.usable & np.asarray(pc.is_in(words, matched))).tolist():
            twins[words[row].as_py()].append(row)
        found = {(match.claim, match.check): match for match in matches}
        for match, text in zip(confirmed, matched.to_pylist(), strict=True):
            for check in twins[text]:
                found.setdefault((match.claim, check), replace(match, check=check))
        return list(found.values())

    def _embed_claims(self, space: Space, texts: pa.Array) -> Array:
        if space is Space.ENGLISH:
            return self.embedder.embed(STAGE, space, texts)
        rows = self.readings.read(plain(texts))  # The run has read many of them already.
        return stored(self.readings.encodings.meaning[rows])

    def _by_post(self, scored: Scored, statements: pa.Array, row_of: Ints) -> list[Match]:
        """A note speaks of one post. It speaks of the claim only if that post does."""
        rows = np.flatnonzero(self.usable & np.asarray(self.checks["post_id"].is_valid()))
        if not len(rows):
            return []
        notes = pa.table({"check": rows, "post_id": self.checks["post_id"].take(rows)})
        noted = notes.join(noted_posts(scored, notes["post_id"]), "post_id", join_type="inner")
        if not len(noted):
            return []
        noted = noted.sort_by("check").to_pydict()
        claims = row_of[noted["claim"]].tolist()
        reading = CheckReading.of(self.readings, noted["text"], statements.take(claims).to_pylist())
        on_claim = reading.equal | (reading.takes_a_side & ~reading.differ)
        matches = []
        for at, side in enumerate(np.sign(noted["attitude"]) * on_claim):
            relation, why = {
                1: (SAME, "a note on a post that states the claim"),
                -1: (OPPOSITE, "a note on a post that denies the claim"),
                0: (RELATED, "a note on a post that neither states nor denies the claim"),
            }[side]
            match = Match(claims[at], noted["check"][at], 1.0, relation, why)
            matches.append(replace(match, noted_text=noted["text"][at]))
        return matches

    def _as_decided(self, matches: list[Match], row_of: Ints) -> list[Match]:
        """With the matches that the analyst has accepted, and without those rejected."""
        entries = self.analyst.event.matched
        by_pair = {(match.claim, match.check): match for match in matches}
        claims = self.analyst.claims([entry.post for entry in entries], "matched")
        for entry, number in zip(entries, claims, strict=True):
            named = np.flatnonzero(self._named(entry.check.strip())).tolist()
            if not named:
                self.analyst.note(f"`matched` names a check that is not loaded: {entry.check}")
            if number < 0:
                continue
            claim = int(row_of[number])
            found = [by_pair.pop((claim, check)) for check in named if (claim, check) in by_pair]
            found = found or [Match(claim, check, 0.0) for check in named if self.usable[check]]
            if entry.relation == "none" or not found:
                continue
            # One page may check several claims. The nearest is the one that was meant.
            best = max(found, key=lambda match: match.score)
            if not best.score and len(set(self.checks["claim"].take(named).to_pylist())) > 1:
                raise InputError(
                    f"`matched`: {entry.check} checks several claims; give one's words as `check`"
                )
            accepted = replace(best, score=1.0, relation=entry.relation, why="set by the analyst")
            words = self.checks["claim"]
            for check in named:  # Several may rate the same words, and disagree.
                if self.usable[check] and words[check] == words[best.check]:
                    by_pair[claim, check] = replace(accepted, check=check)
        return list(by_pair.values())

    def _named(self, link_or_claim: str) -> Bools:
        equal = (pc.equal(self.checks[name], link_or_claim) for name in ("url", "claim"))
        return np.asarray(pc.or_kleene(*equal).fill_null(False))

    def _rows(self, checks: list[int]) -> dict[int, dict[str, Any]]:
        rows = np.unique(checks).astype(np.int64)
        return dict(zip(rows.tolist(), self.checks.take(rows).to_pylist(), strict=True))

    def _summary(self, matches: pa.Table, looked_up: int, claims: int) -> dict[str, Any]:
        if looked_up < claims and len(self.library.texts):
            self.analyst.note(
                f"Fact-checks were looked up for {looked_up:,} of the {claims:,} claims: the "
                "largest, and the best matches in words. `--effort thorough` looks up more."
            )
        if len(self.checks) and not pc.any(self.checks["holds"].is_valid()).as_py():
            self.analyst.note("No fact-check has a clear rating, so none can decide a verdict.")
        confirmed = matches.filter(matches["confirmed"])
        ruling = matches.filter(matches["implies"].is_valid())
        return {
            "checks": int(self.usable.sum()),
            "undated": self.checks["date"].filter(self.usable).null_count,
            "skipped": dict(+self.skipped),
            "claims_looked_up": looked_up,
            "claims_matched": pc.count_distinct(confirmed["claim_id"]).as_py(),
            "claims_ruled": pc.count_distinct(ruling["claim_id"]).as_py(),
        }


def _published(checks: pa.Table, as_of: datetime | None) -> Bools:
    """A check that gives only its day counts from that day's end, and one with no date never."""
    if as_of is None:
        return np.ones(len(checks), np.bool_)
    date = checks["date"]
    day_only = pc.equal(date, pc.floor_temporal(date, unit="day"))
    known = pc.if_else(day_only, pc.add(date, timedelta(days=1)), date)
    return np.asarray(pc.less_equal(known, as_of).fill_null(False))
