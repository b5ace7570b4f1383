"""The plain layout: any table or flat JSON with a column of text."""

from collections.abc import Mapping

from ..reading.cells import as_text, matches
from ..reading.fields import Fields
from ..reading.headers import spellings
from ..reading.times import pick_time
from .base import Draft

NAME = "plain"
ALIASES = {
    # In a table of comments, `post_id` is the post that was commented on.
    "id": ("id_str", "tweet_id", "status_id", "comment_id", "message_id", "post_id"),
    "source": (
        *("screen_name", "user_screen_name", "username", "user_username", "author_username"),
        *("handle", "user_handle", "author_handle", "author", "user", "account", "author_name"),
        *("user_id", "author_id", "account_id"),
    ),
    "source_id": (),
    "time": (
        *("created_at", "timestamp", "datetime", "date", "created", "created_utc", "created_time"),
        *(
            "posted_at",
            "published_at",
            "published",
            "tweet_created_at",
            "timestamp_utc",
            "time_utc",
            "time.$date",  # as MongoDB exports them
            "created_at.$date",
        ),
    ),
    "text": ("full_text", "tweet", "tweet_text", "content", "raw_content", "body", "post_text"),
    "reply_to": (
        *("reply_to_id", "in_reply_to", "in_reply_to_id", "in_reply_to_status_id_str"),
        *("in_reply_to_status_id", "in_reply_to_tweet_id", "reply_to_status_id", "parent_id"),
    ),
    "repost_of": ("retweet_of", "retweeted_id", "retweeted_status_id", "retweet_status_id"),
    "quote_of": ("quoted_id", "quoted_status_id"),
    "url": ("permalink", "tweet_url", "post_url", "status_url"),
    "language": ("lang",),
    "source_verified": ("user_verified", "author_verified"),
    "source_followers": ("user_followers", "user_followers_count", "followers_count", "followers"),
    "source_created": ("user_created_at", "user_created", "account_created_at"),
    "claim": (),
    "attitude": (),
    "uncertainty": (),
    "independence": (),
}
_TWITTER_APP = r"^(<a href=|Twitter (for|Web) )"


def read(fields: Fields, chosen: Mapping[str, str]) -> Draft:
    names = spellings(ALIASES, chosen)
    found = {ours: fields.pick(names[ours]) for ours in names}
    found["time"] = pick_time(fields, names["time"])
    # In tables of tweets, `source` is the app that the tweet was sent from.
    if "source" in fields and "source" not in chosen:
        sample = as_text(fields.columns["source"][:1000])
        if matches(sample, _TWITTER_APP).any():
            found["source"] = fields.pick(names["source"][1:])
    return {ours: column for ours, column in found.items() if column is not None}
