"""The verdicts stage: reports to the TSC, the method's rounds, and a verdict with its reason."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Floats, Ints
from ...data.errors import InputError
from ...deploy.runner import Runner
from ...models import registry
from ...models.base import Convergence, Estimator, sigmoid
from ...models.srtd import SRTD
from ...models.tsc import build_tsc
from ...scoring.evidence.accounts import account_odds
from ..analyst import Analyst
from ..claims.textwork import Scored
from ..event import Checked, Event
from ..job import OWN_METHODS, method_name
from ..posts.digest import NO_TIME, Columns
from .reports import Reports
from .rivalry import Read, Rivalry
from .testimony import DefaultMethod, Testimony, groups_in_concert, share_so_far, weigh

if TYPE_CHECKING:
    from ...models.method import Method

# Whatever its probability, a verdict needs so many independent sources, of so much weight.
_WITNESSES, _SUPPORT = 3, 5.0
_DENIERS, _DENIAL = 2, 1.0
_OUTNUMBERED = 1 / 3  # denial as a share of support, under which a claim is only disputed
_CHECKABLE = 0.5  # the least `worth` of a statement that is called true
_REVIVED = 1 / 3  # of a claim's support, coming after nearly all of its denials
_ASSERTED_ANEW = "unverified", "denied at first, then asserted anew"
_DAY = 86_400e6
_CHECKED = {"true": 1.0, "false": 0.0, "unverified": 0.5}

# A verdict with its reason, and the claims that it fits. The first that fits a claim is given.
Rules = dict[tuple[str, str], Bools]


@dataclass(frozen=True)
class Findings:
    """What a method made of the reports. The fields after `signals` are the default's alone."""

    reports: Reports  # as it read them
    probability: Floats
    reliability: Floats
    convergence: Convergence
    rules: Rules
    signals: Columns  # each claim's support, denial and whether it is superseded
    prior: float = 0.5  # the probability of a claim with no evidence
    corrects: Bools | None = None  # for each report, whether it negates its claim's own words
    rivalry: Rivalry | None = None


@dataclass(frozen=True)
class Verdicts:
    probability: Floats
    verdict: pa.Array
    reason: pa.Array
    checked: Bools
    trusted: Bools
    group: Ints  # of each named source, or -1
    findings: Findings


def method_of(event: Event) -> Estimator:
    name = method_name(event)
    if name in OWN_METHODS:
        return (SRTD() if name == "srtd" else DefaultMethod()).set_params(**event.parameters)
    return registry.create(event.method or name, **event.parameters)


def judge(
    scored: Scored,
    reports: Reports,
    read: Read,
    analyst: Analyst,
    runner: Runner,
    threads: Executor,
) -> Verdicts:
    """`reports` has each post's report on its own claim; `read` fetches posts' texts."""
    method, known = method_of(analyst.event), _known(scored, analyst)
    groups = threads.submit(groups_in_concert, scored, reports)
    if isinstance(method, DefaultMethod):
        found = _corroborate(method, scored, reports, groups, read, known, analyst, runner)
    else:
        found = _by_threshold(method, scored, reports, runner)

    silent = np.bincount(found.reports.claim, minlength=scored.claims) == 0
    # Only attitudes that people gave can speak for a claim that the models cannot read.
    unread = _foreign(scored)
    unread &= silent | (isinstance(method, DefaultMethod) and "attitude" not in scored.corpus.given)
    rules: Rules = {
        **{(name, f"checked by the analyst: {name}"): known == p for name, p in _CHECKED.items()},
        ("unverified", "in a language that the models do not know"): unread,
        ("unverified", "no post asserts or denies it"): silent,
        **found.rules,
    }
    rule, checked = np.argmax(list(rules.values()), axis=0), ~np.isnan(known)
    verdict, reason = (pa.array(column).take(rule) for column in zip(*rules, strict=True))
    probability = np.select([checked, unread], [known, found.prior], found.probability)
    trusted = analyst.sources("trusted")
    return Verdicts(probability, verdict, reason, checked, trusted, groups.result(), found)


def _foreign(scored: Scored) -> Bools:
    """A headline shows too little of its language, so the claim's other posts are heard too."""
    stated, claim = scored.statement_scores.foreign, scored.posts.claim
    doubtful = (scored.texts.scores.foreign > 0)[scored.corpus.text]
    lead = np.bincount(claim + 1, doubtful - 0.5, scored.claims + 1)[1:]
    return (stated > 0.5) | ((stated > 0) & (lead > 1))


def _known(scored: Scored, analyst: Analyst) -> Floats:
    entries, known = analyst.event.checked, np.full(scored.claims + 1, np.nan)
    claims = analyst.claims([entry.post for entry in entries], "checked", scored.posts.claim)
    earlier: dict[int, Checked] = {}
    for claim, entry in zip(claims.tolist(), entries, strict=True):
        verdict = _CHECKED[str(entry.verdict).lower()]
        if claim >= 0 and earlier.setdefault(claim, entry) is not entry and known[claim] != verdict:
            raise InputError(
                f"`checked` gives the posts {earlier[claim].post} and {entry.post} different "
                "verdicts, but they are on one claim; `track` a sentence to part them"
            )
        known[claim] = verdict
    return known[:-1]


