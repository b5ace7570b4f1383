"""What the default method reads: each post's report, weighed by its place in the whole event.

Posts whose attitude the user gave or the analyst set keep it, at full weight.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...deploy.runner import share
from ...scoring.close_reading.relations import Links
from ...scoring.evidence.corrections import CorrectionIndex
from ...scoring.evidence.independence import DOUBTFUL
from ...scoring.evidence.weighing import echoes, share_so_far, shared_out
from ..columns import Columns, best_rows, joined, rows_of, table_of
from ..flow import each
from ..posts.texts import Texts
from ..schemas import FLAG, HASH, NO_TIME, WEIGHT, declare
from ..scored import Scored
from .corrections import (
    DENIALS,
    brief_replies,
    correction_index,
    find_corrections,
    negates,
    negative_claims,
    read_corrections,
)
from .groups import group_of, groups_in_concert
from .reports import REPORTS
from .settings import DefaultMethod

_REPLY = 0.03  # any busy thread draws denials, so each direct reply adds this to the audience
_SPREAD = 0.25  # the share of its support by which a claim is there to be denied
PLAIN_DENIAL = 0.35  # how far below 0 an attitude must be to count as a denial
_FAINT = 0.1  # a weaker denial is no report, or its source would count as against the claim

_SAID = declare(
    REPORTS,
    own=WEIGHT,  # the post's own credibility, if this is its own claim
    fixed=FLAG,
    may_echo=FLAG,
    link=HASH,
    origin=pa.list_(pa.uint32(), 2),
)


class Testimony(NamedTuple):
    reports: Bag  # of `REPORTS`, in buckets of claims
    groups: Delayed
    index: Delayed  # the `CorrectionIndex`


class _ClaimFacts(NamedTuple):
    negative: Bools
    text_hash: Hashes
    first: Ints  # the rank of the claim's first post
    corrections: Links  # by close reading


def weigh(scored: Scored, method: DefaultMethod, copy_weight: float) -> Testimony:
    flow, index = scored.flow, correction_index(scored)
    hashes = Columns(scored.stated).text_hash
    negative, read = negative_claims(scored.stated), scored.close.corrections
    stated = _ClaimFacts(negative, hashes, scored.claims.first, read)
    arguments = scored.posts, scored.texts, index, share(stated)
    said = flow.exchange(flow.by("claim"), hear_slice, *arguments, method=method)
    groups = groups_in_concert(flow, said, "own")
    reports = each(weigh_bucket, said, groups, method=method, copy_weight=copy_weight)
    return Testimony(reports, groups, index)


def audience(summaries: Columns, tallies: Columns) -> Floats:
    """What each claim's denials are set against: those who assert it, and those who reply."""
    return summaries.voices + _REPLY * tallies.direct_replies[:-1]


def hear_slice(
    scored: pa.Table,
    texts: Texts,
    index: CorrectionIndex,
    stated: _ClaimFacts,
    method: DefaultMethod,
) -> pa.Table:
    """Each post's report on its own claim, and on the others that it denies."""
    posts = Columns(scored)
    brief = brief_replies(posts, texts)
    corrections = _corrections(posts, texts, index, stated, method.correction_weight)
    denials = Columns(_denials(posts, texts, corrections, stated))
    asserts = posts.credibility > 0
    asserts[denials.post[denials.claim == posts.claim[denials.post]]] = False

    own = np.flatnonzero(asserts)
    support = posts.credibility[own] * (1 - method.reply_discount * brief[own])
    denial = -shared_out(denials.post, denials.strength, index.size[denials.claim])
    order = np.argsort(np.append(own, denials.post), kind="stable")
    post, claim = np.append(own, denials.post)[order], np.append(posts.claim[own], denials.claim)
    claim, said = claim[order], np.append(support, denial)[order]
    independent = (posts.independence[post] >= DOUBTFUL) & ~(brief[post] & (said > 0))
    return table_of(
        _SAID,
        texts.table.select(["link", "origin"]).take(posts.text_row[post]),
        **{name: getattr(posts, name)[post] for name in ("rank", "time", "source", "fixed")},
        claim=claim,
        credibility=said,
        own=posts.credibility[post] * (claim == posts.claim[post]),
        corrects=np.append(np.zeros(len(own), np.bool_), denials.corrects)[order],
        independent=independent,
        voice=independent & (said > 0),
        may_echo=~(posts.trusted | posts.independence_given)[post],
    )


