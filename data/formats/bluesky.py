"""Bluesky: post views from the API, and Jetstream events. Ids are `at://` addresses."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc

from ..cells import matches, without
from .base import Draft, Post, RecordFormat, Skip, dig, items

REPOSTED_BY = "#reposted-by-"  # a feed gives a repost no address of its own
_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
_ADDRESS = r"^at://([^/]+)/app\.bsky\.feed\.post/([^/#]+)$"
_MAX_CLOCK_ERROR = dt.timedelta(days=1)


def finish(draft: Draft) -> Draft:
    ids, quoted = draft["id"], draft["quote_of"]
    links = pc.replace_substring_regex(ids, _ADDRESS, r"https://bsky.app/profile/\1/post/\2")
    return draft | {
        "source": pc.coalesce(draft["source"], draft["source_id"]),
        "url": without(links, ~matches(ids, _ADDRESS)),
        "quote_of": without(quoted, ~matches(quoted, _ADDRESS)),  # feeds and lists embed alike
    }


def _time(claimed: Any, seen: Any) -> Any:
    """The author's own time, unless it is far from when the server saw the post."""
    try:
        server = (
            dt.datetime.fromtimestamp(seen / 1e6, dt.UTC)
            if isinstance(seen, int)
            else dt.datetime.fromisoformat(seen)
        )
        return (
            claimed if abs(dt.datetime.fromisoformat(claimed) - server) < _MAX_CLOCK_ERROR else seen
        )
    except (TypeError, ValueError, OverflowError, OSError):
        return seen or claimed


def _content(record: Any) -> Post:
    return {
        "text": dig(record, "text") or "",
        "reply_to": dig(record, "reply.parent.uri"),
        "quote_of": dig(record, "embed.record.uri", "embed.record.record.uri"),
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
                "repost_of": uri,
                "reply_to": None,
                "quote_of": None,
            }
        )
    else:
        time = _time(dig(view, "record.createdAt"), dig(view, "indexedAt"))
        yield post | _account(dig(view, "author")) | {"id": uri, "time": time}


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
            "time": _time(dig(record, "createdAt"), dig(event, "time_us")),
            "repost_of": dig(record, "subject.uri") if collection == _REPOST else None,
        }


VIEWS = RecordFormat(
    "Bluesky", [("uri", "author.did", "record"), ("post.uri", "post.record")], _read_view, finish
)
JETSTREAM = RecordFormat("Bluesky Jetstream", [("did", "time_us")], _read_event, finish)
