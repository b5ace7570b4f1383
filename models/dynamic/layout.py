"""Finds each variable's steps and states, and stacks the variables into blocks.

A block holds one variable, unless there are so many that tasks must be shared.
"""

from collections.abc import Mapping

import numpy as np

from ...data.arrays import Array, Bools, Ints
from ...data.errors import InputError
from ...data.grouping import best_in_group
from ..facts import pair_codes
from . import constraints
from .block import NEVER, VariableBlock
from .tally import Tally
from .timed import UNKNOWN, CountWording, Domain, TimedReports

MOST_CELLS = 16_000_000  # steps x states of one variable
MOST_PAIRS = 400_000_000  # steps x states x states, where each pair of values has its own weight
MOST_STEPS = 30_000_000  # of all variables together
_MOST_TASKS = 256  # more variables than this share blocks
_LEADERS = 3  # of an interval's values become states; in the paper only the winner can be observed
_MOST_TIED = 4  # if more values tie for the lead, none leads
_BLOCK_CELLS = 250_000  # in a shared block: enough to be worth a task


def lay_out(
    reports: TimedReports,
    tally: Tally,
    domains: Mapping[int, Domain],
    *,
    as_in_paper: bool,
) -> list[VariableBlock]:
    """A value becomes a state once it is among an interval's leaders, or a complementary source
    asserts it. The paper keeps silent intervals as steps, and has a weight for every move.
    """
    variables, of_moment = np.unique(tally.variable, return_inverse=True)
    declared = {
        row: domains[code] for row, code in enumerate(variables.tolist()) if code in domains
    }
    ordered, falling, paired, timed, in_news, grows = np.zeros((6, len(variables)), bool)
    for row, domain in declared.items():
        ways = constraints.directions(domain)
        ordered[row], falling[row] = bool(ways), ways == {"down"}
        paired[row] = constraints.needs_pairs(domain)
        timed[row] = constraints.needs_every_interval(domain)
        in_news[row], grows[row] = domain.in_news, domain.grows

    leaders = 1 if as_in_paper else _LEADERS
    lengths, times, moment_step = _steps(tally, of_moment, timed, as_in_paper, reports.intervals)
    sizes, values, born, cell_state = _states(tally, of_moment, declared, falling, leaders)
    costly = paired | as_in_paper
    costly[[r for r, d in declared.items() if constraints.has_limits(d)]] = True
    cost = np.maximum(lengths, sizes * in_news) * sizes.astype(float)
    for row in np.flatnonzero((cost > MOST_CELLS) | costly & (cost * sizes > MOST_PAIRS))[:1]:
        name = declared[row].name if row in declared else int(variables[row])
        raise InputError(
            f"variable {name!r} has {sizes[row] - 1:,} candidate values over {lengths[row]:,} "
            "intervals, more than can be decoded; use a longer interval or a shorter time window"
        )

    kind = ordered + 2 * paired + 4 * in_news
    groups = _groups(lengths, sizes, kind, paired | as_in_paper | in_news)
    group_of, row_of = np.empty((2, len(variables)), np.int64)
    for index, members in enumerate(groups):
        group_of[members], row_of[members] = index, np.arange(len(members))
    of_cell = of_moment[tally.moment]
    cells = np.flatnonzero(cell_state > 0)
    cells = cells[np.argsort(group_of[of_cell[cells]], kind="stable")]
    bounds = np.searchsorted(group_of[of_cell[cells]], np.arange(len(groups) + 1))
    step_starts, state_starts = np.cumsum(lengths) - lengths, np.cumsum(sizes) - sizes

    blocks = []
    for index, members in enumerate(groups):
        own = cells[bounds[index] : bounds[index + 1]]
        own_times = _padded(times, step_starts[members], lengths[members], 0)
        own_values = _padded(values, state_starts[members], sizes[members], UNKNOWN)
        step = row_of[of_cell[own]] * own_times.shape[1] + moment_step[tally.moment[own]]
        rules = {
            row: constraints.restrictions_of(
                declared[member],
                own_values[row, 1 : sizes[member]],
                own_times[row, : lengths[member]],
                reports.calendar,
            )
            for row, member in enumerate(members.tolist())
            if timed[member] or paired[member]
        }
        blocks.append(
            VariableBlock(
                variables=variables[members],
                lengths=lengths[members],
                sizes=sizes[members],
                times=own_times,
                values=own_values,
                born=_padded(born, state_starts[members], sizes[members], NEVER),
                cells=own,
                places=step * own_values.shape[1] + cell_state[own],
                ordered=bool(ordered[members[0]]),
                paired=bool(paired[members[0]]),
                in_news=bool(in_news[members[0]]),
                weighted=not as_in_paper,
                grows=grows[members],
                wording=tally.wording and CountWording._make(way[own] for way in tally.wording),
                asserted=tally.asserted[own],
                rules=rules,
                calendar=reports.calendar,
            )
        )
    return blocks


