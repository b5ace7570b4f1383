"""`report.html`: a result as one page that works offline."""

from typing import Any

import pyarrow as pa

from .claims import choose, details, with_story_sizes
from .columns import Run, Tables
from .search import TermsOf, post_ids, search_terms
from .sources import ENOUGH_CLAIMS, concerted_groups, scored_sources
from .summary import overview
from .templates import document
from .timelines import timelines, variable_names
from .volume import event_volume
from .wording import in_words

_CLAIMS, _VARIABLES = 1000, 24
_MOST_BYTES = 9_000_000
MOST_POST_IDS = 100_000
_SCRIPTS = ("naming.js", "search.js", "edits.js", "claims.js", "report.js")
_EDITS = ("checked", "matched", "reword", "split", "merge", "move", "stance", "trusted", "ignored")
_NO_POSTS = pa.schema({"claim_id": pa.string(), "id": pa.string()}).empty_table()


def render(tables: Tables, run: Run, terms_of: TermsOf | None = None) -> str:
    """The page for a result's tables, as in `data.schema`, and the content of its `run.json`.

    Of `posts`, it needs only `claim_id` and `id`, and only for the posts that search should find.
    """
    settings, posts = run.get("settings", {}), tables.get("posts", _NO_POSTS)
    sources = scored_sources(tables["sources"], run)
    volume = event_volume(tables, run)
    fixed = overview(tables, run) | {
        "sources": sources,
        "groups": concerted_groups(tables["sources"]),
        "enough_claims": ENOUGH_CLAIMS,
        "volume": volume,
    }
    # Only unusually long posts need a second pass, with half as much shown.
    for halvings in range(5):
        claims = choose(with_story_sizes(tables["claims"]), _CLAIMS >> halvings)
        followed = timelines(tables, variable_names(tables)[: _VARIABLES >> halvings])
        behind, shown = details(tables, run, claims), in_words(claims)
        texts = [*(claim["text"] for claim in shown), *behind["evidence"]["text"]]
        most_ids = MOST_POST_IDS >> halvings
        data = {
            "volume": volume,
            "claims": shown,
            "timelines": followed,
            "sources": sources["rows"],
            "terms": search_terms(texts, terms_of),
            "post_ids": post_ids(posts[:most_ids], claims["claim_id"]),
            "all_post_ids": 0 < len(posts) < most_ids,
            # A pseudonym in the event file would match nothing.
            "edits": None
            if settings.get("pseudonymize")
            else {key: _ids_as_text(settings.get(key, [])) for key in _EDITS},
            "name": run.get("name"),
            **behind,
        }
        page = document(
            "report.html",
            _SCRIPTS,
            data,
            claims_shown=shown,
            has_checks="fact_checks" in tables,
            timelines=followed,
            **fixed,
        )
        if len(page.encode()) <= _MOST_BYTES:
            break
    return page


def _ids_as_text(entry: Any) -> Any:
    """A browser would round an id that the event file gives as a number."""
    if isinstance(entry, dict):
        return {key: _ids_as_text(item) for key, item in entry.items()}
    if isinstance(entry, list):
        return list(map(_ids_as_text, entry))
    return str(entry) if type(entry) is int else entry
