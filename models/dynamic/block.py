"""Some variables' steps and states, as arrays of variable x step x state. A block is one task.

State 0 of every variable stands for any value that is not among its other states.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from .chain import Chains, viterbi
from .constraints import Restrictions
from .decoding import TooManyPaths, decode_burdened
from .timed import UNKNOWN, Calendar, CountWording

NEVER = np.iinfo(np.int64).max  # in place of an interval
_LONGEST_GAP = 12  # a longer silence makes a change no likelier


@dataclass(frozen=True)
class VariableBlock:
    variables: Ints
    lengths: Ints  # steps of each variable
    sizes: Ints  # states of each variable
    times: Ints  # variable, step: the interval
    values: Ints  # variable, state: the value's code, in the order of an order constraint
    born: Ints  # variable, state: the interval from which the value is a candidate
    cells: Ints  # the tally's cells that belong to a state here
    places: Ints  # their flat positions in variable x step x state
    ordered: bool  # whether an order constraint holds
    paired: bool  # whether each pair of values has a hardness of its own
    in_news: bool
    weighted: bool  # whether the evidence is weights, and not the paper's one symbol an interval
    grows: Bools  # by variable
    wording: CountWording | None  # by cell, as in the tally
    asserted: Floats  # likewise
    rules: dict[int, Restrictions]  # by row
    calendar: Calendar

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.variables), self.times.shape[1], self.values.shape[1]

    @property
    def steps(self) -> Bools:
        """Variable, step: which are not padding."""
        return np.arange(self.shape[1]) < self.lengths[:, None]

    @property
    def follows_news(self) -> bool:
        """Whether its model is that of `news`, and not that of `jumps`."""
        return self.weighted and self.in_news

    @property
    def open(self) -> Bools:
        """Which variables may have a value that is none of their states."""
        return self.born[:, 0] != NEVER

    @cached_property
    def gaps(self) -> Ints:
        """Variable, step: the intervals since the step before."""
        return np.diff(self.times, prepend=self.times[:, :1]).clip(1, _LONGEST_GAP)

    @cached_property
    def cell_step(self) -> Ints:
        """Each cell's flat position in variable x step."""
        return self.places // self.shape[2]

    @cached_property
    def known(self) -> Bools:
        """Variable, step, state: which values are candidates by then."""
        return self.born[:, None, :] <= self.times[:, :, None]

    def spread(self, of_cells: Floats) -> Floats:
        grid = np.zeros(self.shape)
        grid.ravel()[self.places] = of_cells
        return grid

    def constrain(self, chains: Chains, *, discount: bool) -> Chains:
        """Apply, in place, what can be said of single steps. `discount` makes hard moves rarer."""
        variables, _, states = self.shape
        absent = np.arange(states) >= self.sizes[:, None]
        absent[:, 0] = ~self.open
        np.copyto(chains.emission, -np.inf, where=absent[:, None, :])
        moves = np.zeros((variables, states, states)) if self.paired else chains.moves[:, :0, :0]
        moves = chains.moves if chains.moves.size else np.ascontiguousarray(moves)
        if self.ordered and moves.size:
            moves[:, np.tri(states, k=-1, dtype=bool)] = -np.inf
        for row, rules in self.rules.items():
            size = self.sizes[row]
            if rules.barred is not None:
                chains.emission[row, : self.lengths[row], :size][rules.barred] = -np.inf
            for hardness in rules.hardness:
                with np.errstate(divide="ignore"):
                    moves[row, :size, :size] += np.log1p(-(hardness if discount else hardness // 1))
        return chains._replace(moves=moves, ordered=self.ordered)

    def decode(self, chains: Chains, *, hindsight: bool) -> Ints:
        """The state at each step: on the best feasible path, or at the end of the best so far."""
        if hindsight:
            chains.emission[:, :, 0] = -np.inf
        decoded = viterbi(chains, first=1)
        for row, rules in self.rules.items():
            if rules.burdensome:
                decoded.path[row], decoded.ends[row] = self._burdened(chains, row, hindsight)
            if hindsight and decoded.path[row, 0] < 0 and self.sizes[row] > 1:
                stuck = int(self.times[row, np.argmax(decoded.ends[row] < 0)])
                raise rules.refusal(
                    f"no value satisfies them in {self.calendar.describe(stuck)}; loosen one"
                )
        return np.maximum(decoded.path if hindsight else decoded.ends, 0)

    def _burdened(self, chains: Chains, row: int, hindsight: bool) -> tuple[Ints, Ints]:
        rules, padding = self.rules[row], (0, self.shape[2] - self.sizes[row])
        hardness = np.pad(rules.hardness, ((0, 0), padding, padding))
        try:
            return decode_burdened(
                chains, row, self.times[row], hardness, rules.limits, hindsight=hindsight
            )
        except TooManyPaths:
            raise rules.refusal(
                "too many paths compete to decode exactly; allow fewer changes in a shorter "
                "time, or use a longer interval"
            ) from None

    def codes(self, states: Ints) -> Ints:
        """The value of the state at each step; UNKNOWN where only a constraint put it there."""
        values, born = (np.take_along_axis(part, states, 1) for part in (self.values, self.born))
        constrained = self.ordered | self.in_news | np.isin(np.arange(len(values)), [*self.rules])
        return np.where(constrained[:, None] & (born > self.times), UNKNOWN, values)
