"""Bluesky: post views from the API, and Jetstream events. Ids are `at://` addresses."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..reading.cells import mask, matches, without
from ..reading.options import ReadOptions
from ..reading.times import as_time
from .base import Draft, Post, RecordFormat, Skip, dig, items

REPOSTED_BY = "#reposted-by-"  # a feed gives a repost no address of its own
_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
_ADDRESS = r"^at://([^/]+)/app\.bsky\.feed\.post/([^/#]+)$"
_FOUNDED = dt.datetime(2006, 1, 1, tzinfo=dt.UTC)  # people import their old tweets
_MAX_CLOCK_ERROR = dt.timedelta(hours=1)


def finish(draft: Draft) -> Draft:
    ids = draft["id"]
    links = pc.replace_substring_regex(ids, _ADDRESS, r"https://bsky.app/profile/\1/post/\2")
    return draft | {
        "time": _believable(draft["time"], draft["seen"]),
        "url": without(links, ~matches(ids, _ADDRESS)),
    }


def _believable(*times: pa.Array) -> pa.Array:
    """The time that the author's app gave or, where that cannot be true, the server's."""
    claimed, seen = (
        as_time(without(each, ~matches(each, r"^\d{4}[-\d]")), ReadOptions())[0] for each in times
    )
    ahead = pc.greater(pc.subtract(claimed, seen), _MAX_CLOCK_ERROR)
    return pc.coalesce(without(claimed, mask(ahead) | mask(pc.less(claimed, _FOUNDED))), seen)


def _content(record: Any) -> Post:
    embedded = dig(record, "embed.record.uri", "embed.record.record.uri")
    return {
        "text": dig(record, "text"),
        "time": dig(record, "createdAt"),
        "reply_to": dig(record, "reply.parent.uri"),
        "quote_of": embedded if _POST in str(embedded) else None,  # feeds and lists embed alike
        "language": "|".join(map(str, items(record, "langs"))),
    }


def _account(profile: Any) -> Post:
    return {
        "source": dig(profile, "handle"),
        "source_id": dig(profile, "did"),
        "source_created": dig(profile, "createdAt"),
        "source_followers": dig(profile, "followersCount"),
    }


def _read_view(item: Any) -> Iterator[Post]:
    view = dig(item, "post") or item
    uri, post = dig(view, "uri"), _content(dig(view, "record"))
    if str(dig(item, "reason.$type")).endswith("reasonRepost"):
        yield (
            post
            | _account(dig(item, "reason.by"))
            | {
                "id": dig(item, "reason.uri") or f"{uri}{REPOSTED_BY}{dig(item, 'reason.by.did')}",
                "time": dig(item, "reason.indexedAt"),
                "seen": None,
                "repost_of": uri,
                "reply_to": None,
                "quote_of": None,
            }
        )
    else:
        yield post | _account(dig(view, "author")) | {"id": uri, "seen": dig(view, "indexedAt")}


def _read_event(event: Any) -> Iterator[Post | Skip]:
    account, collection = dig(event, "did"), dig(event, "commit.collection")
    uri = f"at://{account}/{collection}/{dig(event, 'commit.rkey')}"
    operation, record = dig(event, "commit.operation"), dig(event, "commit.record")
    if collection not in (_POST, _REPOST) or operation not in ("create", "delete"):
        yield Skip("like" if collection == "app.bsky.feed.like" else "other event")
    elif operation == "delete":
        yield Skip("deletion notice", uri)
    else:
        yield _content(record) | {
            "id": uri,
            "source_id": account,
            "seen": dig(event, "time_us"),
            "repost_of": dig(record, "subject.uri") if collection == _REPOST else None,
        }


VIEWS = RecordFormat(
    "Bluesky", [("uri", "author.did", "record"), ("post.uri", "post.record")], _read_view, finish
)
JETSTREAM = RecordFormat("Bluesky Jetstream", [("did", "time_us")], _read_event, finish)
