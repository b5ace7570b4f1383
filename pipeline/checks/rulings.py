"""What the confirmed matches do to the claims' verdicts."""

from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...data.checks.ratings import in_short, meanings_of
from ..columns import whole
from .matches import SEEN_BEFORE

MatchRow = dict[str, Any]  # a row of `schema.FACT_CHECKS`
_PROBABILITY = {"true": 0.95, "false": 0.05, "unverified": 0.5}  # a checker or a match can be wrong
_RULED = ("verdict", "probability", "reason")
_RECYCLED = 20  # times the odds of its priority, for a claim that was false in another event


def with_rulings(claims: pa.Table, matches: pa.Table) -> pa.Table:
    """The claims with the checks' verdicts. The crowd's own stay in the columns `crowd_...`."""
    deciding: dict[str, list[MatchRow]] = defaultdict(list)
    for match in matches.filter(matches["implies"].is_valid()).to_pylist():
        deciding[match["claim_id"]].append(match)
    changed = [*_RULED, "priority", "priority_reason"]
    columns = claims.select(["claim_id", "set_by_analyst", *changed]).to_pydict()
    old = matches.filter(pc.starts_with(matches["why"], SEEN_BEFORE))
    recycled = set(old["claim_id"].filter(pc.invert(meanings_of(whole(old["rating"])))).to_pylist())
    for row, claim_id in enumerate(columns["claim_id"]):
        if claim_id in recycled and (priority := columns["priority"][row]):
            columns["priority"][row] = _RECYCLED * priority / (1 + (_RECYCLED - 1) * priority)
            columns["priority_reason"][row] = (
                f"rated false at another time, {columns['priority_reason'][row]}"
            )
        if claim_id in deciding and "verdict" not in (columns["set_by_analyst"][row] or ""):
            for name, value in _ruling(deciding[claim_id]).items():
                columns[name][row] = value
    for name in _RULED:
        claims = claims.append_column(f"crowd_{name}", claims[name])
    for name in changed:
        place = claims.schema.get_field_index(name)
        claims = claims.set_column(place, name, pa.array(columns[name], claims[name].type))
    return claims


def _ruling(matches: list[MatchRow]) -> dict[str, Any]:
    best = {match["implies"]: match for match in reversed(matches)}
    cited = "; ".join(_citation(best[verdict]) for verdict in sorted(best))
    if len(best) > 1:
        reason = f"published fact-checks disagree: {cited}"
        return dict(zip(_RULED, ("unverified", _PROBABILITY["unverified"], reason), strict=True))
    (verdict,) = best
    settled = {"priority": 0.0, "priority_reason": None}
    return dict(zip(_RULED, (verdict, _PROBABILITY[verdict], cited), strict=True)) | settled


def _citation(match: MatchRow) -> str:
    parts = (
        "denies a claim" if match["relation"] == "opposite" else None,
        f"rated “{in_short(match['rating'])}” by {match['publisher'] or 'a fact-check'}",
        match["date"] and f"on {match['date']:%Y-%m-%d}",
        match["url"] and f"({match['url']})",
    )
    return " ".join(filter(None, parts))
