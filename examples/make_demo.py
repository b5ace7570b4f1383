"""Rebuild the data in examples/demo from the simulator. Its event.toml is edited by hand."""

from pathlib import Path

import polars as pl

from truthsift.data.simulation import simulate

event = simulate(
    posts=2500,
    seed=4425,
    claims=12,
    misinformation=1 / 3,
    collusion=0.03,
    variables=3,
    intervals=30,
)
tables = {
    "posts.csv": event.posts.drop_columns("source_created"),
    "news.csv": event.news,
    "true-claims.csv": event.claims.select(["label", "text"]),
    "true-timeline.csv": event.timeline,
}
for name, table in tables.items():
    path = Path(__file__).with_name("demo") / name
    pl.DataFrame(table).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")