def _corrections(
    posts: Columns, texts: Texts, index: CorrectionIndex, stated: _ClaimFacts, weight: float
) -> pa.Table:
    read = read_corrections(posts, texts, stated.corrections)
    found = Columns(joined([find_corrections(posts, texts, index), read]))
    post, claim = found.post, found.claim
    strength = np.minimum(weight * found.strength, 1) * posts.independence[post]
    states_it = Columns(texts.table).text_hash[posts.text_row[post]] == stated.text_hash[claim]
    # A post that reads as asserting its claim stays so, unless the correction is plainer.
    asserted = np.maximum(posts.credibility[post], 0) * (claim == posts.claim[post])
    too_early = (posts.rank[post] < stated.first[claim]) & (posts.time[post] != NO_TIME)
    kept = (strength > asserted + _FAINT) & ~states_it & ~too_early
    return rows_of(table_of(DENIALS, found.table, strength=strength), kept)


def _denials(posts: Columns, texts: Texts, corrections: pa.Table, stated: _ClaimFacts) -> pa.Table:
    """Each post's strongest denial of each claim, and whether that `corrects` its very words."""
    # An answer to somebody else's reply is part of an argument, unless it names what it denies.
    denies = (posts.attitude <= -PLAIN_DENIAL) & ~posts.is_aside
    post = np.flatnonzero((posts.credibility < 0) & (posts.fixed | denies))
    # Quibbles and jokes read as weak denials, so a reply counts by the square of its attitude.
    sureness = np.where(posts.is_reply & ~posts.fixed, -posts.attitude, 1)
    strength = -(posts.credibility * sureness)[post]
    own = table_of(DENIALS, post=post, claim=posts.claim[post], strength=strength)
    both = joined([corrections, own])
    both = both.append_column("corrects", [np.arange(len(both)) < len(corrections)])
    # Under "X did not happen", a post that negates too most likely agrees.
    agrees = stated.negative[Columns(both).claim] & negates(posts, texts)[Columns(both).post]
    both = rows_of(both, ~agrees)
    return best_rows(both, ["post", "claim"], Columns(both).strength, 1)


def weigh_bucket(
    bucket: pa.Table, groups: pa.Table, method: DefaultMethod, copy_weight: float
) -> pa.Table:
    """Discount the echoes, and the denials that came before their claim had spread."""
    reports = Columns(bucket)
    said, independent, claim = reports.credibility.copy(), reports.independent, reports.claim
    voice = reports.voice
    if method.echo_discount:
        rows = np.flatnonzero(independent)
        group = group_of(reports.source[rows], groups)
        echo = echoes(claim[rows], said[rows] < 0, reports.link[rows], reports.origin[rows], group)
        echoing = (echo > 0) & reports.may_echo[rows]
        said[rows[echoing]] *= 1 - method.echo_discount * (1 - copy_weight / echo[echoing])
        independent[rows[echoing]] = False
        voice[rows[echoing & (group >= 0)]] = False

    timed = (said < 0) & ~reports.fixed & (reports.time != NO_TIME)
    so_far = share_so_far(claim, np.maximum(said, 0), int(claim.max(initial=0)) + 1)
    said[timed] *= 1 - method.early_discount * np.maximum(1 - so_far[timed] / _SPREAD, 0)
    faint = (said <= 0) & (said > -_FAINT) & independent & ~reports.fixed
    weighed = table_of(REPORTS, bucket, credibility=said, independent=independent, voice=voice)
    return rows_of(weighed, (said != 0) & ~faint)
