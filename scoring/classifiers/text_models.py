"""The trained text models as plain arrays: loading, saving and applying them."""

import hashlib
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.errors import InputError
from ..text.terms import Terms
from ..text.tokens import Tokens
from .features import FEATURES, OUTPUTS, Features, Sentiment, featurize
from .language import FOREIGN, foreign
from .lexicon import word_groups
from .negation import negated
from .stance import PAIR_FEATURES, STANCES, TextScores, stance_probabilities, term_rarity

FORMAT_VERSION = 1
FILE_NAME = "text-models.npz"
ASSETS = Path(__file__).parents[1] / "assets"
HEDGED, CHECKABLE, CORRECTION = range(len(STANCES), OUTPUTS)


@dataclass(frozen=True, eq=False)
class TextModels:
    """Stance, hedging, check-worthiness and corrections. docs/model-card.md describes them."""

    weights: Floats  # a row for each hashed feature, a column for each output
    intercepts: Floats
    pair_weights: Floats
    sentiment: Sentiment

    @classmethod
    def load(cls, folder: str | Path | None = None) -> "TextModels":
        """The models that `truthsift train` wrote to `folder`, or the shipped ones."""
        path = Path(folder or ASSETS) / FILE_NAME
        try:
            with np.load(path) as arrays:
                version = arrays["format_version"].item()
                if version == FORMAT_VERSION:
                    return cls(
                        arrays["weights"].reshape(FEATURES, OUTPUTS),
                        arrays["intercepts"].reshape(OUTPUTS),
                        arrays["pair_weights"].reshape(2, len(STANCES), PAIR_FEATURES),
                        Sentiment(arrays["sentiment_words"], arrays["sentiment_positive"]),
                    )
        except OSError as error:
            raise InputError(f"cannot read models from {path}: {error.strerror}") from error
        except (EOFError, TypeError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: not a model file from `truthsift train`") from error
        raise InputError(f"{path}: format {version}, not {FORMAT_VERSION}; train the models again")

    def save(self, folder: str | Path) -> None:
        """Write the models whole, or leave the folder's earlier ones as they were."""
        path = Path(folder) / FILE_NAME
        draft = path.with_suffix(".draft.npz")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez_compressed(draft, **self._arrays())
            draft.replace(path)
        except OSError as error:
            raise InputError(f"cannot write models to {folder}: {error.strerror}") from error

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for array in self._arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def score(self, tokens: Tokens, covered: Bools | None = None) -> TextScores:
        """Read each text alone. `covered` is `negated(tokens)`, if that is at hand."""
        features, not_english = features_of(tokens, self.sentiment, covered)
        return text_scores(self.logits(features), not_english)

    def logits(self, features: Features) -> Floats:
        return features.times(self.weights) + self.intercepts

    def stance(
        self,
        scores: TextScores,
        terms: Terms,
        post: Ints,
        claim: Ints,
        parent: Ints,
        rarity: Floats | None = None,
    ) -> Floats:
        """The probability of each of `STANCES`, for each post toward its claim.

        `post`, `claim` and `parent` are rows of `scores` and `terms`; `parent` is -1 for a post
        that is no reply. `rarity` is `term_rarity` of the whole event, if `terms` is only a part.
        """
        rarity = term_rarity(terms) if rarity is None else rarity
        return stance_probabilities(self.pair_weights, scores, terms, rarity, (post, claim, parent))

    def _arrays(self) -> dict[str, Any]:
        return {
            "format_version": np.array(FORMAT_VERSION),
            "weights": self.weights,
            "intercepts": self.intercepts,
            "pair_weights": self.pair_weights,
            "sentiment_words": self.sentiment.words,
            "sentiment_positive": self.sentiment.positive,
        }


def features_of(
    tokens: Tokens, sentiment: Sentiment, covered: Bools | None = None
) -> tuple[Features, Floats]:
    """Each text's features, and how likely it is to be foreign."""
    groups = word_groups(tokens)
    covered = negated(tokens) if covered is None else covered
    return featurize(tokens, groups, covered, sentiment), foreign(tokens, groups, sentiment)


def text_scores(logits: Floats, not_english: Floats) -> TextScores:
    """Scores from the models' raw outputs. Of a foreign text they claim to know nothing."""
    chances = 0.5 + 0.5 * np.tanh(0.5 * logits)
    unread = not_english > FOREIGN
    return TextScores(
        logits=logits[:, : len(STANCES)].copy(),
        uncertainty=np.where(unread, np.float32(0), chances[:, HEDGED]),
        worth=np.where(unread, np.float32(0.5), chances[:, CHECKABLE]),
        correction=np.where(unread, np.float32(0), chances[:, CORRECTION]),
        foreign=not_english,
    )
