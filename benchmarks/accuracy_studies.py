"""Studies of the default verdicts: what each signal adds, how steady they are, what sways them."""

from collections import Counter

import polars as pl
from accuracy_verdicts import DEFAULT, left_out, scored
from rumour_sets import RumourSet, rumour_sets

from truthsift.data.simulation.script import Step, script
from truthsift.evaluation.scores import markdown
from truthsift.pipeline import run

WITHOUT = {
    "nothing": {},
    "sources' records": {"prior_strength": 1e6},
    "account facts and outlets": {"account_weight": 0},
    "linked sites": {"site_weight": 0},
    "corrections from other claims": {"correction_weight": 0},
    "the discount on echoes": {"echo_discount": 0},
    "the discount on early denials": {"early_discount": 0},
}
EVENTS = ("boston-week/posts", "harvey/posts", "pheme/ottawashooting", "pheme/sydneysiege")
LARGEST, WORDINGS = 100, 30
CROWDS = {
    "40 assert, 1 denies": [Step("assert", 40), Step("deny", 1)],
    "40 assert, 9 deny": [Step("assert", 40), Step("deny", 9)],
    "40 assert, 20 deny": [Step("assert", 40), Step("deny", 20)],
    "1,000 copy, 15 deny": [Step("assert"), Step("copy", 1000), Step("deny", 15)],
}


def signals(data, **settings):
    yield "## Without each signal"
    yield "AUC / false caught, with each set left out of the fit."
    rows = []
    for name, off in WITHOUT.items():
        scores = left_out(rumour_sets(data), (), (1,), off, **settings)
        cells = {row["set"]: f"{row['auc']:.3f} / {row['false_recall']:.0%}" for row in scores}
        rows.append({"without": name} | cells)
    yield markdown(rows)


def ledger(data, scratch, **settings):
    yield "## The ledger"
    yield "PHEME with the shipped weights, which have seen it, and the other events' records."
    pheme, kept = RumourSet(data / "pheme"), {"ledger": scratch / "sources.ledger"}
    pheme.threads(**kept, **settings)  # fills it
    runs = {"without": pheme.threads(**settings), "with": pheme.threads(**kept, **settings)}
    yield markdown(
        [row for name, threads in runs.items() for row in scored(name, DEFAULT, threads)]
    )


def steadiness(data, **settings):
    yield "## Steadiness"
    yield f"The share of the {LARGEST} largest claims whose verdict changes."
    rows = []
    for event in EVENTS:
        posts = pl.read_ndjson(data / f"{event}.jsonl.gz", infer_schema_length=None)
        before = verdicts_of_posts(posts, **settings)
        changes = {
            "one post in 20 dropped": posts.filter(pl.col("id").hash(0) % 20 > 0),
            "lower case": posts.with_columns(pl.col("text").str.to_lowercase()),
        }
        rows.append({"event": event})
        for name, changed in changes.items():
            rows[-1][name] = share_changed(before, verdicts_of_posts(changed, **settings))
    yield markdown(rows)


def verdicts_of_posts(posts, **settings):
    result = run(posts, **settings)
    claims = pl.DataFrame(result.table("claims", ["claim_id", "verdict"])).with_row_index("row")
    return pl.DataFrame(result.table("posts", ["id", "claim_id"])).join(claims, on="claim_id")


def share_changed(before, after):
    """A claim is followed to the one that has most of its posts."""
    both = before.filter(pl.col("row") < LARGEST).join(after, on="id", suffix="_after")
    moves = both.group_by("row", "row_after", "verdict", "verdict_after").len()
    followed = moves.sort("len", "row_after").group_by("row").last()
    return (followed["verdict"] != followed["verdict_after"]).mean()


def strangers(**settings):
    yield "## Strangers"
    yield f"Verdicts on a simulated claim in {WORDINGS} wordings, each post from a new account."
    rows = []
    for crowd, steps in CROWDS.items():
        for method in (DEFAULT, "srtd"):
            found = (
                verdict_on(steps, story, method=method, **settings) for story in range(WORDINGS)
            )
            counts = Counter(found)
            cells = {verdict: counts[verdict] for verdict in ("true", "unverified", "false")}
            rows.append({"crowd": crowd, "method": method} | cells)
    yield markdown(rows)


def verdict_on(steps, story, **settings):
    """That of the claim which holds most of the script's assertions and copies."""
    posts, labels = script(steps, true=True, story=story, seed=story)
    asserting = pl.DataFrame(labels).filter(stance="support")
    found = verdicts_of_posts(posts, **settings).join(asserting, left_on="id", right_on="post_id")
    if 2 * len(found) < len(asserting):
        return "unverified"  # They are on no claim.
    return found.filter(row=found["row"].mode().min())["verdict"][0]
