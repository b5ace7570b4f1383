"""The verdicts stage: reports to the TSC, the method's rounds, and a verdict with its reason."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import cloudpickle
import dask.array
import numpy as np
import pyarrow as pa
from dask.bag import Bag
from scipy.special import expit

from ...data.arrays import Array, Bools, Floats
from ...deploy.blocks import HeldBlocks
from ...deploy.runner import share
from ...models.corroboration import Circumstances
from ...models.method import Method
from ...models.rounds import Convergence
from ...models.srtd import SRTD
from ...models.tsc import SourceBlock
from ...models.tsc_method import TSCMethod
from ..analyst import CHECKED, Analyst
from ..columns import Columns, rows_of
from ..flow import Flow, bag_of, combined, each, once
from ..scored import Scored
from .groups import groups_in_concert
from .language import find_unheard, identify_languages
from .reports import HeardReports, hear, own_reports, tsc_heard
from .reputation import TrackRecords, source_priors
from .rivalry import Rivalry, find_rivalry
from .rules import VerdictRules, default_rules, silence
from .samples import first_posts, supporting_posts
from .settings import DefaultMethod, method_of
from .sites import count_sites
from .testimony import audience, weigh


@dataclass(frozen=True)
class Findings:
    """What a method made of the reports. The fields after `signals` are the default's alone."""

    heard: HeardReports
    probability: Floats
    reliability: Bag  # an array for each bucket of sources
    convergence: Convergence
    rules: VerdictRules
    signals: dict[str, Array]  # columns of the claims table
    prior: float = 0.5  # the probability of a claim with no evidence
    rivalry: Rivalry | None = None


@dataclass(frozen=True)
class Verdicts:
    probability: Floats
    verdict: pa.Array
    reason: pa.Array
    checked: Bools
    findings: Findings


class Background(NamedTuple):
    """What the default method knows beside the posts, where the event has them."""

    records: TrackRecords | None  # of the ledger
    timeline: pa.Table | None


def judge(scored: Scored, analyst: Analyst, background: Background) -> Verdicts:
    method, known = method_of(analyst.event), analyst.checked(len(scored.claims))
    if isinstance(method, DefaultMethod):
        found = _corroborate(method, scored, known, analyst, background)
    else:
        found = _by_threshold(method, scored)
    rules = {(name, f"checked by the analyst: {name}"): known == p for name, p in CHECKED.items()}
    rules |= found.rules
    rule, checked = np.argmax(list(rules.values()), axis=0), ~np.isnan(known)
    verdict, reason = (pa.array(column).take(rule) for column in zip(*rules, strict=True))
    return Verdicts(np.where(checked, known, found.probability), verdict, reason, checked, found)


def _reliabilities(flow: Flow, method: TSCMethod) -> Bag:
    """Kept apart from the blocks, which can then go."""
    blocks = cast(HeldBlocks, method.blocks_)
    joined = bag_of([once(join_reliabilities, *parts) for parts in blocks.parts()])
    (kept,) = flow.keep("rounds", joined)
    return kept


def join_reliabilities(*parts: SourceBlock) -> Floats:
    return np.concatenate([block.reliability for block in parts])


