import csv
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from truthsift.data.errors import InputError
from truthsift.data.simulation import simulate
from truthsift.data.simulation.files import write_event
from truthsift.evaluation.api import evaluate
from truthsift.evaluation.labels import read_labels
from truthsift.evaluation.sheet import export_sheet
from truthsift.models.method import Beliefs, StaticMethod
from truthsift.pipeline.api import run


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "event"
    write_event(simulate(posts=2500, seed=3, variables=2, intervals=24), folder)
    return folder


@pytest.fixture(scope="module")
def result(event):
    return run(event / "event.toml", event.with_name("result"))


def overall(evaluation):
    return {row["method"]: row for row in evaluation.tables["claims"] if row["subset"] == "all"}


def test_a_post_takes_its_claims_probability_and_none_drops_out(event, result):
    labels = pd.read_csv(event / "labels.csv", dtype=str).dropna(subset="label")
    labels = pd.concat([labels, pd.DataFrame({"post_id": ["absent"], "label": ["FALSE"]})])
    evaluation = evaluate(result, labels[["post_id", "label"]], resamples=0)
    (row,) = overall(evaluation).values()
    claim = labels["post_id"].map(result.posts.set_index("id")["claim_id"])
    probability = claim.map(result.claims.set_index("claim_id")["probability"])
    probability = probability.fillna(result.record.get("prior", 0.5))
    assert (row["threads"], row["on_no_claim"]) == (len(labels), claim.isna().sum())
    assert row["auc"] == pytest.approx(roc_auc_score(labels["label"] == "true", probability))
    assert "1 labelled posts are not in the result" in evaluation.notes[0]


@pytest.mark.parametrize("method", ["srtd", "em-sd"])
def test_a_compared_method_scores_as_its_own_run_does(event, result, method):
    compared = overall(evaluate(result, event / "labels.csv", methods=[method], resamples=0))
    own = overall(evaluate(event / "event.toml", event / "labels.csv", method=method, resamples=0))
    for metric in ("mcc", "brier", "abstained"):
        assert compared[method][metric] == pytest.approx(own[method][metric], abs=1e-6)


def test_corrections_are_reported_apart(event, result):
    rows = {row["subset"]: row for row in evaluate(result, event, resamples=0).tables["claims"]}
    labels = pl.read_csv(event / "labels.csv").drop_nulls("label")
    assert rows["corrections"]["threads"] == (labels["stance"] == "deny").sum()
    assert rows["corrections"]["threads"] + rows["no corrections"]["threads"] == len(labels)


@dataclass(kw_only=True)
class Contrary(StaticMethod):
    """The vote upside down, unless tuned."""

    power: float = -1.0
    grid: ClassVar = {"power": (-1.0, 1.0)}

    def weigh(self, observations):
        Contrary.claims_seen = len(observations.cell_object)
        return Beliefs(observations.facts.votes**self.power)


def test_the_papers_protocol_tunes_baselines_on_the_labelled_claims_alone():
    # Three sources against one on each claim, rightly on the four that are labelled.
    posts = pd.DataFrame(
        {
            "id": f"{claim}-{source}",
            "source": f"s{source}",
            "text": f"report {source} on story {claim}",
            "claim": f"story {claim}",
            "attitude": (-1) ** (claim + (source == 0)),
        }
        for claim in range(6)
        for source in range(4)
    )
    result, name = run(posts), f"{__name__}:Contrary"
    labels = pd.DataFrame({"post_id": ["0-1", "1-1", "2-1", "3-1"], "label": [1, 0, 1, 0]})

    def scores(protocol):
        return overall(evaluate(result, labels, methods=[name], protocol=protocol, resamples=0))

    usual = scores("default")[name]
    assert Contrary.claims_seen == 6
    best = scores("paper")[name]
    assert Contrary.claims_seen == 4
    assert best["parameters"] == "power=1.0"
    assert (usual["mcc"], best["mcc"]) == (-1, 1)


def test_methods_are_compared_on_timelines_without_touching_the_events_folder(event):
    before = sorted(event.rglob("*"))
    rows = evaluate(event / "event.toml", event / "timeline.csv", methods=["dynatd", "catd"])
    accuracy = {
        row["method"]: row["accuracy"]
        for row in rows.tables["timelines"]
        if row["reading"] == "hindsight"
    }
    assert len(set(accuracy.values())) == 3
    assert min(accuracy.values()) > 0.4
    assert sorted(event.rglob("*")) == before


def test_the_command_prints_and_saves_every_table(event, result, tmp_path, truthsift):
    done = truthsift("evaluate", result.folder, "--labels", event, "--method", "all", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("MCC", "pooled-investment", "clustering", "delay"))
    saved = pl.read_csv(tmp_path / "evaluation.csv", infer_schema_length=None)
    assert set(saved["evaluation"]) == {"claims", "posts", "timelines"}
    copies = saved.filter(task="copies")
    assert copies["f1"].item() > 0.7


def test_saving_never_replaces_another_file(event, result, tmp_path):
    evaluation = evaluate(result, event / "timeline.csv")
    for _ in range(2):
        evaluation.save(tmp_path / "scores.csv")
    (tmp_path / "mine.csv").write_text("post_id,label\n")
    with pytest.raises(InputError, match="not an evaluation"):
        evaluation.save(tmp_path / "mine.csv")


def test_a_filled_sheet_reads_back(result, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert export_sheet(result, sheet, claims=10) == 10
    with pytest.raises(InputError, match="nothing could be scored"):
        evaluate(result, sheet)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    for row, probability in zip(rows[:8], result.claims["probability"], strict=False):
        row[header.index("label")] = "TRUE" if probability >= 0.5 else " False"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    (scores,) = overall(evaluate(result, sheet)).values()
    assert (scores["threads"], scores["claims"], scores["accuracy"]) == (8, 8, 1.0)
    with pytest.raises(InputError, match="may hold labels"):
        export_sheet(result, sheet)


def test_labels_of_other_events_are_left_out(result):
    here = result.posts["id"][:2].tolist()
    labels = {"claim_id": [*here, "gone", "far"], "event": [*"aaab"], "label": [1, 0, 1, 0]}
    (scores,) = overall(evaluate(result, pl.DataFrame(labels))).values()
    assert scores["threads"] == 3


def test_public_thread_labels_are_read_as_they_are(shared):
    posts = read_labels(shared / "data/pheme").posts
    assert (posts["label"].sum(), (~posts["label"]).sum()) == (1008, 393)
    assert read_labels(shared / "data/rumoureval2019").posts["stance"].count() == 6484


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("post_id,label\n1,true\n2,ture\n", "line 3: label must be"),
        ("post_id,label\n1,true\n1,false\n", "give 1 more than one label"),
        ("post_id,label\n5.52783E+17,true\n", "line 2: a spreadsheet has rounded"),
        ("post_id,remark\n1,true\n", "labels need the columns"),
        ("post_id,label\nunheard,true\n", "none of the labelled posts, such as 'unheard'"),
        ("variable,value\nx,3\n", "labels have none"),
        ("variable,time,value\nx,2024-01-01,3\n", "such as 'x', is in the result"),
    ],
)
def test_unusable_labels_are_explained(result, tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        evaluate(result, tmp_path / "labels.csv")
