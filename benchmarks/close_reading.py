"""Fit the weights that say whether two texts are on one claim, and print them to paste.

    python benchmarks/close_reading.py DATA

They are fitted on the model-labelled events that the shipped reader was not trained on.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from truthsift.pipeline import run
from truthsift.pipeline.close_reading import regrouping
from truthsift.scoring.classifiers.text_models import ASSETS
from truthsift.scoring.close_reading.linkage import nearest
from truthsift.scoring.reader.vocabulary import plain

EVENTS = {
    "ottawashooting": "pheme",
    "2013-savar-building-collapse": "crisislex",
    "2012-guatemala-earthquake": "crisislex",
}
NEIGHBOURS = 15


def labelled_sample(data, event):
    """The sample that a run reads, and its texts' labels."""
    with patch.object(regrouping, "group_claims", wraps=regrouping.group_claims) as spy:
        result = run(data / EVENTS[event] / f"{event}.jsonl.gz", effort="normal")
    sample, _ = spy.call_args.args
    labels = pl.read_csv(ASSETS / "model-grouped.csv", infer_schema=False).filter(event=event)
    posts = pl.DataFrame(result.table("posts", ["id", "text"]))
    labels = labels.join(posts, left_on="post_id", right_on="id")
    labels = labels.with_columns(plain=pl.Series(plain(labels["text"].to_list()))).unique("plain")
    texts = pl.DataFrame({"plain": [sample.readings.texts[row] for row in sample.rows]})
    return sample, texts.join(labels, on="plain", how="left", maintain_order="left")


def labelled_pairs(sample, labels):
    rows = np.flatnonzero(labels["claim"].is_not_null())
    near = nearest(sample.meaning[rows], sample.meaning[rows], NEIGHBOURS + 1)[:, 1:]
    first, second, claim = np.repeat(rows, NEIGHBOURS), rows[near.ravel()], labels["claim"]
    return sample.evidence(first, second), (claim[first] == claim[second]).to_numpy()


def fit(pairs):
    evidence, same = map(np.concatenate, zip(*pairs, strict=True))
    return LogisticRegression(C=10, fit_intercept=False, max_iter=500).fit(evidence, same).coef_[0]


if __name__ == "__main__":
    pairs = [labelled_pairs(*labelled_sample(Path(sys.argv[1]), event)) for event in EVENTS]
    print(f"SAME_CLAIM = np.array({fit(pairs).round(2).tolist()})")