def _steps(
    tally: Tally, of_moment: Ints, timed: Bools, dense: bool, intervals: int
) -> tuple[Ints, Ints, Ints]:
    """How many steps each variable has, their intervals end to end, and each moment's step."""
    moments = np.bincount(of_moment, minlength=len(timed))
    starts = np.cumsum(moments) - moments
    first = tally.interval[starts]
    last = np.where(timed, intervals - 1, tally.interval[starts + moments - 1])
    filled = timed | dense
    lengths = np.where(filled, last - first + 1, moments)
    if lengths.sum(dtype=float) > MOST_STEPS:
        raise InputError(
            f"the variables span more than {MOST_STEPS:,} intervals in all; use a longer interval"
        )
    step = np.where(
        filled[of_moment],
        tally.interval - first[of_moment],
        np.arange(len(of_moment)) - starts[of_moment],
    )
    offsets = np.cumsum(lengths) - lengths
    times = np.arange(lengths.sum()) + np.repeat(first - offsets, lengths)
    times[offsets[of_moment] + step] = tally.interval
    return lengths, times, step


def _states(
    tally: Tally, of_moment: Ints, declared: Mapping[int, Domain], falling: Bools, leaders: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """How many states each variable has, their values and births end to end, each cell's state."""
    crowd = tally.by_cell(np.where(tally.complementary, 0.0, tally.weight))
    best = best_in_group(tally.moment, crowd, len(of_moment), leaders)
    chosen = crowd == crowd[best[tally.moment, 0]]
    chosen &= tally.by_moment(chosen) <= _MOST_TIED
    chosen[best[best >= 0]] = True
    chosen &= crowd > 0
    chosen[tally.cell[tally.complementary & (tally.weight > 0)]] = True

    other_born = np.zeros(len(falling), np.int64)
    given = []  # (row, value, birth)
    for row, domain in declared.items():
        if domain.closed and domain.labels is not None:
            other_born[row] = NEVER
            given += [(row, code, 0) for code in range(len(domain.labels))]
        given += [(row, count, NEVER) for count in constraints.refuges(domain)]
    rows, codes, births = np.array(given, np.int64).reshape(-1, 3).T
    place, owner, value = pair_codes(
        np.append(of_moment[tally.moment], rows), np.append(tally.value, codes)
    )
    wanted = np.append(chosen, np.ones(len(rows), bool))
    born = np.full(len(value), NEVER)
    np.minimum.at(born, place[wanted], np.append(tally.interval[tally.moment], births)[wanted])
    kept = np.unique(place[wanted])

    counts = np.bincount(owner[kept], minlength=len(falling))
    rank = np.arange(len(kept)) - (np.cumsum(counts) - counts)[owner[kept]]
    state = np.zeros(len(value), np.int64)
    state[kept] = np.where(falling[owner[kept]], counts[owner[kept]] - rank, rank + 1)
    sizes = counts + 1
    values, all_born = np.full(sizes.sum(), UNKNOWN), np.repeat(other_born, sizes)
    at = (np.cumsum(sizes) - sizes)[owner[kept]] + state[kept]
    values[at], all_born[at] = value[kept], born[kept]
    return sizes, values, all_born, state[place[: len(crowd)]]


def _groups(lengths: Ints, sizes: Ints, kind: Ints, paired: Bools) -> list[Ints]:
    """The variables of each block: alike in kind, and near enough in shape to pad cheaply."""
    if len(lengths) <= _MOST_TASKS:
        return list(np.arange(len(lengths))[:, None])
    steps, states = (np.ceil(2 * np.log2(extent)).astype(np.int64) for extent in (lengths, sizes))
    shapes = (kind * 128 + steps) * 128 + states
    groups: list[Ints] = []
    for shape in np.unique(shapes):
        members = np.flatnonzero(shapes == shape)
        widest = sizes[members].max()
        cells = widest * (lengths[members].max() + widest * paired[members[0]])
        groups += np.array_split(
            members, min(len(members), len(members) * cells // _BLOCK_CELLS + 1)
        )
    return groups


def _padded(flat: Array, starts: Ints, counts: Ints, padding: int) -> Array:
    columns = np.arange(counts.max())
    return np.where(
        columns < counts[:, None], flat.take(starts[:, None] + columns, mode="clip"), padding
    )
