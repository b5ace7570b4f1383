"""What the default method reads: each post's report, weighed by its place in the whole event.

Posts whose attitude the user gave or the analyst set keep it, at full weight.
"""

from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ...data.grouping import factorize, group_order, lookup, positions
from ...data.hashing import mix
from ...deploy.runner import Runner
from ...models.corroboration import Corroboration
from ...scoring.evidence.concert import concert_groups
from ...scoring.evidence.corrections import CorrectionIndex, negating
from ...scoring.evidence.independence import DOUBTFUL
from ...scoring.evidence.profiles import Profiles
from ..analyst import Analyst
from ..claims.textwork import Scored
from ..posts.digest import NO_TIME
from .reports import Reports

_POSTS_PER_TASK = 100_000
_STATES = 0.7  # the least `worth` of a reply that says something of its own
_ARGUMENT = 100  # replies to a claim at which each denying one counts for half
_FAINT = 0.05  # a weaker denial is no report, or it would undo its source's assertion


@dataclass(kw_only=True)
class DefaultMethod(Corroboration):
    """Corroboration, with how posts are read for it. A weight or discount of 0 is a signal off."""

    correction_weight: float = 1.0  # of posts that negate a claim's own words
    reply_discount: float = 0.7  # of replies that only agree, or answer another reply
    early_discount: float = 0.9  # of a denial that every assertion came after
    echo_discount: float = 1.0  # of posts that share a link, a line, an agency or a group
    account_weight: float = 1.0  # of account facts in a source's prior
    true_from: float = 0.84  # the two thresholds are fitted with the coefficients
    false_up_to: float = 0.4

    limits = Corroboration.limits | {
        **dict.fromkeys(("reply_discount", "early_discount", "echo_discount"), (0, 1)),
        "account_weight": (0, 10),
        "true_from": (0.5, 1),
        "false_up_to": (0, 0.5),
    }


@dataclass(frozen=True)
class Testimony:
    reports: Reports
    corrects: Bools  # for each report, whether its post negates the claim's own words
    negative: Bools  # for each claim, whether its statement denies or corrects something
    profiles: Profiles


