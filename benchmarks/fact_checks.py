"""How well published checks are found, and what they add to a run.

python benchmarks/fact_checks.py accuracy ../shared/data/checkthat-match
python benchmarks/fact_checks.py index ../shared/data/checkthat-match
python benchmarks/fact_checks.py speed ../shared/data/checkthat-match POSTS [CHECKS]
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import checkthat
import numpy as np
import polars as pl
import pyarrow as pa
from harness import TRUTHSIFT, fresh_run, header, process, row
from sklearn.preprocessing import normalize

from truthsift.deploy.runner import Runner
from truthsift.evaluation import evaluate
from truthsift.pipeline.cache import open_cache
from truthsift.pipeline.checks.library import Embedder
from truthsift.scoring.checks.index import Space, stored
from truthsift.scoring.reader.reader import Reader

# The first claim in another language adds to an index.
POSTS = "text\nThe old bridge has collapsed\nEl alcalde huyó de la ciudad en un helicóptero"


def accuracy(folder, scratch):
    checks = checkthat.checks(folder)
    checks.write_csv(scratch / "checks.csv")
    header("Tweets", "Number", "MRR at 5", "Right one `same`", "`opposite`", "A wrong one `same`")
    for split in ("dev", "train"):
        labels = checkthat.tweets(folder, split)
        posts = labels.select("claim", "text", id="post_id").unique()
        scored = evaluate(posts, labels.drop("claim"), fact_checks=scratch / "checks.csv")
        number, *shares = scored.tables["matches"][0].values()
        name = f"{split} (seen)" if split == "train" else split
        row(name, number, *(f"{share:.3f}" for share in shares))
        if split == "dev":
            others = checks.join(labels, left_on="url", right_on="fact_check", how="anti")
            others.write_csv(scratch / "others.csv")
            scored = evaluate(posts, labels.drop("claim"), fact_checks=scratch / "others.csv")
            false = scored.tables["matches"][0]["wrong_one_same"]
            row("dev, right ones removed", number, "", "", "", f"{false:.3f}")


def first_index(folder, scratch):
    """From an empty cache, with one post."""
    checkthat.checks(folder).write_csv(file := scratch / "checks.csv")
    (scratch / "post.csv").write_text(POSTS.rpartition("\n")[0])
    cost = fresh_run(scratch / "post.csv", "--fact-checks", file)
    print(f"{cost.seconds:.0f} seconds, {cost.cpu_seconds:.0f} of CPU, {cost.gigabytes:.2f} GB")


def index_spliced(real, count, file):
    """Adds made-up checks in real words: the first half of one and the second half of another.

    Each gets the mean of those two's vectors, which spares a quarter of an hour. A search does the
    same work whatever the vectors are.
    """
    first, second = np.random.default_rng(0).integers(len(real), size=(2, count - len(real)))
    made = {"url": np.char.add("https://spliced.example/", np.arange(len(first)).astype(str))}
    for name in ("claim", "title"):
        halves = zip(real[name][first], real[name][second], strict=True)
        made[name] = [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in halves]
    made = pl.DataFrame(made)
    pl.concat([real, made], how="diagonal").write_csv(file)
    titled, spliced = (
        pa.array((table["title"] + " " + table["claim"]).to_list()) for table in (real, made)
    )
    with open_cache() as cache:
        embedder = Embedder(Reader(), Runner(os.cpu_count()), cache)
        vectors = embedder.recall(Space.ENGLISH, titled).astype(np.float32)
        means = stored(normalize(vectors[first] + vectors[second]))
        rows = {text: row for row, text in enumerate(spliced.to_pylist())}
        with patch.object(Embedder, "embed") as embed:
            embed.side_effect = lambda _, __, texts: means[[rows[t] for t in texts.to_pylist()]]
            embedder.recall(Space.ENGLISH, spliced)


def speed(folder, scratch, posts, count=200_000):
    """What indexed checks add to an event that has not met them. The index stays in the cache."""

    def run(*flags):
        out = tempfile.mkdtemp(dir=scratch)
        return process(TRUTHSIFT, "run", *flags, "--out", out, "--quiet")

    index_spliced(checkthat.checks(folder), int(count), file := scratch / "checks.csv")
    (scratch / "post.csv").write_text(POSTS, "utf-8")
    run(scratch / "post.csv", "--fact-checks", file)
    run(posts)
    plain, checked = run(posts), run(posts, "--fact-checks", file)
    header("Run", "Seconds", "CPU seconds", "GB")
    for name, cost in ("Without checks", plain), (f"With {int(count):,}", checked):
        row(name, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.gigabytes:.2f}")


if __name__ == "__main__":
    task, folder, *rest = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        tasks = {"accuracy": accuracy, "index": first_index, "speed": speed}
        tasks[task](Path(folder), Path(scratch), *rest)
