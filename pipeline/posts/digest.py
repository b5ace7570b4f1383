"""The work done once on each batch of posts: everything later stages need, as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Hashes
from ...data.grouping import factorize
from ...data.hashing import hash_strings
from ...data.identity import handle_hashes, id_order
from ...scoring.classifiers.negation import negated
from ...scoring.classifiers.text_models import TextModels
from ...scoring.evidence.echoes import origin_marks
from ...scoring.text.content import content_sets, word_sets
from ...scoring.text.links import first_links
from ...scoring.text.terms import Terms
from ...scoring.text.tokens import Tokens, tokenize

NO_TIME = np.iinfo(np.int64).max  # so that undated posts come last
Columns = dict[str, Array]
_SHOWN = ["id", "source", "time", "reply_to", "repost_of", "url", "claim", "attitude"]


@dataclass(frozen=True)
class Strings:
    """What is shown to people. `posts["text"]` is a row of `texts`."""

    posts: pa.Table
    texts: pa.Array | pa.ChunkedArray
    links: pa.Array | pa.ChunkedArray  # each text's first link, or null


@dataclass(frozen=True)
class Digest:
    """`posts` has a row for each post; the other parts, one for each distinct text."""

    strings: Strings
    posts: Columns
    tokens: Tokens
    texts: Columns
    words: tuple[Terms, Hashes]
    content: tuple[Terms, Hashes]


def digest(posts: pa.Table, models: TextModels, paper: bool) -> Digest:
    text_hash = hash_strings(posts["text"])
    text_row, first = factorize(text_hash)
    texts = posts["text"].take(first).combine_chunks()
    tokens = tokenize(texts)
    links = first_links(texts, tokens)
    words, covered = word_sets(tokens), negated(tokens)
    per_text = vars(models.score(tokens, covered)) | {
        "hash": text_hash[first],
        "link": hash_strings(links),
        "origin": origin_marks(tokens),
        "retweeted": tokens.retweeted,
        "length": pc.binary_length(texts).to_numpy(),
    }
    if paper:
        from ...scoring.classifiers.paper_rules import paper_attitude

        per_text["paper_attitude"] = paper_attitude(texts)
    per_post = _post_numbers(posts) | {"text": text_row}
    shown = posts.select(_SHOWN).append_column("text", pa.array(text_row))
    content = words if paper else content_sets(tokens, covered)
    return Digest(Strings(shown, texts, links), per_post, tokens, per_text, words, content)


def _post_numbers(posts: pa.Table) -> Columns:
    """A column that no post has is left out."""
    given = {
        name: posts[name] for name in posts.column_names if posts[name].null_count < len(posts)
    }
    numbers: Columns = {"id": hash_strings(posts["id"]), "id_order": id_order(posts["id"])}
    for name in given.keys() & {"reply_to", "repost_of", "claim"}:
        numbers[name] = hash_strings(given[name])
    if given.keys() & {"source", "source_id"}:
        numbers["source"] = hash_strings(pc.coalesce(posts["source_id"], posts["source"]))
        numbers["handle"] = handle_hashes(posts["source"])
    for name in given.keys() & {"time", "source_created"}:
        numbers[name] = _filled(given[name], pa.int64(), NO_TIME)
    for name in given.keys() & {"source_verified", "source_followers"}:
        numbers[name] = _filled(given[name], pa.float32(), np.nan)
    for name in given.keys() & {"attitude", "uncertainty", "independence"}:
        numbers[name] = _filled(given[name], pa.float64(), np.nan)
    numbers["fields"] = np.zeros(len(posts), np.int8)
    for column in given.values():
        numbers["fields"] += column.is_valid().to_numpy() if column.null_count else 1
    return numbers


def _filled(column: pa.ChunkedArray, kind: pa.DataType, missing: Any) -> Array:
    return column.cast(kind, safe=False).fill_null(missing).to_numpy()
