"""The knobs of a simulated event."""

import msgspec

from ..errors import InputError

_RANGES = {
    "posts": (1, 10**9),
    "seed": (0, 2**63),
    "claims": (1, 10**6),
    "misinformation": (0, 1),
    "one_time": (0, 1),
    "collusion": (0, 1),
    "variables": (0, 5000),
    "intervals": (1, 100_000),
    "outlets": (0, 100),
}


class Scenario(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The same scenario always gives the same event."""

    posts: int = 10_000
    seed: int = 0
    claims: int | None = None  # by default, grows with the posts
    misinformation: float = 0.3  # the share of claims that are false
    one_time: float = 0.9  # sparsity: about this share of sources post once
    collusion: float = 0.0  # the share of posts by rings of accounts that act in concert
    variables: int = 0  # changing facts: counts, flags and categories in turn
    intervals: int = 131  # hours; the CA-DTD paper's events have 131 and 335
    outlets: int = 3  # news sources that report on the variables

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{name} must be from {low:,} to {high:,}, not {value}")

    @property
    def claim_count(self) -> int:
        return self.claims or max(2, round(self.posts**0.75 / 14))
