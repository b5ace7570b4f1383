"""What each report of a value weighs (equations 7 and 8), and when reports set a value."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...data.arrays import Array, Bools, Floats, Ints
from ...data.grouping import RunningTotals, factorize
from ...data.hashing import mix
from ...data.variables import Variable
from .coherence import EventWords, Signs, Standing, Words, coherence, signs_of
from .extraction import is_general

# Late copies weigh almost nothing, and a value that is only ever repeated word for word would go
# unheard. So an interval's reports of one value share at least this much independence.
_CIRCULATING = 0.5
_INDEPENDENT = 0.5  # a report with less independence is a copy
# A figure amid the same words as an earlier one is a copy, whatever else its post says.
_REPEATED, _TELLING_WORDS = 0.25, 4
# A value is set once its support reaches `_ENOUGH` times the cube root of
# 1 + posts / `_SMALL_EVENT`, since the more posts there are, the more strays they hold. It lapses
# if it falls behind that again, unless it once reached `_ESTABLISHED` times as much.
_ENOUGH, _SMALL_EVENT, _ESTABLISHED = 0.62, 300, 1.7
# A report with less of the event's vocabulary than the usual post loses its support steeply.
_LEAST_OVERLAP, _STEEPNESS = 0.5, 4
_MUCH, _FEW_POSTS = 0.25, 20  # a share of the posts, and what is added to their number
_OUTLET = 4  # the analyst has vouched for an outlet, so even its hedged word alone is enough


class ValueReports(NamedTuple):
    """One row for each value that a post states, in time order."""

    variable: Ints
    value: Ints
    weight: Floats  # negative for a denial
    independence: Floats  # not yet part of the weight
    rank: Ints  # of the post
    source: Ints
    outlet: Bools
    interval: Ints
    dated: Bools  # whether it names a month or year before the event
    may_be_more: Bools
    may_be_less: Bools
    revision: Ints

    @staticmethod
    def joined(parts: "Sequence[ValueReports]") -> "ValueReports":
        return ValueReports._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints | Bools) -> "ValueReports":
        return ValueReports._make(column[rows] for column in self)

    def stated(self) -> Ints:
        """A number for each pair of a variable and a value."""
        return _numbered(self.variable, self.value)

    def sources(self, variable: Ints, value: Ints, interval: Ints) -> Ints:
        """How many independent sources have asserted each value by the end of its interval."""
        own = self.take((self.weight > 0) & (self.independence >= _INDEPENDENT))
        own = own.take(_is_first(own.variable, own.value, own.source))
        pairs = _numbered(np.append(own.variable, variable), np.append(own.value, value))
        reported, asked = np.split(pairs, [len(own.value)])
        return RunningTotals(reported, own.interval, np.ones_like(own.interval)).until(
            asked, interval
        )


class Weighed(NamedTuple):
    reports: ValueReports  # with their whole weights
    heard: Bools  # by report: whether its value, or for a count any value, had been set by then
    attested: Bools  # by variable and interval: whether a value may be shown


def without_repeats(reports: ValueReports, context: Words) -> ValueReports:
    """With less independence where a headline or a sentence is carried inside another text."""
    near, wording = context.standing & Standing.NEAR > 0, np.zeros(len(reports.rank), np.uint64)
    np.add.at(wording, context.row[near], context.stem[near])
    repeated = ~_is_first(reports.stated(), wording) & ~reports.outlet
    repeated &= np.bincount(context.row[near], minlength=len(wording)) >= _TELLING_WORDS
    most = np.where(repeated, _REPEATED, 1)
    return reports._replace(independence=np.minimum(reports.independence, most))


def report_signs(reports: ValueReports, context: Words, event: EventWords) -> Signs:
    # A figure that some posts date to another year is that year's in the rest too.
    stated, interval = reports.stated(), reports.interval
    dated, every = (_so_far(stated, interval, n) for n in (reports.dated, np.ones_like(interval)))
    return signs_of(context, interval, np.maximum(reports.dated, dated / every), event)


def weigh_reports(
    reports: ValueReports, signs: Signs, posts: Floats, variables: Sequence[Variable]
) -> Weighed:
    """`posts` counts the posts in each interval that are not copies."""
    doubt, so_many = np.array([*map(_doubt, variables)]), np.cumsum(posts)
    bulk = _bulk(reports, signs, so_many)
    coherent = np.maximum(coherence(signs), bulk) ** doubt[reports.variable]
    alike = _numbered(reports.stated(), reports.interval, reports.weight > 0)
    independence = np.maximum(reports.independence, _CIRCULATING / np.bincount(alike)[alike])
    reports = reports._replace(weight=reports.weight * coherent * independence)

    # To set a value takes more than to weigh on one: coherence counts twice, and overlap too.
    overlap = np.maximum(signs.overlap.clip(_LEAST_OVERLAP, 1) ** _STEEPNESS, bulk)
    support = reports.weight * coherent * overlap ** doubt[reports.variable]
    needed = _ENOUGH * np.cbrt(1 + so_many / _SMALL_EVENT) ** np.sqrt(doubt)[:, None]
    return _with_values_set(reports, support, needed, variables)


def _bulk(reports: ValueReports, signs: Signs, so_many: Floats) -> Floats:
    """From 0 to 1. What much of the stream so far says is the event, whatever its words."""
    counted = (signs.dated < 0.5) & (reports.independence >= _INDEPENDENT)
    same = _so_far(reports.stated(), reports.interval, counted)
    return (same / (_MUCH * (so_many[reports.interval] + _FEW_POSTS))).clip(0, 1)


def _with_values_set(
    reports: ValueReports, support: Floats, needed: Floats, variables: Sequence[Variable]
) -> Weighed:
    """`support` is by report, and `needed` is what sets a value, by variable and interval."""
    kind = np.array([variable.kind for variable in variables])[reports.variable]
    variable, interval = reports.variable, reports.interval
    enough = needed[variable, interval]
    support = np.where(reports.outlet, reports.weight * enough * _OUTLET, support)
    # A flag's denials support its other value.
    denies = (reports.weight < 0) & (kind == "flag")
    stated = _numbered(reports.stated(), denies)
    gathered = _support_so_far(reports, stated, np.where(denies, -support, support))

    best = np.zeros(needed.shape)
    np.maximum.at(best, (variable, interval), gathered)
    standing = np.maximum.accumulate(best, axis=1) / needed
    attested = (standing >= 1) | np.logical_or.accumulate(standing >= _ESTABLISHED, axis=1)

    # Once a count has a value, the model judges the others. Any other value must earn its place.
    sets = (gathered >= enough).astype(np.int64)
    any_set = RunningTotals(variable, interval, sets).until(variable, interval - 1) > 0
    heard = (_so_far(stated, interval, sets) > 0) | (kind == "count") & any_set
    heard |= (reports.weight < 0) & ~denies & attested[variable, interval]
    return Weighed(reports, heard, attested)


def _doubt(variable: Variable) -> float:
    """The power to which coherence is raised. The more a variable names, the more a post that
    matches it has shown that it is on the subject.
    """
    if variable.claim:
        return 0.0
    return 0.25 if variable.choices else 1.0 if is_general(variable) else 0.5


def _support_so_far(reports: ValueReports, stated: Ints, support: Floats) -> Floats:
    """For each report, the support of its value up to the end of its interval. A source counts once
    in each interval, and one source alone counts for nothing, unless it is an outlet.
    """
    interval, asserts = reports.interval, support > 0
    once = _is_first(stated, reports.source, interval, asserts)
    # In whole numbers, so that the sums do not depend on later reports.
    points = np.rint(support * once * 2**20).astype(np.int64)
    voices = _is_first(stated, reports.source, asserts) * asserts * (1 + reports.outlet)
    total, heard = (_so_far(stated, interval, n) for n in (points, voices))
    return np.where(heard >= 2, total / 2**20, 0)


def _so_far(group: Ints, interval: Ints, amounts: Ints | Bools) -> Ints:
    """For each row, its group's sum up to the end of its interval."""
    return RunningTotals(group, interval, amounts.astype(np.int64)).until(group, interval)


def _numbered(*keys: Array) -> Ints:
    return factorize(reduce(mix, (key.astype(np.int64) for key in keys)))[0]


def _is_first(*keys: Array) -> Bools:
    number = _numbered(*keys)
    return np.diff(np.maximum.accumulate(number), prepend=-1) > 0
