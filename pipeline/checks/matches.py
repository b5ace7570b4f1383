"""From what the texts say of a match to what it may decide, given its date and rating."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa

from ...data import schema
from ...scoring.checks.confirming import OPPOSITE, RELATED, SAME
from ...scoring.checks.matching import SHOWN, Match

Row = dict[str, Any]
SEEN_BEFORE = "the same claim"
# Further from a claim's posts than this, a check is taken to be about another event. Checks follow
# the posts, so more time is allowed after them.
_BEFORE, _AFTER = timedelta(days=14), timedelta(days=30)


@dataclass(frozen=True)
class ClaimPeriod:
    """When a claim was posted."""

    first: datetime
    last: datetime

    def distance(self, check: Row) -> str | None:
        """How far a check lies outside it, in words. None if it is near, or has no date."""
        time = check["claimed"] or check["date"]
        if time is None or self.first - _BEFORE <= time <= self.last + _AFTER:
            return None
        side = "before" if time < self.first else "after"
        days = max(self.first - time, time - self.last).days
        amount = f"{days // 365} years" if days >= 2 * 365 else f"{days} days"
        return f"dates from {amount} {side} these posts, so it may be about another event"


def spans_of(spread: pa.Table) -> dict[str | None, ClaimPeriod]:
    """By the claim's id, from the result's `spread`. That of None is the whole event's."""
    ends = spread.group_by("claim_id").aggregate([("time", "min"), ("time", "max")]).to_pylist()
    return {row["claim_id"]: ClaimPeriod(row["time_min"], row["time_max"]) for row in ends}


def in_time(match: Match, check: Row, span: ClaimPeriod | None) -> Match:
    distance = span.distance(check) if span and match.relation != RELATED else None
    if distance is None:
        return match
    what = SEEN_BEFORE if match.relation == SAME else "the opposite claim"
    return replace(match, relation=RELATED, why=f"{what}, but the check {distance}")


def match_table(matches: Iterable[Match], checks: dict[int, Row], claim_ids: list[str]) -> pa.Table:
    by_claim: dict[int, list[Row]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: (match.claim, -match.score, match.check)):
        check, confirmed = checks[match.check], match.relation != RELATED
        decides = confirmed and check["holds"] is not None
        implies = "true" if check["holds"] != (match.relation == OPPOSITE) else "false"
        own = {"relation": match.relation, "score": match.score, "why": match.why}
        own |= {"confirmed": confirmed, "implies": implies if decides else None}
        by_claim[match.claim].append(check | own | {"claim": match.noted_text or check["claim"]})
    rows = [
        row | {"claim_id": claim_ids[claim], "rank": rank}
        for claim, found in by_claim.items()
        for rank, row in enumerate(_shown(found), 1)
    ]
    return pa.Table.from_pylist(rows, schema.FACT_CHECKS)


def _shown(rows: list[Row]) -> list[Row]:
    """The best few, confirmed ones first. The best for each verdict is always among them."""
    rows = sorted(rows, key=lambda row: not row["confirmed"])
    verdicts = [row["implies"] for row in rows]
    needed = {verdicts.index(verdict) for verdict in verdicts if verdict}
    kept = sorted(range(len(rows)), key=lambda place: place not in needed)[:SHOWN]
    return [rows[place] for place in sorted(kept)]
