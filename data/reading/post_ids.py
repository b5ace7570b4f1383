"""What a post's id and link tell of its time and author, whatever the file's columns say."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from ..schema import TIME
from .cells import is_empty, mask, matches, without

TWEET_LINK = r"\b(?:twitter|x)\.com/(?P<handle>\w+)/status(?:es)?/(?P<id>\d+)"
_POST_LINK = (
    r"(?:\b(?:twitter|x|facebook|weibo)\.com/|bsky\.app/profile/|//t\.me/(?:s/)?|\.[a-z]+/@)(?P<handle>[\w.:@-]+)"
    r"/(?:(?:status|statuses|posts?|videos?|photo)/)?(?P<id>[\w-]*\d[\w-]*|[\w-]{9,13})(?:$|[/?#])"
)
_NO_HANDLE = pa.array(["c", "i", "user", "anyuser", "twitter", "x", "_"])  # they name no account
_MOVED, _TAKEN = "moved to the zone that the ids show", "taken from the ids"
# A tweet's id holds the millisecond at which it was made.
SNOWFLAKE = r"^[1-8]\d{16,18}$|^9\d{16,17}$"
_SNOWFLAKE_SHIFT, _SNOWFLAKE_EPOCH = 22, 1_288_834_974_657
_SECOND, ZONE_STEP, _HOUR, DAY = 1e6, 900e6, 3600e6, 86_400e6  # in microseconds


def in_micros(times: pa.Array) -> Floats:
    return times.cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def tweet_times(ids: pa.Array) -> pa.Array:
    """When each id was made, if it is a tweet's."""
    numbers = without(ids, ~matches(ids, SNOWFLAKE)).cast(pa.int64())
    millis = pc.add(pc.shift_right(numbers, _SNOWFLAKE_SHIFT), _SNOWFLAKE_EPOCH)
    return millis.cast(pa.timestamp("ms", "UTC")).cast(TIME)


def from_post_links(links: pa.Array, part: str, form: str) -> pa.Array:
    if not matches(links[:20], form).any():
        return pa.nulls(len(links), pa.string())
    return pc.struct_field(pc.extract_regex(links, form), part)


def linked_posts(links: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The handle and the id in each post's address."""
    handles, ids = (from_post_links(links, part, _POST_LINK) for part in ("handle", "id"))
    return without(handles, mask(pc.is_in(handles, _NO_HANDLE))), ids


def checked_times(times: pa.Array, ids: pa.Array, links: pa.Array) -> tuple[pa.Array, str]:
    """Times set right by the posts' ids, and what was done to them, if anything."""
    # A retweet's link may be its original's, so the post's own id comes first.
    linked = from_post_links(links, "id", TWEET_LINK)
    exact = pc.coalesce(tweet_times(ids), tweet_times(linked))
    if is_empty(exact):
        return times, ""
    if moved := _in_zone_of(times, in_micros(exact), 62 * _SECOND):
        return moved
    own = mask(pc.equal(linked, ids.fill_null(linked))).mean() > 0.9
    if own and (not is_empty(ids) or is_empty(times)):  # beyond doubt
        return pc.coalesce(exact, times), _TAKEN
    # A TikTok id holds the second at which the upload began.
    begun = pc.shift_right(without(ids, ~matches(ids, r"^[67]\d{18}$")).cast(pa.int64()), 32)
    begun = begun.cast(pa.timestamp("s", "UTC")).cast(TIME)
    if is_empty(times) and matches(links, r"tiktok\.com/@").any():
        return begun, _TAKEN
    return _in_zone_of(times, in_micros(begun), 270 * _SECOND) or (times, "")


def _in_zone_of(times: pa.Array, made: Floats, slack: float) -> tuple[pa.Array, str] | None:
    """Scrapers write their own computer's time, which is one zone away, or its summer time."""
    gaps = made - in_micros(times)
    if not (known := np.isfinite(gaps)).any():
        return None
    zones = np.round(gaps / ZONE_STEP) * ZONE_STEP
    usual = np.quantile(zones[known], 0.5, method="lower")
    local = (np.abs(gaps - zones) < slack) & np.isin(np.abs(zones - usual), (0, _HOUR))
    if abs(usual) > 14 * _HOUR or local[known].mean() <= 0.7:
        return None
    shifts = np.where(local, zones, usual)
    return pc.add(times, pa.array(shifts.astype("timedelta64[us]"))), _MOVED * bool(shifts.any())