def _corroborate(
    method: DefaultMethod,
    scored: Scored,
    own: Reports,
    groups: Future[Ints],
    read: Read,
    known: Floats,
    analyst: Analyst,
    runner: Runner,
) -> Findings:
    testimony = weigh(scored, own, groups, method, analyst, runner)
    reports, rivalry = testimony.reports, Rivalry.of(scored, testimony, read)
    prior = np.full(reports.shape[0], 0.5)
    prior[: scored.corpus.sources] = analyst.source_prior(_account_prior(scored, method))
    method.fit(
        build_tsc(reports.source, reports.claim, reports.credibility, reports.shape),
        partial(runner.hold, "rounds"),
        source_prior=prior,
        superseded=rivalry.superseded,
        known=known,
    )
    rules, unknown = (
        _rules(method, scored, testimony, rivalry),
        float(sigmoid(np.array(method.bias))),
    )
    return Findings(
        reports,
        # Denials from before a claim came true say nothing of it now.
        np.where(rules[_ASSERTED_ANEW], unknown, method.claim_scores_),
        method.source_reliability_,
        method.convergence_,
        rules,
        {"support": method.support_, "denial": method.denial_, "superseded": rivalry.superseded},
        unknown,
        testimony.corrects,
        rivalry,
    )


def _account_prior(scored: Scored, method: DefaultMethod) -> Floats:
    accounts, unknown = scored.corpus.accounts, np.full(scored.corpus.sources, np.nan)
    posted = scored.corpus.time[accounts["first_post"]]
    created = accounts.get("source_created", np.full(len(posted), NO_TIME))
    dated = (posted != NO_TIME) & (created != NO_TIME)
    odds = account_odds(
        accounts.get("source_verified", unknown),
        accounts.get("source_followers", unknown),
        np.where(dated, (posted - created) / _DAY, np.nan),
    )
    return sigmoid(method.account_weight * odds.astype(np.float64))


def _rules(method: DefaultMethod, scored: Scored, testimony: Testimony, rivalry: Rivalry) -> Rules:
    reports = testimony.reports
    supporters, deniers = reports.witnesses_by_claim()
    contested = (deniers >= _DENIERS) & (method.denial_ >= _DENIAL)
    refuted, replaced = contested & (method.claim_scores_ <= method.false_up_to), rivalry.superseded
    enough = (supporters >= _WITNESSES) & (method.support_ >= _SUPPORT)
    attested = enough & (method.claim_scores_ >= method.true_from)
    refuted &= replaced | (method.denial_ >= _OUTNUMBERED * method.support_)
    correction = testimony.negative | rivalry.among(rivalry.correcting)
    opinion = (scored.statement_scores.worth < _CHECKABLE) & (scored.statement >= 0)
    opinion &= not scored.corpus.given.keys() & {"claim", "attitude"}
    return {
        ("unverified", "a denial or correction that is itself disputed"): refuted & correction,
        _ASSERTED_ANEW: refuted & _revived(scored, reports),
        ("false", "denied by independent sources, and its figure was replaced"): refuted & replaced,
        ("false", "denied by independent sources"): refuted,
        ("unverified", "later reports give another figure"): replaced,
        ("unverified", "much repeated, but it may state no checkable fact"): attested & opinion,
        ("true", "well attested when posted; the toll rose later"): attested & rivalry.outgrown,
        ("true", "asserted by independent sources, and little disputed"): attested,
        ("unverified", "too few independent sources"): supporters + deniers < _WITNESSES,
        ("unverified", "independent sources disagree"): contested & (supporters > 0),
        ("unverified", "the evidence is not strong enough"): np.ones_like(refuted),
    }


def _revived(scored: Scored, reports: Reports) -> Bools:
    """Claims such as "a suspect is held", which may have come true since they were denied."""
    said, claims = reports.credibility * reports.independent, scored.claims
    denied = share_so_far(reports.claim, np.maximum(-said, 0), claims)
    since = (said > 0) & (denied >= 0.9) & (scored.corpus.time[reports.post] != NO_TIME)
    late, total = (np.bincount(reports.claim, said * rows, claims) for rows in (since, said > 0))
    return np.asarray(late >= np.maximum(_REVIVED * total, _WITNESSES))


def _by_threshold(method: Estimator, scored: Scored, reports: Reports, runner: Runner) -> Findings:
    """SRTD or a baseline, on each post's own credibility."""
    columns = reports.source, reports.claim, reports.credibility
    if isinstance(method, SRTD):
        method.fit(build_tsc(*columns, reports.shape), partial(runner.hold, "rounds"))
        probability, reliability = method.claim_scores_, method.source_reliability_
        convergence = method.convergence_
    else:
        from ...models.baselines.reports import judge_claims

        sources, claims = reports.shape
        probability, reliability, convergence = judge_claims(
            cast("Method", method),
            *columns,
            *reports.copied(scored),
            n_sources=sources,
            n_claims=claims,
        )
    reaches = probability >= getattr(method, "threshold", 0.5)
    rules = {
        ("true", "its score reaches the method's threshold"): reaches,
        ("false", "its score is under the method's threshold"): ~reaches,
    }
    support, denial = (
        np.bincount(reports.claim, np.maximum(side * reports.credibility, 0), scored.claims)
        for side in (1, -1)
    )
    signals = {"support": support, "denial": denial, "superseded": np.zeros_like(reaches)}
    return Findings(reports, probability, reliability, convergence, rules, signals)
