"""From a claim's probability and evidence to its verdict, with the reason in words."""

import numpy as np

from ...data.arrays import Bools
from ...models.corroboration import LEAN
from ...scoring.classifiers.language import FOREIGN
from ..columns import Columns
from ..scored import Scored
from .corrections import negative_claims
from .rivalry import Rivalry
from .settings import DefaultMethod

# A verdict with its reason, and the claims that it fits. The first that fits a claim is given.
VerdictRules = dict[tuple[str, str], Bools]

_CHECKABLE = 0.5  # the least `worth` of a statement that is called true
_SEVERAL = 2  # sources, before a denial is a dispute: one stranger changes nothing
_FIRM = 1.5  # the denial that can refute: more than one stranger gives, or several faint ones
_DISPUTED = 0.1  # the dissent from which a claim that nobody confirms is disputed
_UNSETTLED = 0.25  # and from which nobody can confirm it
_WIDELY = 10  # posts that assert it


def silence(summaries: Columns) -> VerdictRules:
    return {("unverified", "no post asserts or denies it"): summaries.depth == 0}


def default_rules(
    method: DefaultMethod, scored: Scored, summaries: Columns, rivalry: Rivalry
) -> VerdictRules:
    signals, stated = method.signals_, Columns(scored.stated)
    lone_stranger = (summaries.deniers < _SEVERAL) & (signals.denial < _SEVERAL)
    corrected = (signals.doubt > method.enough_doubt) & (signals.denial >= _FIRM) & ~lone_stranger
    contested = (summaries.deniers >= _SEVERAL) & (signals.denial >= _SEVERAL)
    unlikely = method.claim_scores_ <= method.false_up_to
    unsettled = contested & (signals.dissent >= _UNSETTLED)
    refuted, withdrawn = unlikely & corrected, unlikely & unsettled & rivalry.superseded
    likely = method.probability(signals._replace(denial=signals.denial * ~lone_stranger))
    confirmed = (likely >= method.true_from) & ~unsettled
    disputed = contested & (signals.dissent >= _DISPUTED) & ~confirmed
    leans_true = likely >= 0.5 + LEAN
    repeated = Columns(scored.tallies).posts_for[:-1] >= _WIDELY
    denies = negative_claims(scored.stated) | rivalry.among(rivalry.correcting)
    countered = denies & (refuted | withdrawn)
    opinion = (stated.worth < _CHECKABLE) & (stated.foreign <= FOREIGN) & (stated.rank >= 0)
    opinion &= not scored.given & {"claim", "attitude"}
    return {
        ("unverified", "a denial or correction that is itself disputed"): countered,
        ("false", "refuted: its denials match or outweigh its support"): refuted,
        ("false", "superseded by another figure, and denied"): withdrawn,
        ("unverified", "superseded: later reports give another figure"): rivalry.superseded,
        ("unverified", "disputed: independent sources disagree"): disputed,
        ("unverified", "it may state no checkable fact"): confirmed & opinion,
        ("true", "confirmed when posted; the toll rose later"): confirmed & rivalry.outgrown,
        ("true", "confirmed by answerable sources, and little disputed"): confirmed,
        ("unverified", "superseded: the toll rose later"): rivalry.outgrown,
        ("unverified", "other reports give another version"): rivalry.rivalled,
        ("unverified", "asserted by answerable sources, but too few to confirm it"): leans_true,
        ("unverified", "widely repeated, not confirmed"): repeated,
        ("unverified", "too little evidence either way"): np.ones_like(refuted),
    }
