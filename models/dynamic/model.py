"""What the two forms of CA-DTD share: the tasks, the reading without hindsight, and the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from ...data.arrays import Floats
from ...data.errors import InputError
from ..base import Convergence, Estimator
from . import jumps
from .lattice import Block, lay_out
from .tally import Tally
from .timed import UNKNOWN, Domain, TimedReports, Timelines

if TYPE_CHECKING:
    import xarray

Compute = Callable[[Sequence[Callable[[], Any]]], Sequence[Any]]

# Fixed, since a test of convergence would let later reports change earlier estimates.
_ROUNDS_WITHOUT_HINDSIGHT = 2


def in_turn(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    return [task() for task in tasks]


@dataclass(frozen=True)
class Work:
    """The reports, laid out, and a way to run a function on every block."""

    tally: Tally
    blocks: list[Block]
    compute: Compute

    def each(
        self, function: Callable[..., Any], evidence: Floats, *more: Iterable[Any], **shared: Any
    ) -> Sequence[Any]:
        """`function(block, its evidence, its item of each of more, **shared)` for each block."""
        return self.compute(
            [
                partial(function, block, evidence[block.cells], *own, **shared)
                for block, *own in zip(self.blocks, *more, strict=True)
            ]
        )

    def gather(self, parts: Iterable[Floats]) -> Floats:
        """One number for each cell, from one array for each block."""
        of_cells = np.zeros(len(self.tally.value))
        for block, part in zip(self.blocks, parts, strict=True):
            of_cells[block.cells] = part
        return of_cells

    def update(
        self, evidence: Floats, fits: Iterable[jumps.Fit], **how: bool
    ) -> tuple[list[jumps.Fit], Floats]:
        results = self.each(jumps.update, evidence, fits, **how)
        return [fit for fit, _ in results], self.gather(belief for _, belief in results)


class Hindsight(NamedTuple):
    readings: Sequence[jumps.Reading]  # of each block
    evidence: Floats  # in each cell
    authority: Floats  # of each ballot's source
    convergence: Convergence


Fusion = Callable[[Floats | None, bool], tuple[Floats, Floats]]
"""From the belief in each cell, if any, and whether hindsight is allowed, to the evidence in each
cell and the authority of each ballot's source."""


@dataclass(kw_only=True)
class DynamicModel(Estimator):
    max_iter: int = 20
    tol: float = 5e-3

    _leaders: ClassVar[int]
    _as_in_paper: ClassVar[bool]

    def check(self) -> None:
        for name, value in self.get_params().items():
            if not (0 < value < np.inf or (name, value) == ("tol", 0)):
                raise InputError(f"the timeline parameter {name} must be above 0, not {value!r}")

    def fit(
        self,
        reports: TimedReports,
        domains: Mapping[int, Domain] | None = None,
        compute: Compute | None = None,
    ) -> Self:
        """Estimate every variable that has a report.

        `domains` holds, by variable, its values and constraints. `compute` runs a list of
        functions and returns their results in order; by default they run here, in turn.

        Sets `timelines_`, `convergence_`, `crowd_authority_` and `authority_`, which has an entry
        for each source's code, NaN if it made no report.
        """
        self.check()
        self._reports, self._domains = reports, domains or {}
        tally = Tally.of(reports, self._domains)
        blocks = lay_out(
            reports, tally, self._domains, leaders=self._leaders, dense=self._as_in_paper
        )
        work, fuse = Work(tally, blocks, compute or in_turn), self._fusion(tally)
        now, self._evidence, authority, self.convergence_ = self._in_hindsight(work, fuse)
        self.timelines_ = _timelines(blocks, now, self._as_known_then(work, fuse))

        self._tally, self._belief = tally, work.gather(reading.cell_belief for reading in now)
        ballots = np.bincount(tally.source, minlength=reports.source.max(initial=-1) + 1)
        with np.errstate(invalid="ignore"):
            self.authority_ = np.bincount(tally.source, authority, len(ballots)) / ballots
            crowd = authority[~tally.complementary]
            self.crowd_authority_ = float(crowd.sum() / np.float64(len(crowd)))
        return self

    def to_xarray(self, variables: Sequence[int] | None = None) -> "xarray.Dataset":
        """The evidence and results of some or all variables, as variable x time x value."""
        from .labelled import labelled

        by_cell = {"evidence": self._evidence, "belief": self._belief}
        return labelled(
            self._reports, self._domains, self._tally, by_cell, self.timelines_, variables
        )

    def _fusion(self, tally: Tally) -> Fusion:
        raise NotImplementedError

    def _in_hindsight(self, work: Work, fuse: Fusion) -> Hindsight:
        """Algorithm 2."""
        raise NotImplementedError

    def _as_known_then(self, work: Work, fuse: Fusion) -> Sequence[jumps.Reading]:
        how = {"hindsight": False, "weighted": not self._as_in_paper}
        fits, belief = [jumps.first_fit(block) for block in work.blocks], None
        for _ in range(_ROUNDS_WITHOUT_HINDSIGHT):
            fits, belief = work.update(fuse(belief, False)[0], fits, **how)
        return work.each(jumps.read, fuse(belief, False)[0], fits, **how)


def _timelines(
    blocks: Sequence[Block], now: Sequence[jumps.Reading], then: Sequence[jumps.Reading]
) -> Timelines:
    def column(parts: Iterable[Any]) -> Any:
        real = (part[block.steps] for block, part in zip(blocks, parts, strict=True))
        return np.concatenate([np.empty(0, np.int64), *real])

    variable = column(np.broadcast_to(b.variables[:, None], b.times.shape) for b in blocks)
    order = np.argsort(variable, kind="stable")
    columns = {"variable": variable[order], "interval": column(b.times for b in blocks)[order]}
    for suffix, readings in (("", now), ("_then", then)):
        value = column(reading.value for reading in readings)[order]
        probability = column(reading.probability for reading in readings)[order]
        columns[f"value{suffix}"] = value
        columns[f"probability{suffix}"] = np.where(value == UNKNOWN, np.nan, probability)
    return Timelines(**columns)
