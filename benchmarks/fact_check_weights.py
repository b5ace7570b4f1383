"""Fit the matching's regressions on CheckThat's training tweets. Run it after training a reader.

python benchmarks/fact_check_weights.py ../shared/data/checkthat-match
"""

import sys
from functools import partial
from pathlib import Path

import checkthat
import msgspec
import numpy as np
import pyarrow as pa
from sklearn.linear_model import LogisticRegression

from truthsift.deploy.runner import Runner
from truthsift.pipeline.cache import open_cache
from truthsift.pipeline.checks.library import Embedder
from truthsift.scoring.checks.confirming import SAME
from truthsift.scoring.checks.index import IndexedTexts
from truthsift.scoring.checks.matching import PROMISING, confirm, rank, read_closely, signals_of
from truthsift.scoring.checks.shortlist import CheckPairs, Search
from truthsift.scoring.checks.weights import WEIGHTS_FILE, Regression, Weights
from truthsift.scoring.classifiers.text_models import TextModels
from truthsift.scoring.reader.reader import Reader
from truthsift.scoring.reader.readings import Readings

FALSE_MATCHES = 0.05  # of the training tweets without their checks. Many are of the same claim.


def fitted(signals, right):
    model = LogisticRegression(C=10, max_iter=2_000).fit(
        np.column_stack([*signals.values()]), right
    )
    weights = dict(zip(signals, model.coef_[0].round(3).tolist(), strict=True))
    return Regression(round(float(model.intercept_[0]), 3), weights)


def fit(folder, embedder):
    published, labels = checkthat.checks(folder), checkthat.tweets(folder, "train")
    tweets, models = labels.unique("post_id", maintain_order=True), TextModels.load(None)
    tweets = tweets.filter(
        IndexedTexts.of(pa.array(tweets["text"].to_list()), None, models).english
    )
    ids, links = tweets["post_id"].to_list(), published["url"].to_list()
    labelled = set(labels.select("post_id", "fact_check").rows())

    def are_right(pairs):
        return np.array([(ids[claim], links[check]) in labelled for claim, check in pairs])

    claims = IndexedTexts.of(pa.array(tweets["text"].to_list()), None, models)
    checks = IndexedTexts.of(
        *(pa.array(published[name].to_list()) for name in ("claim", "title")), models
    )
    shortlists = Search(claims, checks, embedder.recall, embedder.recall).shortlists(len(claims))
    english = shortlists[0]
    ranking = fitted(english.signals, are_right(zip(english.claim, english.check, strict=True)))

    readings = Readings(embedder.reader, partial(embedder.runner.map, "read"))

    def read(lists):
        ranked = rank(lists, len(checks), Weights(ranking, ranking, 1))
        matches = [match for match in ranked if match.score >= PROMISING]
        right = are_right((match.claim, match.check) for match in matches)
        return matches, read_closely(matches, claims, checks, readings), right

    # Each tweet is seen again as if its check had never been published.
    others = only(english, ~are_right(zip(english.claim, english.check, strict=True)))
    cases = read(shortlists), read([others])
    signals = [signals_of(matches, reading) for matches, reading, _ in cases]
    confirming = fitted(
        {name: np.concatenate([each[name] for each in signals]) for name in signals[0]},
        np.concatenate([right for _, _, right in cases]),
    )

    def shares(weights, matches, reading, right):
        """Of the tweets whose right check is `same`, and another, each as if it were alone."""
        confirmed = confirm(matches, reading, 1, len(checks), weights)
        same = np.array([match.relation == SAME for match in confirmed])
        tweet = np.array([match.claim for match in matches])
        return [len(set(tweet[same & side])) / len(claims) for side in (right, ~right)]

    for threshold in np.arange(0.3, 1, 0.01).round(2).tolist():
        weights = Weights(ranking, confirming, threshold)
        (found, _), (_, false) = (shares(weights, *case) for case in cases)
        if false <= FALSE_MATCHES:
            break
    print(
        f"Seen: the right check is `same` for {found:.1%}. Without it, another is for {false:.1%}."
    )
    return weights


def only(pairs, kept):
    signals = {name: values[kept] for name, values in pairs.signals.items()}
    return CheckPairs(pairs.claim[kept], pairs.check[kept], pairs.english[kept], signals)


if __name__ == "__main__":
    with open_cache() as cache:
        weights = fit(Path(sys.argv[1]), Embedder(Reader(), Runner(1), cache))
    WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")
