"""The accuracy page's section on verdicts: every method on the labelled threads of real events."""

from collections import defaultdict
from textwrap import fill

import numpy as np
import polars as pl

from truthsift.evaluation.claims import Rejudge, score_threads, subsets, threads_of
from truthsift.evaluation.scores import cell, markdown
from truthsift.evaluation.verdict_fit import fit_coefficients, labelled_signals
from truthsift.evaluation.verdict_studies import collusion_study, early_accuracy, signal_ablation
from truthsift.models.registry import STATIC, create

DEFAULT, PAPER = "corroboration", "srtd --scoring paper"
AS_PUBLISHED = {"method": "srtd", "scoring": "paper"}
DATASETS = {
    "pheme": "PHEME",
    "rumoureval2019": "RumourEval 2019",
    "pheme-scheme": "PHEME's annotated sample, with its retweets",
    "charliehebdo-stream": "Charlie Hebdo, with retweets",
}
POOLED = ["method", "auc", "mcc", "specificity", "kappa", "brier", "calibration_error"]
POOLED += ["abstained", "decided_accuracy", "unconverged"]
ENOUGH = 20  # threads of each kind, for an event to count in a mean over events


def prose(text):
    return fill(" ".join(text.split()), 100, break_on_hyphens=False)


class Verdicts:
    def __init__(self, events):
        self.events = events
        self.labelled = defaultdict(list)  # each set's labelled posts, as the default run saw them
        self.threads = defaultdict(lambda: defaultdict(list))  # by set, method and event
        self.unconverged = defaultdict(int)
        self.pooled = {}

    def section(self):
        yield "## Verdicts on real events"
        signals = {event.event: labelled_signals(event) for event in self.events.of("pheme")}
        for dataset in DATASETS:
            for event in self.events.of(dataset):
                others = [each for name, each in signals.items() if name != event.event]
                self._judge(event, fit_coefficients(others))
            self.pooled[dataset] = {
                method: {
                    "method": method,
                    **score_threads(pl.concat(parts)),
                    "unconverged": self.unconverged[dataset, method],
                }
                for method, parts in self.threads[dataset].items()
            }
        yield from self._findings()
        for dataset, title in DATASETS.items():
            yield f"### {title}"
            yield from self._tables(dataset)
        yield from self._as_in_the_paper()

    def _judge(self, event, parameters):
        def keep(method, threads, converged):
            self.threads[event.dataset][method].append(threads)
            self.unconverged[event.dataset, method] += not converged

        for method, settings in ((DEFAULT, {"parameters": parameters}), (PAPER, AS_PUBLISHED)):
            result = event.run(**settings)
            posts = event.labelled(result)
            threads = threads_of(result, posts)
            keep(method, threads, result.record["convergence"]["converged"])
            if method == DEFAULT:
                self.labelled[event.dataset].append(posts)
                rejudge = Rejudge(result, threads, labelled_only=False)
            elif event.dataset == "pheme":
                factual = Rejudge(result, threads, labelled_only=True)
                for name in STATIC:
                    self.threads["paper"][name].append(factual.at_best(name, "paper")[1][0])
        for name in STATIC:
            keep(name, *rejudge(create(name)))

    def _findings(self):
        scores = self.pooled["pheme"]
        ours, paper = scores[DEFAULT], scores[PAPER]
        by_chance = paper["auc_low"] <= 0.5 <= paper["auc_high"]
        yield prose(
            f"""On PHEME's {ours["threads"]:,} threads that are true or false, the default has an
            AUC of {cell(ours, "auc")} and an MCC of {cell(ours, "mcc")}. It gives a verdict on
            {1 - ours["abstained"]:.0%} of them and is right on {ours["decided_accuracy"]:.0%} of
            those; calling every thread true is right on
            {1 - ours["false"] / ours["threads"]:.0%}. It calls {ours["false_recall"]:.0%} of the
            false threads false, and {ours["false_precision"]:.0%} of those it calls false are."""
        )
        yield prose(
            f"""SRTD as published, with the paper's own scoring, has an AUC of {cell(paper, "auc")}
            {"and so cannot be told from chance" if by_chance else "where chance is 0.5"}. It
            calls {1 - paper["specificity"]:.0%} of the false threads true, for an MCC of
            {cell(paper, "mcc")}. The paper's own traces are not available to test."""
        )
        losses = []
        for dataset, scores in self.pooled.items():
            for metric, sign in (("auc", 1), ("mcc", 1), ("brier", -1)):
                best = max(scores.values(), key=lambda row: sign * np.nan_to_num(row[metric]))
                if best["method"] != DEFAULT:
                    losses.append(
                        {
                            "set": DATASETS[dataset],
                            "metric": metric.upper() if sign > 0 else "Brier",
                            "default": scores[DEFAULT][metric],
                            "best": best[metric],
                            "by": best["method"],
                        }
                    )
        if losses:
            yield "Where another method does better than the default, pooled over a set's events:"
            yield markdown(losses)
        yield prose(
            """The baselines run on the default's claims and scores. They call a claim true from a
            probability of 0.5, and abstain only where it has no report. "Unconverged" counts the
            events on which a method ran out of rounds. The sets share events and threads, so they
            are not independent tests."""
        )

    def _tables(self, dataset):
        pooled, threads = self.pooled[dataset], self.threads[dataset]
        ours = pooled[DEFAULT]
        yield prose(
            f"""{ours["threads"]:,} threads, of which {ours["false"]:,} are false and
            {ours["on_no_claim"]:,} landed on no claim. Always giving the base rate has a Brier
            score of {ours["base_brier"]:.3f}."""
        )
        yield markdown(list(pooled.values()), POOLED)
        if len(threads[DEFAULT]) > 1:
            yield "AUC / MCC by event, with its numbers of true and false threads:"
            yield markdown([{"method": name, **by_event(parts)} for name, parts in threads.items()])
        if dataset == "pheme":
            yield "The default, with threads that open with a correction apart, and by event:"
            rows = [
                {"subset": name, **score_threads(part)}
                for name, part in subsets(pl.concat(threads[DEFAULT]))
            ]
            yield markdown(rows, ["subset", "threads", "false", *POOLED[1:-1]])

    def _as_in_the_paper(self):
        yield "### PHEME under the SRTD paper's protocol"
        yield prose(
            """The paper's clustering and scoring, only the claims that are labelled true or false,
            and each baseline at the parameters that give its best MCC on each event, which
            flatters it."""
        )
        rows = [
            {"method": name, **score_threads(pl.concat(parts))}
            for name, parts in self.threads["paper"].items()
        ]
        yield markdown(rows, ["method", "specificity", "mcc", "kappa", "auc"])

    def sentences(self):
        """For each method, what a report says of its accuracy."""
        return {
            method: [
                f"On {row['threads']:,} rumour threads from {len(self.threads['pheme'][method])} "
                "breaking-news events (PHEME), each left out of training in turn, this method gave "
                f"a verdict on {1 - row['abstained']:.0%} and was right on "
                f"{row['decided_accuracy']:.0%} of those. Calling everything true would have been "
                f"right on {1 - row['false'] / row['threads']:.0%}.",
                f"It caught {row['false_recall']:.0%} of the false ones. Its AUC was "
                f"{row['auc']:.2f}, where 0.5 is chance. Other kinds of event may differ.",
            ]
            for method, row in self.pooled["pheme"].items()
        }


