"""From a draft to the columns of `schema.POSTS`."""

import contextlib
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pycld2

from ..arrays import Bools
from ..errors import InputError
from ..formats.layout import Layout
from ..formats.platforms import FINISH, PostColumns
from ..schema import TIME, with_kept
from .cells import (
    FORMULA_ERROR,
    NOBODY,
    as_flag,
    as_number,
    as_text,
    changed,
    composed,
    distinct,
    is_empty,
    joined,
    mask,
    matches,
    replaced,
    spaced,
    tidy,
    without,
)
from .drafting import Draft
from .fields import is_given
from .identifiers import content_ids, read_ids
from .options import ReadOptions
from .post_ids import checked_times, linked_posts, tweet_times
from .text import own_words, plain_text, with_title
from .times import UNDATED, VAGUE_ZONE, as_time

ROUNDED_IDS = (
    "ids were rounded by a spreadsheet or a float column (such as 1.44072E+18), so posts are told"
    " apart by their content and some links between them are lost; export the ids as text"
)
MAX_TEXT_BYTES = 1 << 20  # the longest posts of any platform are a tenth of it
_SCORE_RANGES = {"attitude": (-1, 1), "uncertainty": (0, 1), "independence": (0, 1)}
_LINKS = ("reply_to", "repost_of", "quote_of", "edit_of")
_IDS = ("id", "source_id", "thread", "chat", "deleted", "deleted_source", "shared_id", *_LINKS)
_NO_LANGUAGE = pa.array(["", "und", "unknown", "zxx", "qam", "qct", "qht", "qme", "qst"])
_LANGUAGE_CODES = {name.upper(): code.partition("-")[0] for name, code in pycld2.LANGUAGES}
_REMOVED = r"(?i)^\[ ?(deleted|removed)( by \w+)? ?\]$"
_YOUTUBE_REPLY = r"^(Ug|z[12])[\w-]+\.[\w-]+$"  # its parent's id, a dot and its own
_NO_POST = pa.array(["[]", "-1", "false", "False", "FALSE", "root"])


