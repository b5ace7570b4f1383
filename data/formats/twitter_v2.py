"""Twitter API v2: pages, stream events, and tweets as twarc2 flattens them."""

from collections.abc import Iterator, Mapping
from typing import Any

from . import twitter
from .base import Post, RecordFormat, Skip, dig, items

_TEXT = ("note_tweet.text", "text")


def _post(tweet: Any, users: Mapping[str, Any], tweets: Mapping[str, Any]) -> Post:
    links = {str(dig(link, "type")): link for link in items(tweet, "referenced_tweets")}
    retweeted = dig(links, "retweeted.id")
    original = tweets.get(str(retweeted)) or links.get("retweeted")
    account = dig(tweet, "author_id", "author.id")
    author = dig(tweet, "author") or users.get(str(account))
    return {
        "id": dig(tweet, "id"),
        "source": dig(author, "username") or dig(tweet, "username"),
        "source_id": account,
        "time": dig(tweet, "created_at"),
        "text": dig(original, *_TEXT) or dig(tweet, *_TEXT),
        "reply_to": dig(links, "replied_to.id"),
        "repost_of": retweeted,
        "quote_of": dig(links, "quoted.id"),
        "language": dig(tweet, "lang"),
        "source_verified": dig(author, "verified"),
        "source_followers": dig(author, "public_metrics.followers_count"),
        "source_created": dig(author, "created_at"),
    }


def _read_page(page: Any) -> Iterator[Post | Skip]:
    users, tweets = (
        {str(dig(each, "id")): each for each in items(page, path)}
        for path in ("includes.users", "includes.tweets")
    )
    data = dig(page, "data")
    if not data:
        yield Skip("page without results")
        return
    for entry in data if isinstance(data, list) else [data]:
        if deleted := dig(entry, "delete.tweet.id"):
            yield Skip("deletion notice", str(deleted))
        elif dig(entry, "tweet_count") is not None:
            yield Skip("count of tweets")
        elif dig(entry, "text") is None and dig(entry, "name", "username"):
            yield Skip("account or list")
        else:
            yield _post(entry, users, tweets)


def _read_flattened(tweet: Any) -> Iterator[Post]:
    yield _post(tweet, {}, {})


FLATTENED = RecordFormat(
    "Twitter v2",
    [
        ("id", "text", "referenced_tweets"),
        ("id", "text", "edit_history_tweet_ids"),
        ("id", "text", "__twarc"),
        ("id", "text", "author_id", "public_metrics"),
        ("id", "text", "author_id", "conversation_id"),
        ("id", "text", "author_id", "author.username"),
    ],
    _read_flattened,
    twitter.finish,
)
PAGES = RecordFormat(
    FLATTENED.name,
    [
        ("data", "includes"),
        ("data", "__twarc"),
        ("data", "matching_rules"),
        ("data.id", "data.text", "data.author_id"),
        ("data.id", "data.text", "data.edit_history_tweet_ids"),
        ("data.delete.tweet",),
        ("meta.result_count",),
        ("meta.total_tweet_count",),
    ],
    _read_page,
    twitter.finish,
)
