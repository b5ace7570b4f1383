"""Twitter API v1.1: tweets, and the notices that a stream mixes in."""

from collections.abc import Iterator
from typing import Any

from . import twitter
from .base import ColumnFormat, RecordFormat, Skip, dig

_TEXT = ("extended_tweet.full_text", "full_text", "text")

TWEETS = ColumnFormat(
    "Twitter v1.1",
    marks=[
        ("id_str", "created_at", "user.id_str"),
        ("id_str", "created_at", "user.screen_name"),
        ("id_str", "truncated"),
        ("id", "retweeted_status.id"),
        ("id", "extended_tweet.full_text"),
        ("id", "created_at", "user.id", "user.screen_name", "in_reply_to_status_id"),
    ],
    paths={
        "id": ("id_str", "id"),
        "source": ("user.screen_name",),
        "source_id": ("user.id_str", "user.id"),
        "time": ("created_at", "timestamp_ms"),
        # A retweet's own text is cut short.
        "text": (*(f"retweeted_status.{path}" for path in _TEXT), *_TEXT),
        "reply_to": ("in_reply_to_status_id_str", "in_reply_to_status_id"),
        "repost_of": ("retweeted_status.id_str", "retweeted_status.id"),
        "quote_of": ("quoted_status_id_str", "quoted_status_id"),
        "language": ("lang",),
        "source_verified": ("user.verified",),
        "source_followers": ("user.followers_count",),
        "source_created": ("user.created_at",),
    },
    finish=twitter.finish,
)

_NOTICES = (
    "delete",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "warning",
    "disconnect",
)


def _read_notice(record: Any) -> Iterator[Skip]:
    deleted = dig(record, "delete.status.id_str", "delete.status.id")
    yield Skip("deletion notice", str(deleted)) if deleted else Skip("stream notice")


NOTICES = RecordFormat(TWEETS.name, [(notice,) for notice in _NOTICES], _read_notice)