@dataclass
class Conformer:
    """Types a draft's columns. `from_cells` says that it is from a CSV file or a workbook."""

    layout: Layout
    rows: int
    from_cells: bool
    options: ReadOptions
    faults: dict[int, str] = field(default_factory=dict)  # the rows that cannot be used, and why
    notes: list[str] = field(default_factory=list)

    def typed(self, draft: Draft) -> PostColumns:
        """The draft's columns in their types, as their platform would have them."""
        if self.layout.timezone and self.options.timezone == "UTC":
            self.options = msgspec.structs.replace(self.options, timezone=self.layout.timezone)
        self._rounded = np.zeros(self.rows, bool)
        posts = PostColumns(self.rows)
        for name, cells in draft.columns.items():
            if not is_empty(cells) and name not in ("date", "zone"):
                posts[name] = self._column(name, cells, draft)
        if "url" in posts and (self._rounded.any() or not {"id", "source"} <= posts.keys()):
            self._read_addresses(posts, draft)
        unsure = "time" in draft.guessed or self.layout.platform == "tiktok"
        if unsure or ("url" in draft.guessed and "time" not in draft.columns):
            self._check_times(posts, draft)
        for name in posts.keys() & {"id", "reply_to"} if "chat" in posts else ():
            posts[name] = pc.coalesce(joined(posts["chat"], ":", posts[name]), posts[name])
        if self.layout.platform in FINISH:
            FINISH[self.layout.platform](posts)
        tweets = "tweet" in "".join(draft.origins.get("id", [])).lower()
        if (tweets or self.layout.platform == "twitter") and "time" not in posts:
            posts["time"] = tweet_times(without(posts["id"], self._rounded))
            draft.origins["time"] = draft.origins.get("id", [])
        return posts

    def posts(self, draft: Draft) -> tuple[pa.Table, Bools]:
        """Every row as a post, and which rows of a table have no id, source, time or text."""
        posts, schema = self.typed(draft), with_kept(self.options.keep)
        if (dotted := matches(posts["id"], _YOUTUBE_REPLY)).any():
            parents = replaced(without(posts["id"], ~dotted), r"\..*", "")
            posts["reply_to"] = pc.coalesce(posts["reply_to"], parents)
        if "reply_to" in posts:  # some name the thread that a post is in, even for its first
            first = mask(pc.equal(posts["reply_to"], posts["id"]))
            posts["reply_to"] = without(posts["reply_to"], first)
        if "text" in draft.guessed and not self.layout.platform and self.layout.markup == "html":
            posts["text"] = own_words(posts["text"], posts["id"])
        if "title" in posts:
            posts["text"] = with_title(posts["title"], posts["text"])
        posts["text"] = text = pc.ascii_trim_whitespace(posts["text"].fill_null(""))
        posts["source"] = pc.coalesce(posts["source"], posts["source_id"])
        silent_quotes = "quote_of" in posts and not is_given(text).all()
        if "shared_text" in self.layout.columns and ("shared_text" in posts or silent_quotes):
            self._link_shares(posts)
        for each in schema:
            posts.setdefault(each.name, pa.nulls(self.rows, each.type))
        if "reposted" in posts or "forwarded_from" in posts:
            self._link_reposts(posts)
        too_long = mask(pc.greater(pc.binary_length(text), MAX_TEXT_BYTES))
        self._refuse("text", text, too_long, "within the limit of 1 MB")
        blank = mask(pc.equal(text, "")) & self.from_cells
        for name in ("id", "claim", "time", "repost_of"):
            blank &= mask(posts[name].is_null())
        if posts["id"].null_count or self._rounded.any():
            ids, hashes = posts["id"], content_ids(posts)
            kept_apart = pc.if_else(self._rounded, joined(ids, "~", hashes), ids)
            posts["id"] = pc.coalesce(kept_apart, hashes)
            built = self._rounded & matches(posts["url"], r"(0|\+\d\d)$")
            posts["url"] = without(posts["url"], built)
        return pa.Table.from_arrays([posts[name] for name in schema.names], schema=schema), blank

    def _column(self, name: str, cells: pa.Array, draft: Draft) -> pa.Array:
        if name == "time":
            times, unread = as_time(cells, self.options, draft.columns.get("zone"))
            if unread.any() and (undated := unread & matches(as_text(cells), UNDATED)).any():
                example = cells[int(undated.argmax())].as_py()
                self.notes.append(f"times like {example!r:.40} are no dates and were left empty")
                unread &= ~undated
            if unread.any():
                vague = unread & matches(as_text(cells), VAGUE_ZONE)
                self._refuse(name, cells, unread, "a date or time")
                self._refuse(name, cells, vague, "in a clear zone; name it with --timezone")
            return times
        if name in ("edited", "claimed", "seen"):  # Reddit has `false` here, and Bluesky anything
            dated = without(cells, ~matches(as_text(cells), r"^\d{4}|\d:\d\d"))
            with contextlib.suppress(InputError):
                return as_time(dated, self.options)[0]
            return pa.nulls(self.rows, TIME)
        if name in _SCORE_RANGES:
            (scores, unread), (low, high) = as_number(cells), _SCORE_RANGES[name]
            outside = mask(pc.less(scores, low)) | mask(pc.greater(scores, high))
            self._refuse(name, cells, unread | outside, f"a number from {low} to {high}")
            return scores
        if name in _IDS:
            return self._ids(name, cells, draft)
        if name in ("text", "title", "shared_text"):
            return self._words(name, as_text(cells))
        if name in ("source_created", "source_followers"):
            is_time = name == "source_created"
            values, unread = as_time(cells, self.options) if is_time else _counts(cells)
            if unread.any():
                self.notes.append(f"some values of {name} could not be read and were left empty")
            return values
        return _SIMPLE.get(name, as_text)(cells)

    def _ids(self, name: str, cells: pa.Array, draft: Draft) -> pa.Array:
        ids, rounded = read_ids(cells, self.from_cells)
        self.notes += [ROUNDED_IDS] * bool(rounded.any())
        if name == "id":
            self._rounded = rounded
            return ids
        if name in _LINKS and not is_empty(ids):
            rounded |= mask(pc.is_in(ids, _NO_POST))
            # Zero stands for no post, unless the posts are numbered as rows are.
            if (zero := mask(pc.equal(ids, "0"))).any() and "id" in draft.columns:
                rounded |= zero & matches(as_text(draft.columns["id"]), r"^.{5}")
        return without(ids, rounded)

    def _words(self, name: str, texts: pa.Array) -> pa.Array:
        if self.from_cells:
            ruined = mask(pc.equal(texts, FORMULA_ERROR))
            self._refuse(name, texts, ruined, "the post: a spreadsheet took it for a formula")
        plain = plain_text(replaced(texts, _REMOVED, ""), self.layout.markup)
        omit = name == "text" and self.layout.omit
        return replaced(plain, omit, "") if omit else plain

    def _read_addresses(self, posts: PostColumns, draft: Draft) -> None:
        """A post's address names its author and its id, where the file lacks or rounded them."""
        handles, ids = linked_posts(posts["url"])
        addresses = joined(handles.fill_null(""), "/", ids)
        if distinct(addresses) <= 0.9 * distinct(posts["text"].filter(ids.is_valid())):
            return  # comments, with the address of the post that they are under
        if not posts.keys() & {"source", "source_id"}:
            posts["source"], draft.origins["source"] = handles, draft.origins["url"]
        # A repost's address may be its original's.
        authors = pc.ascii_lower(pc.utf8_ltrim(posts["source"], "@"))
        own = mask(pc.equal(authors, pc.ascii_lower(handles)))
        own &= ~matches(posts["url"], r"//t\.me/")  # each channel numbers its own
        if (found := own & (self._rounded | ("id" not in posts))).any():
            posts["id"], self._rounded = pc.if_else(found, ids, posts["id"]), self._rounded & ~found
            draft.origins["id"] = draft.origins.get("id", []) + draft.origins["url"]

    def _check_times(self, posts: PostColumns, draft: Draft) -> None:
        times, ids = posts.get("time", pa.nulls(self.rows, TIME)), posts["id"]
        times, done = checked_times(times, without(ids, self._rounded), posts["url"])
        if done:
            posts["time"] = times
            draft.origins["time"] = [f"{' or '.join(draft.origins.get('time', ['none']))} ({done})"]

    def _link_shares(self, posts: PostColumns) -> None:
        """A share is a repost if it adds no words, and otherwise a quote."""
        said, shared = posts["text"], pc.ascii_trim_whitespace(posts["shared_text"])
        wordless, shows = ~is_given(said), is_given(shared)
        posts["text"] = pc.if_else(wordless & shows, shared, said)
        original = pc.coalesce(posts["repost_of"], posts["quote_of"])
        silent = wordless | mask(pc.equal(said, shared)) | mask(pc.equal(posts["title"], shared))
        quotes = shows & ~silent & ~matches(said, r"(?i)^rt\b|(…|\.\.\.)$")
        reposted = without(pc.if_else(silent, original, posts["repost_of"]), quotes)
        posts["repost_of"] = pc.coalesce(reposted, without(posts["shared_id"], ~(silent & shows)))
        posts["quote_of"] = without(pc.if_else(quotes, original, posts["quote_of"]), silent)
        posts["reposted"] = pa.array(mask(as_flag(posts["reposted"])) | (silent & shows))

    def _link_reposts(self, posts: PostColumns) -> None:
        """Where the file says only that a post is a repost, its words stand for its original."""
        unlinked = mask(posts["forwarded_from"].is_valid()) | mask(as_flag(posts["reposted"]))
        unlinked &= ~matches(posts["text"], "^RT @")
        words = PostColumns(self.rows)
        words |= {"time": pa.nulls(self.rows, TIME), "text": posts["text"]}
        originals = without(joined("unknown:", content_ids(words)), ~unlinked)
        posts["repost_of"] = pc.coalesce(posts["repost_of"], originals)

    def _refuse(self, name: str, cells: pa.Array, unread: Bools, expected: str) -> None:
        if unread.any():
            shown = pc.utf8_slice_codeunits(as_text(cells.filter(unread)).fill_null(""), 0, 60)
            for row, cell in zip(np.flatnonzero(unread).tolist(), shown.to_pylist(), strict=True):
                self.faults[row] = f"{name} {cell!r} is not {expected}"


