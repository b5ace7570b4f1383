"""Reddit comments and submissions, as in the Pushshift dumps and the API."""

import pyarrow as pa
import pyarrow.compute as pc

from ..reading.cells import NOBODY, joined, mask, matches, unescape_entities, without
from .base import ColumnFormat, Draft

_GONE = pa.array(["[deleted]", "[removed]", "[ Removed by Reddit ]", "[deleted by user]"])


def _words(texts: pa.Array) -> pa.Array:
    texts = unescape_entities(without(texts, mask(pc.is_in(texts, _GONE))).fill_null(""))
    # Lines that start with > are someone else's words; >!this!< is a spoiler.
    return pc.replace_substring_regex(texts, r"(?m)^ *>([^!\n].*)?$\n*", "")


def _finish(draft: Draft) -> Draft:
    submission = draft["title"].is_valid()
    bare = pc.replace_substring_regex(draft["id"], "^t[13]_", "")
    thread = pc.replace_substring_regex(draft["thread"], "^t3_", "")
    author = without(draft["source"], mask(pc.is_in(draft["source"], NOBODY)))
    text = joined(_words(draft["title"]), "\n\n", _words(draft["body"]))
    path = pc.if_else(submission, bare, joined(thread, "/_/", bare))
    parent = draft["reply_to"]
    return draft | {
        "id": joined(pc.if_else(submission, "t3_", "t1_"), bare),  # as links name them
        "source": author,
        "source_id": joined("reddit:", pc.ascii_lower(author)),
        "text": pc.utf8_trim_whitespace(text),
        # Some dumps give the parent as a number, which names nothing.
        "reply_to": pc.if_else(matches(parent, "^t[13]_"), parent, draft["thread"]),
        "url": joined("https://www.reddit.com/comments/", path),
    }


POSTS = ColumnFormat(
    "Reddit",
    marks=[
        ("subreddit", "created_utc", "body"),
        ("subreddit", "created_utc", "title"),
        ("link_id", "parent_id", "body"),
        ("title", "selftext"),
    ],
    paths={
        "id": ("id",),
        "source": ("author",),
        "time": ("created_utc",),
        "title": ("title",),
        "body": ("body", "selftext", "text"),
        "reply_to": ("parent_id",),
        "thread": ("link_id",),
        "repost_of": ("crosspost_parent",),
        "source_created": ("author_created_utc",),
    },
    finish=_finish,
)
