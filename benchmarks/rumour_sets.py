"""The five public sets of labelled rumours, and what a run makes of their threads."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from truthsift.evaluation.claims import labelled_posts, threads_of
from truthsift.evaluation.labels import read_labels
from truthsift.pipeline import run

SETS = ("snopes-twitter", "emergent", "twitter16", "weibo-ced", "pheme")
SHARING_STORIES = {"snopes-twitter", "twitter16"}
SIGNALS = ["support", "confirmation", "denial", "audience", "questions", "superseded", "toll_rose"]


@dataclass(frozen=True)
class RumourSet:
    """`folder` has the layout that docs/accuracy.md describes."""

    folder: Path

    @property
    def name(self):
        return self.folder.name

    def events(self):
        return sorted(self.folder.glob("*.jsonl.gz"))

    def labels(self):
        claims = pl.read_csv(self.folder / "claims.csv", infer_schema=False)
        if self.name == "weibo-ced":  # It has no true rumours; its other threads stand for them.
            claims = claims.with_columns(pl.col("label").replace("non-rumour", "true"))
        return read_labels(claims.select("claim_id", "event", "story", "label"))

    def judged(self, **settings):
        """For each event, the result and the true and false threads with their claims' signals."""
        labels = self.labels()
        for posts in self.events():
            result = run(posts, **settings)
            signals = pl.DataFrame(result.table("claims", ["claim_id", *SIGNALS]))
            threads = threads_of(result, labelled_posts(result, labels))
            yield result, threads.join(signals, on="claim_id", how="left", maintain_order="left")

    def threads(self, **settings):
        return pl.concat(threads for _, threads in self.judged(**settings))


def rumour_sets(data):
    return [RumourSet(Path(data) / name) for name in SETS]


def may_train_for(left_out, name):
    """Whether the set `name` may be fitted to when `left_out` is scored."""
    return name != left_out and not {name, left_out} <= SHARING_STORIES