def _counts(cells: pa.Array) -> tuple[pa.Array, Bools]:
    numbers, unread = as_number(cells, whole=True)
    unread |= mask(pc.less(numbers, 0)) | mask(pc.greater(numbers, 1e15))
    return without(numbers, unread).cast(pa.int64(), safe=False), unread


def _sources(cells: pa.Array) -> pa.Array:
    names = replaced(composed(tidy(cells, names=True)), r"^b'([\w.]+)'$", r"\1")
    return without(names, mask(pc.is_in(names, NOBODY)))


def _link(cells: pa.Array) -> pa.Array:
    links = pc.ascii_trim_whitespace(as_text(cells))
    return without(links, ~matches(links, "^https?://"))


def _links(cells: pa.Array) -> pa.Array:
    """The web addresses in cells that list them in any way."""
    texts = replaced(as_text(cells), r"""[\s\[\]'"|]{2,}|[\t\n\[\]'"|]|[,;](\s|$|(http))""", r" \2")
    lists = pc.split_pattern(texts, " ")
    return spaced(_link(lists.flatten()), pc.list_parent_indices(lists).to_numpy(), len(cells))


def _languages(cells: pa.Array) -> pa.Array:
    """`en` for `en-GB` and `English`, and the first of several."""
    encoded = as_text(cells).dictionary_encode()
    codes = pc.replace_substring_regex(pc.utf8_lower(tidy(encoded.dictionary)), r"(?s)[-_|,].*", "")
    codes = changed(codes, "^.{4}", lambda name: _LANGUAGE_CODES.get(name.upper(), name))
    return without(codes, mask(pc.is_in(codes, _NO_LANGUAGE))).take(encoded.indices)


_SIMPLE = {
    "source": _sources,
    "url": _link,
    "links": _links,
    "language": _languages,
    "source_verified": as_flag,
    "claim": lambda cells: tidy(cells, names=True),
}
