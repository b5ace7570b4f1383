"""How far to trust an account before it has a record, from its name and what its platform says."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Floats

_VERIFIED = 0.8
_FOLLOWED = 0.25  # for each tenfold of followers from ten thousand to a million
_NEW, _NEW_DAYS = 0.5, 7  # an account may have been made for the occasion
_SITE = 1.7  # a source that is a site, as in a collection of headlines, has an editor
_SITE_NAME = r"(?i)^(https?://)?([a-z0-9-]+\.)+(com|org|net|gov|edu|int|info|news|[a-z]{2})/?$"


def account_odds(
    name: pa.ChunkedArray, verified: Floats, followers: Floats, days_old: Floats
) -> Floats:
    """Log odds of being right: 0 for an ordinary account, and for facts that are NaN."""
    digits = np.log10(np.nan_to_num(followers, nan=1e4).clip(1e3, 1e6))
    # A badge can be bought, so it counts only as the following grows from 1,000 to 10,000.
    odds = _VERIFIED * np.nan_to_num(verified) * np.minimum(digits - 3, 1)
    odds += _FOLLOWED * np.maximum(digits - 4, 0)
    # An account with followers is a person, even if its handle looks like a domain.
    is_site = np.isnan(followers)
    is_site[is_site] = pc.match_substring_regex(name.filter(is_site), _SITE_NAME).fill_null(False)
    return np.where(is_site, _SITE, odds - _NEW * (days_old < _NEW_DAYS))
