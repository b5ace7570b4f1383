"""The verdicts stage: reports to the TSC, the method's rounds, and a verdict with its reason."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..data.arrays import Array, Bools, Floats
from ..data.grouping import lookup
from ..deploy.runner import Runner
from ..models import registry
from ..models.base import Convergence, Estimator
from ..models.corroboration import Corroboration
from ..models.srtd import SRTD
from ..models.tsc import build_tsc
from .analyst import Analyst
from .event import Event
from .reports import Reports
from .textwork import Scored

_TRUE_FROM, _FALSE_UP_TO, _WITNESSES = 0.75, 0.35, 3
_TRUSTED = 0.95
_CHECKED = {"true": 1.0, "false": 0.0, "unverified": 0.5}

# Each reason, with its verdict.
REASONS = {
    "checked by the analyst: true": "true",
    "checked by the analyst: false": "false",
    "checked by the analyst: unverified": "unverified",
    "in a language that the models do not know": "unverified",
    "no post asserts or denies it": "unverified",
    "a correction that is itself disputed": "unverified",
    "denied by independent sources": "false",
    "asserted by independent sources, and little disputed": "true",
    "too few independent sources": "unverified",
    "independent sources disagree": "unverified",
    "the evidence is not strong enough": "unverified",
    "its score reaches the method's threshold": "true",
    "its score is under the method's threshold": "false",
}


@dataclass(frozen=True)
class Verdicts:
    probability: Floats
    reason: Array  # an index into REASONS
    checked: Bools
    reliability: Floats
    trusted: Bools
    convergence: Convergence


def method_of(event: Event) -> Estimator:
    name = (event.method or "corroboration").lower()
    if name in ("corroboration", "srtd"):
        return (SRTD() if name == "srtd" else Corroboration()).set_params(**event.parameters)
    return registry.create(event.method or name, **event.parameters)


def judge(scored: Scored, reports: Reports, analyst: Analyst, runner: Runner) -> Verdicts:
    method, known = method_of(analyst.event), _known(scored, analyst)
    trusted, hold = analyst.sources("trusted"), partial(runner.hold, "rounds")
    if isinstance(method, SRTD | Corroboration):
        tsc = build_tsc(reports.source, reports.claim, reports.credibility, reports.shape)
        if isinstance(method, SRTD):
            method.fit(tsc, hold)
        else:
            prior = np.full(reports.shape[0], 0.5)
            prior[np.flatnonzero(trusted)] = _TRUSTED
            method.fit(tsc, hold, source_prior=prior, known=known)
        probability, reliability = method.claim_scores_, method.source_reliability_
        convergence = method.convergence_
    else:
        probability, reliability, convergence = _baseline(method, scored, reports)

    supporters, deniers = reports.witnesses_by_claim()
    rules = [known == value for value in _CHECKED.values()]
    silent = np.bincount(reports.claim, minlength=scored.claims) == 0
    rules += [(scored.statement_scores.foreign > 0.5) & silent, silent]
    if isinstance(method, Corroboration):
        refuted = (probability <= _FALSE_UP_TO) & (deniers >= 2)
        rules += [
            refuted & (scored.statement_scores.correction > 0.5),
            refuted,
            (probability >= _TRUE_FROM) & (supporters >= _WITNESSES),
            supporters + deniers < _WITNESSES,
            deniers > 0,
            ~silent,
        ]
    else:
        rules += [np.zeros_like(silent)] * 6
        rules += [probability >= getattr(method, "threshold", 0.5), ~silent]
    checked = ~np.isnan(known)
    return Verdicts(
        np.where(checked, known, probability),
        np.argmax(rules, axis=0),
        checked,
        reliability,
        trusted,
        convergence,
    )


def _known(scored: Scored, analyst: Analyst) -> Floats:
    entries, known = analyst.event.checked, np.full(scored.claims + 1, np.nan)
    claims = analyst.claims([entry.post for entry in entries], "checked", scored.posts.claim)
    known[claims] = [_CHECKED[str(entry.verdict).lower()] for entry in entries]
    return known[:-1]


def _baseline(
    method: Estimator, scored: Scored, reports: Reports
) -> tuple[Floats, Floats, Convergence]:
    from ..models.baselines.reports import judge_claims

    copy = scored.copy[reports.post]
    copied = np.where(copy, lookup(scored.posts.source, scored.family[reports.post]), -1)
    sources, claims = reports.shape
    return judge_claims(
        method,
        reports.source,
        reports.claim,
        reports.credibility,
        copy,
        copied,
        n_sources=sources,
        n_claims=claims,
    )
