"""Gnip activity streams."""

import re
from collections.abc import Iterator
from typing import Any

from . import twitter
from .base import Post, RecordFormat, Skip, dig

_TEXT = ("long_object.body", "body")


def _last_part(name: Any) -> str | None:
    """The number that ends `tag:search.twitter.com,2005:123` or a link."""
    return re.split("[:/]", str(name))[-1] if name else None


def _read(record: Any) -> Iterator[Post | Skip]:
    verb = dig(record, "verb")
    if verb == "delete":
        yield Skip("deletion notice", _last_part(dig(record, "object.id")))
    elif verb not in ("post", "share"):
        yield Skip("stream notice")
    else:
        # Ordinary posts have an `object` too.
        original = dig(record, "object") if verb == "share" else None
        yield {
            "id": _last_part(dig(record, "id")),
            "source": dig(record, "actor.preferredUsername"),
            "source_id": _last_part(dig(record, "actor.id")),
            "time": dig(record, "postedTime"),
            "text": dig(original, *_TEXT) or dig(record, *_TEXT),
            "reply_to": _last_part(dig(record, "inReplyTo.link")),
            "repost_of": _last_part(dig(original, "id")),
            "quote_of": _last_part(dig(record, "twitter_quoted_status.id")),
            "language": dig(record, "twitter_lang"),
            "source_verified": dig(record, "actor.verified"),
            "source_followers": dig(record, "actor.followersCount"),
            "source_created": dig(record, "actor.postedTime"),
        }


ACTIVITIES = RecordFormat(
    "Gnip",
    [("verb", "actor.id"), ("verb", "postedTime"), ("verb", "object.id")],
    _read,
    twitter.finish,
)
