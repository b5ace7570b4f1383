"""What matters most in a result: the report's first screen, and a notebook's summary."""

from typing import Any

from .claims import disputed, doubtful, has_verdict, in_words
from .columns import Run, Tables
from .templates import fill
from .timelines import timelines, variable_names

_HEADLINES = 5


def summary_html(tables: Tables, run: Run) -> str:
    """A fragment with no script or style sheet, which any notebook can show."""
    followed = timelines(tables, variable_names(tables)[:_HEADLINES])
    return fill("summary.html", timelines=followed, **overview(tables, run))


def overview(tables: Tables, run: Run) -> dict[str, Any]:
    claims = tables["claims"]
    tally = {name: int(has_verdict(claims, name).sum()) for name in ("false", "true")}
    tally["disputed"] = int(disputed(claims).sum())
    return {
        "run": run,
        "name": run.get("name") or "Event",
        "counts": run.get("counts", {}),
        "claim_count": len(claims),
        "tally": tally | {"unverified": len(claims) - sum(tally.values())},
        "doubtful": in_words(claims.take(doubtful(claims)[:_HEADLINES])),
        "largest": in_words(claims[:_HEADLINES]),
        "variable_count": len(variable_names(tables)),
    }
