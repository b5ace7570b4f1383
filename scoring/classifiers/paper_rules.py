"""The SRTD paper's attitude rule: strong negative sentiment or a keyword means disagreement."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Floats

# The paper's six, with their inflections and the British spelling.
_KEYWORDS = r"\b(fake[ds]?|false|debunked|rumou?rs?|wrong|not\s+true)\b"
# The paper prints "negativity value <= 0.6" for strong negative sentiment; it must mean at least.
_NEGATIVITY = 0.6


@cache
def vader() -> Any:
    """NLTK's VADER, with the lexicon that the vaderSentiment package ships."""
    from nltk.sentiment.vader import SentimentIntensityAnalyzer, VaderConstants

    class PackagedVader(SentimentIntensityAnalyzer):
        def __init__(self) -> None:
            # NLTK's own loader refuses hard-linked files, which is how conda and uv install.
            self.lexicon_file = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8")
            self.lexicon, self.constants = self.make_lex_dict(), VaderConstants()

    return PackagedVader()


def keyword_attitude(texts: pa.Array | pa.ChunkedArray) -> Floats:
    """CA-DTD's rule, which has no sentiment: -1 for each text with a keyword, else 1."""
    return np.where(
        np.asarray(pc.match_substring_regex(texts, _KEYWORDS, ignore_case=True)), -1, 1.0
    )


def paper_attitude(texts: pa.Array | pa.ChunkedArray) -> Floats:
    """-1 for each text that disagrees and 1 for every other. None of the texts may be null."""
    keyword = keyword_attitude(texts) < 0
    disagrees = [
        found or vader().polarity_scores(text)["neg"] >= _NEGATIVITY
        for found, text in zip(keyword, texts.to_pylist(), strict=True)
    ]
    return np.where(disagrees, np.float32(-1), np.float32(1))
