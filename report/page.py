"""`report.html`: a result as one page that works offline."""

from .claims import choose, details, in_words
from .columns import Run, Tables
from .sources import ENOUGH_CLAIMS, concerted_groups, scored_sources
from .summary import overview
from .templates import document
from .timelines import timelines, variable_names
from .volume import event_volume

_CLAIMS, _SOURCES, _VARIABLES = 1000, 1000, 24
_MOST_BYTES = 9_000_000


def render(tables: Tables, run: Run) -> str:
    """The page for a result's tables, as in `data.schema`, and the content of its `run.json`."""
    sources = scored_sources(tables["sources"], _SOURCES)
    volume = event_volume(tables, run)
    fixed = overview(tables, run) | {
        "sources": sources,
        "groups": concerted_groups(tables["sources"]),
        "enough_claims": ENOUGH_CLAIMS,
        "volume": volume,
    }
    # Only unusually long posts need a second pass, with half as much shown.
    for halvings in range(5):
        claims = choose(tables["claims"], _CLAIMS >> halvings)
        followed = timelines(tables, variable_names(tables)[: _VARIABLES >> halvings])
        data = {
            "volume": volume,
            "claims": in_words(claims),
            "timelines": followed,
            "sources": sources["rows"],
            **details(tables, run, claims),
        }
        page = document(
            "report.html", "report.js", data, claims_shown=len(claims), timelines=followed, **fixed
        )
        if len(page.encode()) <= _MOST_BYTES:
            break
    return page
