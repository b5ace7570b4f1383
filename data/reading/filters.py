"""Keep one event's posts from a dump that holds more."""

import datetime as dt
import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .cells import mask
from .options import ReadOptions
from .times import parse_time


def time_window(options: ReadOptions) -> tuple[dt.datetime | None, dt.datetime | None]:
    since, until = (
        bound and parse_time(bound, options) for bound in (options.since, options.until)
    )
    if since and until and since >= until:
        raise InputError(f"--since {options.since} is not before --until {options.until}")
    return since or None, until or None


def apply_filters(posts: pa.Table, options: ReadOptions) -> tuple[pa.Table, Counter[str]]:
    """The posts that are kept, and how many were left out for each reason."""
    left_out: Counter[str] = Counter()

    def drop(reason: str, unwanted: pa.ChunkedArray) -> None:
        nonlocal posts
        dropped = mask(unwanted.combine_chunks())
        if dropped.any():
            left_out[reason] += int(dropped.sum())
            posts = posts.filter(~dropped)

    since, until = time_window(options)
    if since or until:
        drop("no time to filter by", posts["time"].is_null())
    if since:
        drop("before --since", pc.less(posts["time"], since))
    if until:
        drop("not before --until", pc.greater_equal(posts["time"], until))
    if options.language:
        codes = re.findall(r"(?:^|,)\s*([^-_,\s]+)", ",".join(options.language).lower())
        other = pc.invert(pc.is_in(posts["language"], pa.array(codes, pa.string())))
        drop("in another language", pc.and_(other, posts["language"].is_valid()))
    if options.match:
        phrases = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", each) for each in options.match)
        found = pc.match_substring_regex(posts["text"], phrases, ignore_case=True)
        # A repost without words is judged by its original, which may be in another block.
        wordless = pc.and_(posts["repost_of"].is_valid(), pc.equal(posts["text"], ""))
        drop("without the --match text", pc.invert(pc.or_(found, wordless)))
    return posts, left_out
