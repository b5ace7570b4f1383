"""A hidden Markov model of a value as posts report it.

News differs from a table of readings. People go on repeating a figure after it has been replaced,
round it, and say when it has changed. So a report of an old or rounded figure partly supports the
present one, and the value moves most easily to a figure that is new or is announced as a revision.
All weights are natural logarithms.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ...data.arrays import Array, Bools, Floats, Ints
from .block import VariableBlock
from .chain import Chains
from .timed import CountWording

_GAIN = 3.0  # for each unit of evidence
# The weight of a change to a value that has never been reported before, and to one that nobody is
# reporting. The words "rises to" and "is revised down to" add to it.
_CHANGE, _UNREPORTED = -1.2, -10.0
_ROSE, _FELL = 1.0, 5.0
_CLEAR_FALL, _CLEAR_RISE = 0.2, 0.6  # the weight of reports that makes a revision half certain
# A count's change also costs the logarithm of its ratio, and a toll's fall costs a second change.
_SMALL = 3.0  # added to both counts, since from 1 to 2 is no great leap
# How far a report supports another value: one that has overtaken it; and one that has replaced it
# outright, is within its rounding, or has it as a part.
_OVERTAKEN, _REPLACED = 0.7, 0.95
_ROUNDING = 1.2  # the ratio within which "about 50" may mean another count
_PART = 3.0  # the ratio from which a lower toll may be a part of a higher one
_ATTESTED = 3.0  # the weight of reports with which a value has half overtaken another
# The chance that a value is wrong because posts were misread: what is left however many report it,
# and what is added when hardly any do.
_MISREAD, _MISREAD_ALONE = 0.04, 0.3

_COUNT, _TOLL, _FLAG, _CATEGORY = range(4)
# What has been heard of a value so far.
_PAST = np.dtype(
    [
        ("evidence", float),
        ("mean_step", float),  # of that evidence
        ("announced", float),  # the step at which it was first reported, or first called a revision
        ("reached", float),  # the weight of the reports that the count had reached it
        ("rises", float),  # and that it had risen to it
        ("falls", float),  # and that it had fallen to it
    ]
)


class _Cells(NamedTuple):
    """In order of variable and step. The last five columns are weights of reports."""

    place: Ints
    evidence: Floats
    asserted: Floats
    may_be_more: Floats
    may_be_less: Floats
    rose: Floats
    fell: Floats


def chains(block: VariableBlock, evidence: Floats, *, hindsight: bool) -> Chains:
    known = block.known
    heard = known.ravel()[block.places]  # a value counts from when it becomes a candidate
    emission = np.zeros(block.shape)
    entry = np.full(block.shape, _UNREPORTED if block.rules else -np.inf)
    entry[:, :, 0] = _UNREPORTED
    wording = block.wording or CountWording._make(
        np.zeros((len(CountWording._fields), len(evidence)))
    )
    counts = np.where(block.open[:, None], block.values, 0)
    closed = np.where(block.sizes == 3, _FLAG, _CATEGORY)
    kinds = np.where(block.open, np.where(block.grows, _TOLL, _COUNT), closed)
    cells = _Cells(block.places, evidence * heard, block.asserted, *wording)
    _weigh(cells, kinds, counts, emission, entry)

    start = np.where(block.spread(cells.evidence)[:, 0] > 0, 0.0, _UNREPORTED)
    known = np.ones_like(known) if hindsight else known
    moves = _moves(counts, block.grows[:, None, None])
    return Chains(block.lengths, start, _GAIN * emission, entry, moves, known, 0.0, False)


def reading_accuracy(block: VariableBlock, states: Ints, *, hindsight: bool) -> Floats:
    """By variable and step, the chance that the posts behind each state meant what was read."""
    support = np.cumsum(block.spread(block.asserted), axis=1)
    support = np.take_along_axis(support[:, -1:] if hindsight else support, states[:, :, None], 2)
    return 1 - _MISREAD - _MISREAD_ALONE / (1 + support[:, :, 0])


def _moves(counts: Ints, grows: Bools) -> Floats:
    size = np.log(counts.clip(0) + _SMALL)
    rise = size[:, None, :] - size[:, :, None]
    moves = _CHANGE * (grows & (rise < 0)) - np.abs(rise)
    moves[:, 0] = moves[:, :, 0] = 0  # state 0 has no size
    return np.where(np.eye(counts.shape[1], dtype=bool), -np.inf, moves)


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh(cells: _Cells, kinds: Ints, counts: Ints, explained: Floats, entry: Floats) -> None:
    """Fills in, by step, the evidence that each state explains and the weight of moving to it."""
    _, steps, states = explained.shape
    past, evidence = np.zeros((len(kinds), states), _PAST), cells.evidence.copy()
    begin = 0
    while begin < len(evidence):
        c, t = divmod(cells.place[begin] // states, steps)
        end, offset = begin, (c * steps + t) * states
        while end < len(evidence) and cells.place[end] < offset + states:
            j, cell, end = cells.place[end] - offset, end, end + 1
            if evidence[cell] > 0 and cells.asserted[cell]:
                entry[c, t, j] = _hear(cells, cell, t, past[c, j])
                # A name that posts have long been using is the event's name more than its state.
                if kinds[c] == _CATEGORY:
                    evidence[cell] *= np.sqrt(evidence[cell] / past[c, j]["evidence"])
            explained[c, t, j] = evidence[cell]

        for cell in range(begin, end if kinds[c] != _FLAG else 0):  # its values answer each other
            i = cells.place[cell] - offset
            for j in range(1, states if evidence[cell] > 0 and cells.asserted[cell] else 0):
                if j == i or not past[c, j]["evidence"]:
                    continue
                stated, other = counts[c, i], counts[c, j]
                share = _staleness(kinds[c], stated, other, past[c, i], past[c, j])
                if _is_near(stated, other):
                    loose = cells.may_be_more[cell] if other > stated else cells.may_be_less[cell]
                    share += (_REPLACED - share) * loose / cells.asserted[cell]
                explained[c, t, j] += share * evidence[cell]
        begin = end


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _hear(cells: _Cells, cell: int, step: int, past: Array) -> float:
    """Adds a cell to its value's past, and gives the weight of a change to that value."""
    evidence, rose, fell = cells.evidence[cell], cells.rose[cell], cells.fell[cell]
    if not past["evidence"] or (rose + fell and not past["rises"] + past["falls"]):
        past["announced"] = step
    past["evidence"] += evidence
    past["mean_step"] += (step - past["mean_step"]) * evidence / past["evidence"]
    past["reached"] += cells.asserted[cell] - cells.may_be_less[cell]
    past["rises"] += rose
    past["falls"] += fell
    # Only what has not been said before is news, but a fall makes an old figure new again.
    new_fall = fell / (past["falls"] + _CLEAR_FALL)
    novelty = np.log(evidence / past["evidence"]) * (1 - new_fall)
    return float(_CHANGE + novelty + _ROSE * rose / (rose + _CLEAR_FALL) + _FELL * new_fall)


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def _staleness(kind: int, stated: int, other: int, its_past: Array, other_past: Array) -> float:
    """How far a report of one value is to be expected if the other value has since taken over."""
    higher, share = other > stated, 0.0
    if higher and its_past["falls"]:
        return share
    # A toll overtakes the lower ones. Between other values, the later overtakes the earlier.
    by_size = kind == _TOLL and not _is_near(stated, other)
    if higher if by_size else its_past["mean_step"] < other_past["mean_step"] - 1e-9:
        # A far lower figure that appears later is a part, or another incident.
        later = its_past["announced"] >= other_past["announced"]
        part = by_size and later and other >= _PART * stated
        outright = part or kind == _CATEGORY
        most, doubt = (_REPLACED, 1.0) if outright else (_OVERTAKEN, _ATTESTED)
        share = most * other_past["reached"] / (other_past["reached"] + doubt)
    if its_past["announced"] <= other_past["announced"]:
        said, clear = (
            (other_past["rises"], _CLEAR_RISE) if higher else (other_past["falls"], _CLEAR_FALL)
        )
        share += (_REPLACED - share) * said / (said + clear)
    return share


@njit(cache=True, nogil=True, inline="always")
def _is_near(one: int, other: int) -> bool:
    return 0 < max(one, other) <= _ROUNDING * min(one, other)
