"""Tweets and Bluesky posts as twitwi and minet write them."""

import pyarrow as pa
import pyarrow.compute as pc

from ..reading.cells import joined, mask, without
from . import bluesky, twitter
from .base import ColumnFormat, Draft


def _own_words(texts: pa.Array, quoted: pa.Array) -> pa.Array:
    """Without the quoted post, which is pasted in as `« name: its text — its link »`."""
    own = pc.replace_substring_regex(texts, r"(?s)\s*« @?[\w.:-]+: .* — https?://\S+ »", "")
    return pc.if_else(quoted.is_valid(), own, texts)


def _finish_tweets(draft: Draft) -> Draft:
    text, retweeted = draft["text"], draft["repost_of"]
    original = pc.replace_substring_regex(text, r"^RT @\w+: ", "")
    text = _own_words(
        pc.if_else(retweeted.is_valid(), original, text), pc.coalesce(draft["quote_of"], retweeted)
    )
    return twitter.finish_unescaped(draft | {"text": text})


def _finish_bluesky(draft: Draft) -> Draft:
    """A repost's row is the original's, with the reposter added."""
    repost = mask(draft["reposter_id"].is_valid())
    reposts = {
        "id": joined(draft["id"], bluesky.REPOSTED_BY, draft["reposter_id"]),
        "source": draft["reposter"],
        "source_id": draft["reposter_id"],
        "time": draft["repost_time"],
    }
    return bluesky.finish(
        draft
        | {name: pc.if_else(repost, reposts[name], draft[name]) for name in reposts}
        | {
            name: without(draft[name], repost)
            for name in ("reply_to", "quote_of", "source_created", "seen")
        }
        | {
            "repost_of": without(draft["id"], ~repost),
            "text": pc.coalesce(draft["text"], _own_words(draft["shown"], draft["quote_of"])),
        }
    )


TWEETS = ColumnFormat(
    "twitwi",
    marks=[("id", "text", "timestamp_utc", "user_screen_name")],
    paths={
        "id": ("id",),
        "source": ("user_screen_name",),
        "source_id": ("user_id",),
        "time": ("timestamp_utc",),
        "text": ("text",),
        "reply_to": ("to_tweetid",),
        "repost_of": ("retweeted_id",),
        "quote_of": ("quoted_id",),
        "language": ("lang",),
        "source_verified": ("user_verified",),
        "source_followers": ("user_followers",),
        "source_created": ("user_timestamp_utc",),
    },
    finish=_finish_tweets,
)
BLUESKY_POSTS = ColumnFormat(
    "twitwi Bluesky",
    marks=[("uri", "timestamp_utc", "user_did")],
    paths={
        "id": ("uri",),
        "source": ("user_handle",),
        "source_id": ("user_did",),
        "time": ("timestamp_utc",),
        "text": ("original_text",),
        "shown": ("text",),
        "seen": ("indexed_at_utc",),
        "reply_to": ("to_post_uri",),
        "quote_of": ("quoted_uri",),
        "language": ("user_langs",),
        "source_created": ("user_timestamp_utc",),
        "reposter": ("repost_by_user_handle",),
        "reposter_id": ("repost_by_user_did",),
        "repost_time": ("repost_timestamp_utc",),
    },
    finish=_finish_bluesky,
)
