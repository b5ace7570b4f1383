"""How far to trust an account before it has a record, from what its platform says of it."""

import numpy as np

from ...data.arrays import Floats

_VERIFIED = 0.8
_FOLLOWED = 0.25  # for each tenfold of followers from ten thousand to a million
_NEW, _NEW_DAYS = 0.5, 7  # an account may have been made for the occasion


def account_odds(verified: Floats, followers: Floats, days_old: Floats) -> Floats:
    """Log odds of being right: 0 for an ordinary account, and for facts that are NaN."""
    following = np.log10(np.nan_to_num(followers).clip(1e4, 1e6) / 1e4)
    odds = _VERIFIED * np.nan_to_num(verified) + _FOLLOWED * following
    return np.asarray(odds - _NEW * (days_old < _NEW_DAYS))
