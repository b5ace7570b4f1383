"""Measures the queue of claims to check, and fits its weights.

python benchmarks/check_next.py pheme DATA    the AUC, with each event left out
python benchmarks/check_next.py fit DATA      the same, and writes the weights
python benchmarks/check_next.py boston DATA [EFFORT]
"""

import json
import sys
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from truthsift.evaluation.scores import markdown
from truthsift.pipeline import run
from truthsift.pipeline.verdicts import queue
from truthsift.scoring.evidence.priority import SET_BY_HAND, WEIGHTS_FILE, PrioritySigns, priorities

LEADING, HOURS = 30, 4
FITTED = [name for name in PrioritySigns._fields if name not in SET_BY_HAND]


def threads_with_signs(posts, labels):
    """The signs are not in the result, so they are caught on their way to the priorities."""
    with patch.object(queue, "priorities", wraps=priorities) as spy:
        result = run(posts)
    (signs,) = spy.call_args.args
    signs = pl.DataFrame(signs._asdict()).with_columns(priority=priorities(signs))
    claims = pl.DataFrame(result.table("claims", ["claim_id", "priority", "posts"]))
    claims = claims.join(signs.unique("priority"), on="priority")
    placed = pl.DataFrame(result.table("posts", ["id", "claim_id"]))
    return labels.join(placed, on="id").join(claims, on="claim_id", how="left").fill_null(0)


def fit(events):
    threads = pl.concat(events).filter(pl.col("priority") > 0)
    spread = threads[FITTED].to_numpy().std(axis=0)
    model = LogisticRegression(C=0.1).fit(threads[FITTED].to_numpy() / spread, threads["rumour"])
    return dict(zip(FITTED, (model.coef_[0] / spread).round(2).tolist(), strict=True))


def pheme(data):
    """Returns the weights that all the events give."""
    labels = pl.read_csv(data / "pheme/claims.csv", infer_schema=False)
    labels = labels.select(id="claim_id", rumour=pl.col("label") != "non-rumour")
    files = sorted((data / "pheme").glob("*.jsonl.gz"))
    events = {file.name: threads_with_signs(file, labels) for file in files}
    rows = []
    for name, threads in events.items():
        weights = fit(others for other, others in events.items() if other != name) | SET_BY_HAND
        scores = {
            "auc": threads[list(weights)].to_numpy() @ list(weights.values()),
            "reach": threads["posts"],
        }
        aucs = {key: roc_auc_score(threads["rumour"], score) for key, score in scores.items()}
        rows.append({"event left out": name.partition(".")[0]} | aucs)
    mean = pl.DataFrame(rows).select("auc", "reach").mean().row(0, named=True)
    print(markdown([*rows, {"event left out": "mean"} | mean]), end="\n\n")
    return fit(events.values())


def write_weights(data):
    WEIGHTS_FILE.write_text(json.dumps(pheme(data), indent=2) + "\n")


def leading_stories(result):
    claims = pl.DataFrame(result.table("claims")).filter(pl.col("priority") > 0)
    queued = claims.sort("priority", descending=True, maintain_order=True)
    return queued.unique("story_id", keep="first", maintain_order=True).head(LEADING)["text"]


def boston(data, effort="normal"):
    """A pattern finds a topic, so read each statement to see whether it tells the story."""
    file = data / "boston-week/posts.jsonl.gz"
    stories = pl.read_csv(data / "gold/rumours.csv", infer_schema=False)
    stories = stories.filter(event="boston-week", label="false")
    whole = run(file, effort=effort)
    posts = pl.DataFrame(whole.table("posts", ["time", "text"]))
    start, end = (posts["time"].quantile(share, "nearest") for share in (0.02, 0.9))
    moments = pl.datetime_range(start, end, timedelta(hours=HOURS), eager=True)
    queues = {at: leading_stories(run(file, as_of=at.isoformat(), effort=effort)) for at in moments}
    last, rows = leading_stories(whole), []
    for story, pattern in stories.select("story", "(?i)" + pl.col("pattern")).iter_rows():
        first = posts.filter(pl.col("text").str.contains(pattern))["time"].min()
        entered = [at for at, texts in queues.items() if texts.str.contains(pattern).any()]
        shown = last.filter(last.str.contains(pattern)).str.replace_all(r"[\s|]+", " ").first()
        hours = (entered[0] - first) / timedelta(hours=1) if entered else None
        rows.append({"story": story, "hours until queued": hours, "shown at the end": shown})
    print(f"Among the first {LEADING} stories, replayed every {HOURS} hours:\n\n{markdown(rows)}")


if __name__ == "__main__":
    task, data, *rest = sys.argv[1:]
    {"pheme": pheme, "fit": write_weights, "boston": boston}[task](Path(data), *rest)
