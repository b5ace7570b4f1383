"""What a post's id and link tell of its time and author, whatever the file's columns say."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Floats
from ..schema import TIME
from .cells import is_empty, mask, matches, without

TWEET_LINK = r"\b(?:twitter|x)\.com/(?P<handle>\w+)/status(?:es)?/(?P<id>\d+)"
_POST_LINK = (
    r"(?:\b(?:twitter|x|facebook)\.com/|bsky\.app/profile/|\.[a-z]+/@)(?P<handle>[\w.:@-]+)"
    r"/(?:(?:status|statuses|posts?|videos?|photo)/)?(?P<id>[\w-]*\d[\w-]*|[\w-]{11,13})(?:$|[/?#])"
)
_NO_HANDLE = pa.array(["i", "user", "anyuser", "twitter", "x", "_"])  # any name leads to the tweet
_MOVED = "moved to the zone that the ids show"
# A tweet's id holds the millisecond at which it was made.
SNOWFLAKE = r"^[1-8]\d{16,18}$|^9\d{16,17}$"
_SNOWFLAKE_SHIFT, _SNOWFLAKE_EPOCH = 22, 1_288_834_974_657
_SECOND, ZONE_STEP, _WIDEST_ZONE, DAY = 1e6, 900e6, 14 * 3600e6, 86_400e6  # in microseconds


def in_micros(times: pa.Array) -> Floats:
    return times.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def tweet_times(ids: pa.Array) -> pa.Array:
    """When each id was made, if it is a tweet's."""
    numbers = without(ids, ~matches(ids, SNOWFLAKE)).cast(pa.int64())
    millis = pc.add(pc.shift_right(numbers, _SNOWFLAKE_SHIFT), _SNOWFLAKE_EPOCH)
    return millis.cast(pa.timestamp("ms", "UTC")).cast(TIME)


def zone_apart(times: Floats, exact: Floats) -> Bools:
    """Which times differ from the exact ones by a time zone, perhaps with their seconds cut."""
    gap = exact - times
    rest = (gap + _SECOND) % ZONE_STEP
    near = rest < np.where(times % (60 * _SECOND) == 0, 62, 3) * _SECOND
    return near & (np.abs(gap) <= _WIDEST_ZONE + ZONE_STEP)


def from_post_links(links: pa.Array, part: str, form: str) -> pa.Array:
    if not matches(links[:20], form).any():
        return pa.nulls(len(links), pa.string())
    return pc.struct_field(pc.extract_regex(links, form), part)


def linked_posts(links: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The handle and the id in each post's address."""
    handles, ids = (from_post_links(links, part, _POST_LINK) for part in ("handle", "id"))
    return without(handles, mask(pc.is_in(handles, _NO_HANDLE))), ids


def checked_times(times: pa.Array, ids: pa.Array, links: pa.Array) -> tuple[pa.Array, str]:
    """Times set right by the ids of tweets, and what was done to them, if anything."""
    # A retweet's link may be its original's, so the post's own id comes first.
    linked = from_post_links(links, "id", TWEET_LINK)
    exact = pc.coalesce(tweet_times(ids), tweet_times(linked))
    if is_empty(exact):
        return times, ""
    given, made = in_micros(times), in_micros(exact)
    apart, both = zone_apart(given, made), np.isfinite(given - made)
    if apart.sum() > 0.8 * both.sum():
        shifts = np.where(apart, np.round((made - given) / ZONE_STEP) * ZONE_STEP, 0)
        moved = pc.add(times, pa.array(shifts.astype("timedelta64[us]")))
        return moved, _MOVED * bool(shifts.any())
    own = mask(pc.equal(linked, ids.fill_null(linked))).mean() > 0.9
    if own and (ids.null_count < len(ids) or not both.any()):  # so the ids are beyond doubt
        return pc.coalesce(exact, times), "taken from the ids"
    return times, ""


def by_tiktok_ids(times: pa.Array, ids: pa.Array) -> tuple[pa.Array, str]:
    """Scrapers write their own computer's time. An id holds the second that the upload began."""
    if not (known := matches(ids, r"^[67]\d{18}$")).any():
        return times, ""
    begun = pc.shift_right(without(ids, ~known).cast(pa.int64()), 32).cast(pa.float64())
    gaps = begun.to_numpy(zero_copy_only=False) * _SECOND - in_micros(times)
    steps = np.nan_to_num(gaps / ZONE_STEP)
    zones, usual = np.round(steps), np.round(np.median(steps))
    local = (np.abs(steps - zones) < 0.3) & (np.abs(zones - usual) <= 4)
    if not 0 < abs(usual) * ZONE_STEP <= _WIDEST_ZONE or local.mean() <= 0.7:
        return times, ""
    shifts = np.where(local, zones, usual) * ZONE_STEP
    return pc.add(times, pa.array(shifts.astype("timedelta64[us]"))), _MOVED