def _corroborate(
    method: DefaultMethod, scored: Scored, known: Floats, analyst: Analyst, background: Background
) -> Findings:
    flow, testimony = scored.flow, weigh(scored, method, analyst.event.copy_weight)
    heard, (index,) = hear(scored, testimony.reports, testimony.groups, testimony.index)
    samples = supporting_posts(scored, heard.by_claim)
    rivalry, languages, sites = flow.compute(
        "rivals",
        find_rivalry(scored, heard, samples, index),
        once(identify_languages, first_posts(scored)),
        count_sites(scored),
    )
    if background.timeline is not None:
        variables, statements = analyst.event.variable, scored.stated["text"]
        rivalry = rivalry.with_timeline(background.timeline, variables, statements)
    unheard, prior = find_unheard(scored, languages), float(expit(method.bias))
    for note in unheard.notes:
        analyst.note(note)
    circumstances = Circumstances(
        audience=audience(heard.summaries, Columns(scored.tallies)),
        sites=method.site_weight * sites,
        superseded=rivalry.superseded,
        rivalled=rivalry.rivalled,
        known=np.where(unheard.claims & np.isnan(known), prior, known),
        questions=Columns(scored.tallies).questions[:-1],
    )
    method.fit(
        tsc_heard(scored, heard),
        partial(flow.runner.hold, "rounds"),
        source_prior=_source_priors(scored, method, background.records),
        circumstances=circumstances,
    )
    rules = unheard.rules | silence(heard.summaries)
    rules |= default_rules(method, scored, heard.summaries, rivalry)
    signals = method.signals_._asdict() | {
        "superseded": rivalry.superseded | rivalry.outgrown,
        "toll_rose": rivalry.outgrown & ~rivalry.superseded,
    }
    fitted = method.claim_scores_, _reliabilities(flow, method), method.convergence_
    return Findings(heard, *fitted, rules, signals, prior, rivalry)


def _source_priors(
    scored: Scored, method: DefaultMethod, records: TrackRecords | None
) -> dask.array.Array:
    buckets, ledger = scored.sources.buckets.to_delayed(optimize_graph=False), share(records)
    priors = [
        dask.array.from_delayed(
            once(source_priors, bucket, ledger, size=len(span), method=method),
            (len(span),),
            np.float64,
        )
        for bucket, span in zip(buckets, scored.sources.spans, strict=True)
    ]
    return cast(dask.array.Array, dask.array.block(priors))


def _by_threshold(method: Method, scored: Scored) -> Findings:
    """SRTD or a baseline, on each post's own credibility."""
    flow = scored.flow
    reports = flow.exchange(flow.by("claim"), own_reports, scored.posts)
    heard, _ = hear(scored, reports, groups_in_concert(flow, reports, "credibility"))
    if type(method) is SRTD:
        method.fit(tsc_heard(scored, heard), partial(flow.runner.hold, "rounds"))
        probability, convergence = method.claim_scores_, method.convergence_
        reliability = _reliabilities(flow, method)
    else:
        shape = scored.sources.count, len(scored.claims)
        pickled = share(cloudpickle.dumps(method))  # Workers may lack a plug-in, and must say so.
        every = combined(each(baseline_reports, scored.posts))
        (fitted,) = flow.keep("rounds", once(fit_baseline, every, pickled, shape=shape))
        probability, convergence = flow.compute("rounds", fitted[0], fitted[2])
        reliability = bag_of([fitted[1][span.start : span.stop] for span in scored.sources.spans])
    reaches = probability >= getattr(method, "threshold", 0.5)
    rules = silence(heard.summaries) | {
        ("true", "its score reaches the method's threshold"): reaches,
        ("false", "its score is under the method's threshold"): ~reaches,
    }
    signals = {name: getattr(heard.summaries, name) for name in ("support", "denial")}
    signals |= dict.fromkeys(("confirmation", "audience", "questions"), np.zeros(len(reaches)))
    signals |= dict.fromkeys(("superseded", "toll_rose"), np.zeros_like(reaches))
    return Findings(heard, probability, reliability, convergence, rules, signals)


def baseline_reports(scored: pa.Table) -> pa.Table:
    columns = ["source", "claim", "credibility", "copy", "copied_source"]
    return rows_of(scored.select(columns), Columns(scored).credibility != 0)


def fit_baseline(
    reports: pa.Table, pickled: bytes, shape: tuple[int, int]
) -> tuple[Floats, Floats, Convergence]:
    """The baselines are not map-reduces, so one task holds all the reports."""
    from ...models.baselines.reports import judge_claims

    method: Method = cloudpickle.loads(pickled)
    columns = (np.array(getattr(Columns(reports), name)) for name in reports.column_names)
    return judge_claims(method, *columns, n_sources=shape[0], n_claims=shape[1])
