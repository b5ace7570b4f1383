"""What a path cannot say. Each function mends the typed columns of one platform's posts."""

import datetime as dt
import re
from collections.abc import Callable
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..reading.cells import changed, joined, mask, matches, replaced, without
from ..reading.post_ids import from_post_links
from .layout import Platform


class PostColumns(dict[str, pa.Array]):
    """Posts by column. One that the records lack reads as empty text."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def __missing__(self, name: str) -> pa.Array:
        return pa.nulls(self.rows, pa.string())


def _twitter(posts: PostColumns) -> None:
    # Gnip and twint give a tag or a link that ends in the id, and rtweet puts an x before it.
    for name in posts.keys() & {"id", "source_id", "reply_to", "repost_of", "quote_of", "deleted"}:
        if not pc.all(pc.ascii_is_decimal(posts[name])).as_py():
            posts[name] = pc.replace_substring_regex(posts[name], r"^(x|.*[:/])(\d+)$", r"\2")
    ids, handle, account = posts["id"], posts["source"], posts["source_id"]
    # A retweet of a reply, a quote or an edit may repeat that tweet's links.
    for name in posts.keys() & {"reply_to", "quote_of", "edit_of"}:
        posts[name] = without(posts[name], mask(posts["repost_of"].is_valid()))
    if "edit_of" in posts and "time" in posts:
        posts["edit_of"] = without(posts["edit_of"], mask(pc.equal(posts["edit_of"], ids)))
        posts["edited"] = without(posts["time"], mask(posts["edit_of"].is_null()))
    if "source_verified" in posts:
        bought = mask(pc.equal(posts["verified_type"], "blue"))
        posts["source_verified"] = pc.and_(posts["source_verified"], ~bought)
    link = joined("https://x.com/", handle.fill_null("i"), "/status/", ids)
    posts["url"] = pc.coalesce(posts["url"], link)
    posts["source"] = pc.coalesce(handle, account)
    posts["source_id"] = joined("twitter:", account)


_BLUESKY_POST = r"^at://([^/]+)/app\.bsky\.feed\.post/([^/#]+)$"
_TWITTER_FOUNDED = dt.datetime(2006, 1, 1, tzinfo=dt.UTC)  # people import their old tweets
_MAX_CLOCK_ERROR = dt.timedelta(hours=1)
_SHOWN_LINK = re.compile(r"(?<![\w/@.])((?:[\w-]+\.)+[a-z]{2,}(?:/\S*?)?)(?:\.\.\.|…)?(?!\S)")


def _bluesky(posts: PostColumns) -> None:
    if "claimed" in posts:
        # The author's app sets the time. Where that cannot be true, the server's stands.
        claimed, seen = posts["claimed"], posts["seen"].cast(posts["claimed"].type)
        ahead = mask(pc.greater(pc.subtract(claimed, seen), _MAX_CLOCK_ERROR))
        unlikely = ahead | mask(pc.less(claimed, _TWITTER_FOUNDED))
        posts.setdefault("time", pc.coalesce(without(claimed, unlikely), seen))
        posts["edited"] = without(seen, ~mask(pc.equal(posts["operation"], "update")))
    if "verified_type" in posts:
        posts["source_verified"] = pc.equal(posts["verified_type"], "valid")
    if "quoted" not in posts:  # feeds and lists are embedded as posts are
        posts["quote_of"] = without(posts["quote_of"], ~matches(posts["quote_of"], r"feed\.post/"))
    ids = without(posts["id"], ~matches(posts["id"], _BLUESKY_POST))
    path = pc.replace_substring(pc.utf8_slice_codeunits(ids, 5), "/app.bsky.feed.post/", "/post/")
    posts["url"] = joined("https://bsky.app/profile/", path)
    linked = mask(pc.and_(posts["links"].is_valid(), posts["text"].is_valid()))
    texts, links = (posts[name].filter(linked).to_pylist() for name in ("text", "links"))
    whole = pa.array(list(map(_with_whole_links, texts, map(str.split, links))), pa.string())
    posts["text"] = pc.replace_with_mask(posts["text"], linked, whole)


def _with_whole_links(text: str, links: list[str]) -> str:
    """Bluesky shows a link cut short and without its scheme, where it would pass for words."""
    return _SHOWN_LINK.sub(
        lambda shown: next((link for link in links if shown[1] in link), shown[0]), text
    )


def _mastodon(posts: PostColumns) -> None:
    # The server that was asked leaves its own name out of a handle.
    servers = changed(posts["source_id"], r"^https?://[\w.-]+/", lambda url: urlsplit(url).netloc)
    local = ~mask(pc.match_substring(posts["source"], "@")) & mask(servers.is_valid())
    posts["source"] = pc.if_else(local, joined(posts["source"], "@", servers), posts["source"])


def _reddit(posts: PostColumns) -> None:
    title = posts["title"]  # a permalink names the thread, and then the comment
    for name, place in (("thread", r"(?P<it>\w+)"), ("id", r"\w+/[^/]*/(?P<it>\w+)/?$")):
        found = from_post_links(posts["address"], "it", f"/comments/{place}")
        posts[name] = pc.coalesce(posts[name], found)
    # Tables that mix both kinds repeat a thread's title, or put "Comment", in a comment's row.
    submission = mask(posts["title"].is_valid()) & ~mask(pc.equal(title, "Comment"))
    submission &= mask(posts["reply_to"].is_null())
    posts["title"] = without(title, ~submission)
    bare, thread = (replaced(posts[name], "^t[13]_", "") for name in ("id", "thread"))
    bare = without(bare, matches(bare, r"[\W_]"))  # a script's own id stays as it is
    as_linked = joined(pc.if_else(submission, "t3_", "t1_"), bare)
    posts["id"] = pc.coalesce(as_linked, posts["id"])
    path = pc.if_else(submission, bare, joined(thread, "/_/", bare))
    posts["url"] = joined("https://www.reddit.com/comments/", path)
    # Some dumps give the parent as the number that its id spells in base 36.
    parent = changed(posts["reply_to"], r"^\d{8,18}$", lambda n: np.base_repr(int(n), 36).lower())
    kind = pc.if_else(mask(pc.equal(parent, thread)), "t3_", "t1_")
    parent = pc.if_else(matches(parent, r"[\W_]"), parent, joined(kind, parent))
    posts["reply_to"] = without(pc.coalesce(parent, joined("t3_", thread)), submission)
    posts["links"] = without(posts["links"], matches(posts["links"], r"reddit\.com/r/"))
    # PRAW's scripts print the author of a deleted account as None.
    posts["source"] = without(posts["source"], mask(pc.equal(posts["source"], "None")))
    posts["source_id"] = joined("reddit:", pc.ascii_lower(posts["source"]))


FINISH: dict[Platform, Callable[[PostColumns], None]] = {
    "twitter": _twitter,
    "bluesky": _bluesky,
    "mastodon": _mastodon,
    "reddit": _reddit,
}