def groups_in_concert(scored: Scored, own: Reports) -> Ints:
    """For each named source, the number of the group with which it posts, or -1."""
    time, named = scored.corpus.time[own.post], scored.corpus.sources
    rows = np.flatnonzero((time != NO_TIME) & (own.source < named))
    said = 2 * own.claim[rows] + (own.credibility[rows] < 0)
    return concert_groups(own.source[rows], said, time[rows] // 10**6, named)


def weigh(
    scored: Scored,
    own: Reports,
    groups: Future[Ints],
    method: DefaultMethod,
    analyst: Analyst,
    runner: Runner,
) -> Testimony:
    """`own` holds each post's report on its own claim."""
    corpus, places = scored.corpus, _Places.of(scored, analyst)
    stating = (own.credibility > 0) & own.independent & ~places.brief[own.post]
    profiles = _profiles(scored, own.post[stating])
    index = CorrectionIndex.of(profiles, np.bincount(own.claim[stating], minlength=scored.claims))
    negates = (negating(scored.texts.content) > 0)[corpus.text] & ~places.fixed & ~places.ignored
    found = _corrections(scored, index, negates, method.correction_weight, runner)
    said: Floats = own.credibility * _by_place(scored, own, places, method.reply_discount)
    post, claim, said, corrects = _with_corrections(own, said, *found)

    # Under "X did not happen", a post that negates too most likely agrees.
    negative = _negative(scored)
    said[negative[claim] & (said < 0) & negates[post]] = 0
    independent = scored.posts.independence[post] >= DOUBTFUL
    independent &= (said < 0) | ((said > 0) & ~places.brief[post])

    if method.echo_discount:
        echo = _echoes(scored, post, 2 * claim + (said < 0), independent, groups.result())
        trusted = lookup(analyst.sources("trusted"), corpus.source[post], False)
        echoes = (echo > 0) & ~trusted & ~_given(scored, "independence")[post]
        said[echoes] *= 1 - method.echo_discount * (1 - analyst.event.copy_weight / echo[echoes])
        independent &= ~echoes

    timed = (said < 0) & ~places.fixed[post] & (corpus.time[post] != NO_TIME)
    later = 1 - share_so_far(claim, np.maximum(said, 0), scored.claims)
    said[timed] *= 1 - method.early_discount * later[timed]
    kept = (said != 0) & ~((said < 0) & (said > -_FAINT) & independent & ~places.fixed[post])
    reports = Reports.on(scored, post[kept], claim[kept], said[kept], independent[kept])
    return Testimony(reports, corrects[kept], negative, profiles)


def share_so_far(claim: Ints, weight: Floats, claims: int) -> Floats:
    """For each report, the share of its claim's weight that was in by then; 1 if it has none."""
    order = group_order(claim, claims)
    whole = np.round(weight * 2**20).astype(np.int64)
    total = np.bincount(claim, whole, claims)
    so_far = np.empty(len(order))
    so_far[order] = np.cumsum(whole[order])
    so_far -= (np.cumsum(total) - total)[claim]
    return np.divide(so_far, total[claim], out=np.ones(len(order)), where=total[claim] > 0)


def _given(scored: Scored, name: str) -> Bools:
    given = scored.corpus.given.get(name)
    return np.zeros(len(scored.copy), np.bool_) if given is None else ~np.isnan(given)


@dataclass(frozen=True)
class _Places:
    """Where each post stands in its conversation. A repost stands where its original does."""

    fixed: Bools  # a person decided its attitude, so it is taken for no reply
    ignored: Bools
    reply: Bools
    aside: Bools  # it answers somebody else's reply
    brief: Bools  # a reply that states nothing of its own

    @staticmethod
    def of(scored: Scored, analyst: Analyst) -> "_Places":
        corpus, fixed = scored.corpus, _given(scored, "attitude")
        origin = np.where(corpus.is_repost, scored.family, np.arange(len(fixed), dtype=np.int32))
        fixed[scored.corrected] = True
        fixed |= fixed[origin]
        reply = corpus.is_reply[origin] & ~fixed
        to_itself = (lookup(corpus.source, corpus.parent) == corpus.source) & (corpus.source >= 0)
        aside = reply & (lookup(corpus.is_reply, corpus.parent, False) & ~to_itself)[origin]
        brief = reply & (scored.texts.scores.worth < _STATES)[corpus.text]
        ignored = lookup(analyst.sources("ignored"), corpus.source, False)
        return _Places(fixed, ignored, reply, aside, brief)


def _profiles(scored: Scored, posts: Ints) -> Profiles:
    """From the `posts` that assert each claim or, where there is none, from its statement."""
    claim = scored.posts.claim[posts]
    bare = np.flatnonzero((np.bincount(claim, minlength=scored.claims) == 0) & (scored.stated >= 0))
    text = np.append(scored.stated[bare], scored.corpus.text[posts])
    return Profiles.of(scored.texts.content, text, np.append(bare, claim), scored.claims)


def _negative(scored: Scored) -> Bools:
    """A negation in passing, as in "shots fired, nobody hurt", does not make a claim negative."""
    stated = scored.texts.content.take(np.maximum(scored.stated, 0))
    much = negating(stated) >= np.clip(stated.sizes / 5, 1, 2)
    return np.asarray(much | (scored.statement_scores.correction > 0.5))


def _corrections(
    scored: Scored, index: CorrectionIndex, negates: Bools, weight: float, runner: Runner
) -> tuple[Ints, Ints, Floats]:
    """Each correcting post, a claim that it corrects, and the credibility of that."""
    texts, text, posts = scored.texts, scored.corpus.text, scored.posts
    readable = (texts.scores.foreign <= 0.5)[text]
    candidates = np.flatnonzero(negates & readable & (posts.independence >= DOUBTFUL))
    parts = np.split(candidates, range(_POSTS_PER_TASK, len(candidates), _POSTS_PER_TASK))
    tasks = ((texts.content.take(text[part]), posts.claim[part]) for part in parts)
    found = list(runner.map("corrections", tasks, index.match, total=len(parts)))
    post = np.concatenate([part[rows] for part, (rows, _, _) in zip(parts, found, strict=True)])
    claim, strength = (np.concatenate([match[at] for match in found]) for at in (1, 2))
    strength *= np.sqrt(_plainness(scored, post))
    strength *= posts.independence[post] * (text[post] != scored.stated[claim])
    strength = np.minimum(weight * strength, 1)
    return post[strength >= _FAINT], claim[strength >= _FAINT], strength[strength >= _FAINT]


def _plainness(scored: Scored, posts: Ints) -> Floats:
    """How plainly each is worded as a correction, from 0 to 1."""
    return np.minimum(2 * scored.texts.scores.correction[scored.corpus.text[posts]], 1)


def _by_place(scored: Scored, own: Reports, places: _Places, discount: float) -> Floats:
    """How far each report is about its claim, and not part of a conversation under it."""
    direct = places.reply & ~places.aside & ~places.ignored & ~scored.copy
    replies = np.bincount(scored.posts.claim[direct] + 1, minlength=scored.claims + 1)[1:]
    # Any busy thread draws a few replies that read as denials, but few that plainly correct.
    denying = _plainness(scored, own.post) / (1 + replies[own.claim] / _ARGUMENT)
    denying[places.aside[own.post]] = 0
    weight = np.where(own.credibility < 0, denying, 1 - discount * places.brief[own.post])
    return np.where(places.reply[own.post] & (discount > 0), weight, 1)


def _with_corrections(
    own: Reports, said: Floats, post: Ints, claim: Ints, strength: Floats
) -> tuple[Ints, Ints, Floats, Bools]:
    """Both kinds of report in time order, one for each post and claim."""
    row = np.searchsorted(own.post, post)
    same = (np.append(own.post, -1)[row] == post) & (np.append(own.claim, -1)[row] == claim)
    corrects = np.zeros(len(said), np.bool_)
    # A post that the stance model reads as asserting stays so, unless the correction is plainer.
    mine = row[same]
    corrects[mine] = strength[same] > said[mine]
    both = 1 - (1 - strength[same]) * (1 + np.minimum(said[mine], 0))
    said[mine] = np.where(corrects[mine], -both, said[mine])
    extra = post[~same], claim[~same], -strength[~same], np.ones(np.count_nonzero(~same), np.bool_)
    columns = zip((own.post, own.claim, said, corrects), extra, strict=True)
    post, claim, said, corrects = (np.insert(old, row[~same], new) for old, new in columns)
    return post, claim, said, corrects


def _echoes(scored: Scored, post: Ints, side: Ints, independent: Bools, group: Ints) -> Ints:
    """For each independent report, how many on its side had the same origin before it."""
    corpus, rows = scored.corpus, np.flatnonzero(independent)
    text, source = corpus.text[post[rows]], corpus.source[post[rows]]
    link, denies = corpus.texts["link"][text], side[rows] % 2 == 1
    # People who deny a report apart may all quote its words and its link.
    shared = mix(link, side[rows].astype(np.int64) // 2)
    link[denies] *= positions(shared[denies], shared[~denies & (link != 0)]) < 0
    lines = corpus.texts["origin"][text].T * ~denies
    echo = np.zeros(len(post), np.int32)
    for mark in (link, lookup(group, source) + 1, *lines):
        marked = rows[mark != 0]
        key = mix(mark[mark != 0].astype(np.uint64), side[marked].astype(np.int64))
        code, first = factorize(key)
        size, order = np.bincount(code), group_order(code, len(first))
        place = np.arange(len(code)) - np.repeat(np.cumsum(size) - size, size)
        echo[marked[order]] = np.maximum(echo[marked[order]], place)
    return echo
