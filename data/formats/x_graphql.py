"""X's own GraphQL responses, as Zeeschuimer captures them and twscrape receives them."""

from collections.abc import Iterator
from typing import Any

from . import twitter, wrappers
from .base import Inner, Post, RecordFormat, Skip, dig

_TEXT = ("note_tweet.note_tweet_results.result.text", "legacy.full_text")


def _unwrapped(result: Any) -> Any:
    return dig(result, "tweet") or result


def _post(result: Any) -> Post | Skip:
    tweet = _unwrapped(result)
    if not dig(tweet, "legacy"):
        return Skip("unavailable post")
    user = dig(tweet, "core.user_results.result")
    original = _unwrapped(dig(tweet, "legacy.retweeted_status_result.result"))
    return {
        "id": dig(tweet, "rest_id", "legacy.id_str"),
        "source": dig(user, "core.screen_name", "legacy.screen_name"),
        "source_id": dig(tweet, "legacy.user_id_str") or dig(user, "rest_id"),
        "time": dig(tweet, "legacy.created_at"),
        "text": dig(original, *_TEXT) or dig(tweet, *_TEXT),
        "reply_to": dig(tweet, "legacy.in_reply_to_status_id_str"),
        "repost_of": dig(original, "rest_id") or dig(tweet, "legacy.retweeted_status_id_str"),
        "quote_of": dig(tweet, "legacy.quoted_status_id_str"),
        "language": dig(tweet, "legacy.lang"),
        # Not `is_blue_verified`, which anyone can buy.
        "source_verified": dig(user, "verification.verified", "legacy.verified"),
        "source_followers": dig(user, "legacy.followers_count", "relationship_counts.followers"),
        "source_created": dig(user, "core.created_at", "legacy.created_at"),
    }


def _walk(node: Any) -> Iterator[Post | Skip]:
    """The outermost tweets, wherever the endpoint put them."""
    if isinstance(node, list):
        for child in node:
            yield from _walk(child)
    elif isinstance(node, dict):
        if "tweet_results" in node or "tweetResult" in node:
            yield _post(dig(node, "tweet_results.result", "tweetResult.result"))
        elif dig(node, "legacy.full_text") is not None or dig(node, "tombstone"):
            yield _post(node)
        elif "cursorType" in node:
            yield Skip("cursor")
        elif "user_results" in node or dig(node, "__typename") == "User":
            yield Skip("account or list")
        else:
            yield from _walk([child for child in node.values() if isinstance(child, dict | list)])


def _read(record: Any) -> Iterator[Post | Skip | Inner]:
    platform = dig(record, "source_platform")
    if platform not in (None, "twitter.com", "x.com"):
        yield Skip("Zeeschuimer item from another platform")
    else:
        # Many other services answer with a `data` field.
        yield from list(_walk(record)) or wrappers.read(record)


RESPONSES = RecordFormat(
    "X GraphQL",
    [
        ("rest_id", "legacy"),
        ("tweet.rest_id",),
        ("entryId", "content"),
        ("tweet_results",),
        ("data",),
    ],
    _read,
    twitter.finish,
)
