"""From the reader's answers, and the cheaper models' beside them, to an attitude."""

import numpy as np
from scipy.special import expit, logit

from ...data.arrays import Floats, Ints
from ..reader.questions import Relation, Setting

# The probability from which a text takes a side. Denials are rare, so models are shy of them.
_ASSERTS, _DENIES, _REPLY_DENIES = 0.3, 0.27, 0.14
_SUREST = 0.99


def attitudes(relation: Floats, setting: Ints, skimmed: Floats, linear: Floats) -> Floats:
    """From -1 to 1, and 0 for no side. The three models err in different places, so all vote.

    `skimmed` has the skimmer's probabilities of a denial in the text and in the claim. `linear` has
    the linear models' of support and denial, or NaN if they cannot read the text.
    """
    asserts, denies, rivals, asks, none = relation[:, list(Relation)].T
    # A text that stands alone is judged against a claim that it was found to be about.
    aside = np.where(setting == Setting.ALONE, 0.3, 1) * (rivals + none)
    support, denial = np.stack([asserts, denies]) / (asserts + denies + asks + aside)
    by_reader, by_skimmer = logit(np.clip([denial, skimmed[:, 0]], 1 - _SUREST, _SUREST))
    # If the claim is about a hoax, posts that agree with it have the words of a denial too.
    denial = expit(by_reader + (by_skimmer - by_reader) * (1 - skimmed[:, 1]) / 2)
    read, both = np.stack([support, denial]), ~np.isnan(linear[:, 0])
    support, denial = np.where(both, (read + linear.T) / 2, read)
    least = np.where(both & (setting != Setting.ALONE), _REPLY_DENIES, _DENIES)
    denying = denial >= np.maximum(least, support / 2)
    return np.select([denying, support >= _ASSERTS], [-denial, support - denial], 0)
