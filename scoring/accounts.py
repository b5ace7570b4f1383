"""How far to trust an account before it has a record, from what its platform says of it."""

import numpy as np

from ..data.arrays import Floats

_VERIFIED = 0.8
_FOLLOWED = 0.25
_NEW = 0.5
_NEW_DAYS = 7


def account_odds(verified: Floats, followers: Floats, days_old: Floats) -> Floats:
    """Log odds of being right; a fact that is NaN counts for nothing either way."""
    odds = _VERIFIED * np.nan_to_num(verified)
    odds += _FOLLOWED * np.clip(np.log10(np.nan_to_num(followers, nan=1).clip(1)) - 4, 0, 2)
    return odds - _NEW * (days_old < _NEW_DAYS)
