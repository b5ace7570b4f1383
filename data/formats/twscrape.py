"""Tweets as twscrape and snscrape write them after parsing."""

from . import twitter
from .base import ColumnFormat

TWEETS = ColumnFormat(
    "twscrape",
    marks=[("id", "rawContent", "user.username")],
    paths={
        "id": ("id_str", "id"),
        "source": ("user.username",),
        "source_id": ("user.id_str", "user.id"),
        "time": ("date",),
        "text": ("retweetedTweet.rawContent", "rawContent"),
        "reply_to": ("inReplyToTweetIdStr", "inReplyToTweetId"),
        "repost_of": ("retweetedTweet.id_str", "retweetedTweet.id"),
        "quote_of": ("quotedTweet.id_str", "quotedTweet.id"),
        "language": ("lang",),
        "source_verified": ("user.verified",),
        "source_followers": ("user.followersCount",),
        "source_created": ("user.created",),
    },
    finish=twitter.finish,
)
