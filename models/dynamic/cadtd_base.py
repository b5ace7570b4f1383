"""What the two forms of CA-DTD share: the tasks, the reading without hindsight, and the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from ...data.arrays import Floats
from ..method import Method, Truths
from ..observations import Observations
from ..rounds import Convergence
from . import estimates, jumps
from .block import VariableBlock
from .estimates import BlockEstimates
from .layout import lay_out
from .tally import Tally
from .timed import UNKNOWN, Compute, Domain, Knowledge, TimedReports, Timelines

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True)
class BlockTasks:
    """The reports, laid out, and a way to run a function on every block."""

    tally: Tally
    blocks: list[VariableBlock]
    compute: Compute | None

    def each(
        self, function: Callable[..., Any], evidence: Floats, *more: Iterable[Any], **shared: Any
    ) -> Sequence[Any]:
        """`function(block, its evidence, its item of each of more, **shared)` for each block."""
        tasks = [
            partial(function, block, evidence[block.cells], *own, **shared)
            for block, *own in zip(self.blocks, *more, strict=True)
        ]
        return self.compute(tasks) if self.compute else [task() for task in tasks]

    def gather(self, parts: Iterable[Floats]) -> Floats:
        """One number for each cell, from one array for each block."""
        of_cells = np.zeros(len(self.tally.value))
        for block, part in zip(self.blocks, parts, strict=True):
            of_cells[block.cells] = part
        return of_cells

    def update(
        self, evidence: Floats, fits: Iterable[jumps.Fit], *, hindsight: bool
    ) -> tuple[list[jumps.Fit], Floats]:
        results = self.each(estimates.update, evidence, fits, hindsight=hindsight)
        return [fit for fit, _ in results], self.gather(belief for _, belief in results)


class Hindsight(NamedTuple):
    readings: Sequence[BlockEstimates]  # of each block
    evidence: Floats  # in each cell
    authority: Floats  # of each ballot's source
    convergence: Convergence


Fusion = Callable[[Floats | None, bool], tuple[Floats, Floats]]
"""From the belief in each cell, if any, and whether hindsight is allowed, to the evidence in each
cell and the authority of each ballot's source."""


@dataclass(kw_only=True)
class DynamicModel(Method):
    """Besides the results of every `Method`, `fit` sets:

    - `timelines_`: both readings of every variable that has a report
    - `authority_`: by source, NaN for one that made no report; and `crowd_authority_`

    Algorithm 2 runs until no authority moves by `tol`, or for `max_iter` rounds. `known` holds the
    constraints and complementary sources that go with a table of observations. A value of -1 means
    that constraints rule out all that was reported.
    """

    max_iter: int = 20
    tol: float = 1e-2
    known: Knowledge = field(default_factory=Knowledge)

    limits: ClassVar = {"max_iter": (1, np.inf), "saturation": (0.001, np.inf)}
    _as_in_paper: ClassVar[bool]

    def fit(
        self,
        observations: Observations | TimedReports,
        domains: Mapping[int, Domain] | None = None,
        compute: Compute | None = None,
    ) -> Self:
        """Timed reports can also deny a value. `domains` and `compute` stand in for `known`'s."""
        if isinstance(observations, Observations):
            return super().fit(observations)
        self._follow(observations, domains or self.known.domains, compute or self.known.compute)
        self.values_, self.probabilities_ = self.timelines_.value, self.timelines_.probability
        self.tied_, self.numbers_ = self.timelines_.tied, None
        self.source_reliability_ = np.nan_to_num(self.authority_, nan=0.5)
        return self

    def estimate(self, observations: Observations) -> Truths:
        weight = observations.weight
        reports = TimedReports(
            variable=observations.object,
            interval=observations.cell_interval[observations.cell],
            value=observations.value,
            weight=np.ones(len(observations)) if weight is None else weight,
            source=observations.source,
            complementary=self.known.complementary,
            start=self.known.calendar.start,
            step=self.known.calendar.step,
        )
        self._follow(reports, self.known.domains, self.known.compute)
        found = self.timelines_.at(observations.cell_object, observations.cell_interval)
        return Truths(
            values=found.value,
            probabilities=found.probability,
            tied=found.tied,
            convergence=self.convergence_,
        )

    def to_xarray(self, variables: Sequence[int] | None = None) -> "xarray.Dataset":
        """The evidence and results of some or all variables, as variable x time x value."""
        from .dataset import model_dataset

        by_cell = {"evidence": self._evidence, "belief": self._belief}
        return model_dataset(
            self._reports, self._domains, self._tally, by_cell, self.timelines_, variables
        )

    def _follow(
        self, reports: TimedReports, domains: Mapping[int, Domain], compute: Compute | None
    ) -> None:
        self.check()
        self._reports, self._domains = reports, domains
        tally = Tally.of(reports, domains)
        blocks = lay_out(reports, tally, domains, as_in_paper=self._as_in_paper)
        tasks, fuse = BlockTasks(tally, blocks, compute), self._fusion(tally)
        now, self._evidence, authority, self.convergence_ = self._in_hindsight(tasks, fuse)
        self.timelines_ = _timelines(blocks, now, self._as_known_then(tasks, fuse))

        self._tally, self._belief = tally, tasks.gather(reading.cell_belief for reading in now)
        ballots = np.bincount(tally.source, minlength=reports.source.max(initial=-1) + 1)
        with np.errstate(invalid="ignore"):
            self.authority_ = np.bincount(tally.source, authority, len(ballots)) / ballots
            crowd = authority[~tally.complementary]
            self.crowd_authority_ = float(crowd.sum() / np.float64(len(crowd)))

    def _fusion(self, tally: Tally) -> Fusion:
        """Equations 10 and 11."""
        raise NotImplementedError

    def _in_hindsight(self, tasks: BlockTasks, fuse: Fusion) -> Hindsight:
        """Algorithm 2."""
        raise NotImplementedError

    def _as_known_then(self, tasks: BlockTasks, fuse: Fusion) -> Sequence[BlockEstimates]:
        """One round of Algorithm 2, in which each step learns only from those before it. A test of
        convergence would let later reports change earlier estimates.
        """
        evidence, _ = fuse(None, False)
        fits, belief = tasks.update(evidence, map(jumps.first_fit, tasks.blocks), hindsight=False)
        evidence, _ = fuse(belief, False)
        return tasks.each(estimates.estimate, evidence, fits, hindsight=False)


def _timelines(
    blocks: Sequence[VariableBlock], now: Sequence[BlockEstimates], then: Sequence[BlockEstimates]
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
    tied = (column(reading.tied for reading in now)[order] > 0) & (columns["value"] != UNKNOWN)
    return Timelines(**columns, tied=tied)
