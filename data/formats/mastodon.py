"""Mastodon statuses."""

import html
import re
from collections.abc import Iterator
from typing import Any

from .base import Post, RecordFormat, dig

# Newer servers repeat a quoted post's link in a paragraph of its own.
_QUOTE_LINE = re.compile(r'^<p class="quote-inline">.*?</p>')
_BREAK = re.compile(r"<br ?/?>|</(p|li|blockquote|h\d)>")
_TAG = re.compile(r"<[^<>]*>")


def _id(account: Any, status: Any) -> str | None:
    """Each server numbers statuses for itself; with the account's number, two never clash.

    The global `uri` cannot serve, as a reply names its parent by these numbers alone.
    """
    return f"mastodon:{account}:{status}" if status else None


def _status_id(status: Any) -> str | None:
    return _id(dig(status, "account.id"), dig(status, "id"))


def _text(status: Any) -> str:
    content = _QUOTE_LINE.sub("", str(dig(status, "content") or ""))
    words = html.unescape(_TAG.sub("", _BREAK.sub(" ", content)))
    return f"{dig(status, 'spoiler_text') or ''} {words}".strip()


def _handle(account: Any) -> Any:
    """`name@server`. The server that was asked leaves its own name out."""
    handle = dig(account, "acct", "username")
    server = re.match(r"https?://([^/]+)", str(dig(account, "url")))
    return f"{handle}@{server[1]}" if handle and server and "@" not in str(handle) else handle


def _read(status: Any) -> Iterator[Post]:
    account, original = dig(status, "account"), dig(status, "reblog")
    yield {
        "id": _status_id(status),
        "source": _handle(account),
        "source_id": dig(account, "url"),
        "time": dig(status, "created_at"),
        "text": _text(original or status),
        "reply_to": _id(dig(status, "in_reply_to_account_id"), dig(status, "in_reply_to_id")),
        "repost_of": _status_id(original),
        "quote_of": _status_id(dig(status, "quote.quoted_status", "quote")),
        "url": dig(status, "url"),
        "language": dig(original or status, "language"),
        "source_followers": dig(account, "followers_count"),
        "source_created": dig(account, "created_at"),
    }


STATUSES = RecordFormat("Mastodon", [("account.acct", "content")], _read)