def studies(events):
    pheme = events.of("pheme")
    scores = ["auc", "mean_auc", "mcc", "brier", "abstained", "decided_accuracy"]
    yield "## The default's verdicts, studied"
    yield "On PHEME, without each signal in turn. The mean AUC is over events, as above."
    yield markdown(signal_ablation(pheme), ["without", *scores])
    yield "On PHEME, from only the posts up to so many hours after each thread began:"
    yield markdown(early_accuracy(pheme), ["hours", *scores])
    yield prose(
        """On simulated posts, how many accounts on the wrong side it takes to unsettle a verdict,
        and to flip it. A ring posts on three claims within seconds; strangers appear once. A dash
        means that 1,024 were not enough."""
    )
    yield markdown(collusion_study())


def by_event(parts):
    cells, counted = {}, []
    for threads in parts:
        row = score_threads(threads, resamples=0)
        true, false = row["threads"] - row["false"], row["false"]
        both = f"{row['auc']:.2f} / {row['mcc']:z.2f}" if true and false else "–"
        cells[f"{threads['event'][0]} ({true}, {false})"] = both
        if min(true, false) >= ENOUGH:
            counted.append((row["auc"], row["mcc"]))
    if counted:
        cells[f"mean, given {ENOUGH} of each"] = "{:.2f} / {:z.2f}".format(*np.mean(counted, 0))
    return cells
