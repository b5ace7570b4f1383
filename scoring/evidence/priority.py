"""Which claims to check next. Wording and spread rank them here, but never decide a verdict."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from ...data.arrays import Floats

WEIGHTS_FILE = Path(__file__).parent / "assets" / "priority.json"


class PrioritySigns(NamedTuple):
    """Of each claim. `voices` is a logarithm, and the others run from 0 to 1."""

    told: Floats  # nears 1 once a few people assert its story
    checkable: Floats
    hedged: Floats
    questioned: Floats  # the share of posts and replies that ask about it or deny it
    rivalled: Floats
    harmful: Floats
    voices: Floats  # of the posts that assert it in their own words
    linked: Floats  # nears 1 where many of those give a link, as for a report in the press
    doubted: Floats  # as `questioned`, without replies: few write a post just to doubt true news
    corrects: Floats  # its statement denies another, which is the one to check
    thin: Floats  # nears 1 where many posts assert it, and nearly all are copies
    growing: Floats  # the share of them that are among the event's latest posts
    new: Floats


# An editor's concerns, which PHEME cannot measure. `benchmarks/check_next.py` fits the other
# weights to tell its rumours from its other threads.
SET_BY_HAND = {
    "voices": 0.4,
    "linked": -1.5,
    "doubted": 15.0,
    "corrects": -1.5,
    "thin": 3.0,
    "growing": 0.8,
    "new": 0.3,
}
_BIAS = -7.0
# The words for each sign, and the value from which it is worth saying.
_REASONS = {
    "new": ("new", 0.5),
    "growing": ("growing fast", 0.25),
    "thin": ("copied much but thinly sourced", 0.25),
    "questioned": ("doubted or questioned", 0.18),
    "hedged": ("reported with hedges", 0.25),
    "rivalled": ("other versions are going round", 0.5),
    "harmful": ("harmful if wrong", 0.5),
    "voices": ("asserted by many", np.log1p(10)),
}
_TELLING = 6  # Some replies question any news, so a doubt in a post of its own says more.
_UNCHECKED = "not yet checked"


def priorities(signs: PrioritySigns) -> Floats:
    """From 0 to 1."""
    weights = json.loads(WEIGHTS_FILE.read_bytes()) | SET_BY_HAND
    return expit(_BIAS + sum(weights[name] * sign for name, sign in signs._asdict().items()))


def priority_reasons(signs: PrioritySigns) -> pa.Array:
    signs = signs._replace(questioned=np.maximum(signs.questioned, _TELLING * signs.doubted))
    phrases = [
        pc.if_else(getattr(signs, name) >= least, f"{words}, ", "")
        for name, (words, least) in _REASONS.items()
    ]
    return pc.binary_join_element_wise(*phrases, _UNCHECKED, "")
