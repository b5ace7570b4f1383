"""The sources that a report shows: those with enough evidence, and groups that post in concert."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .columns import first_of_each, numbers, plain

ENOUGH_CLAIMS = 3  # a score that rests on fewer is not shown beside a name
_GROUPS, _MEMBERS = 20, 40


def scored_sources(sources: pa.Table, most: int) -> dict[str, Any]:
    """What an analyst set, then the sources with the most evidence; and how many have enough."""
    enough = pc.greater_equal(sources["claims"], ENOUGH_CLAIMS)
    known = sources.filter(pc.or_kleene(enough, sources["set_by_analyst"].is_valid()))
    rank = np.where(
        known["set_by_analyst"].is_valid().to_numpy(), -np.inf, -numbers(known["weight"])
    )
    cut = np.partition(rank, most)[most] if len(rank) > most else np.inf
    rows = np.flatnonzero(rank <= cut)
    shown = known.take(rows[np.argsort(rank[rows], kind="stable")[:most]])
    score = pc.if_else(pc.greater_equal(shown["claims"], ENOUGH_CLAIMS), shown["reliability"], None)
    shown = shown.drop_columns("reliability").append_column("reliability", score)
    return {"rows": plain(shown), "shown": len(shown), "known": len(known), "all": len(sources)}


def concerted_groups(sources: pa.Table) -> dict[str, Any]:
    """The largest groups, each with some of its members; and how many groups there are."""
    members = sources.select(["source", "group", "posts"]).filter(sources["group"].is_valid())
    numbered, group, sizes = np.unique(
        numbers(members["group"]), return_inverse=True, return_counts=True
    )
    posts = np.bincount(group, numbers(members["posts"]))
    named = first_of_each(group, _MEMBERS)
    largest = [
        {
            "number": int(numbered[index]),
            "size": int(sizes[index]),
            "posts": int(posts[index]),
            "members": plain(members.take(named[group[named] == index]))["source"],
        }
        for index in np.argsort(-sizes, kind="stable")[:_GROUPS]
    ]
    return {"largest": largest, "all": len(sizes)}
