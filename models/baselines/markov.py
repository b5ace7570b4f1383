"""The hidden Markov models, under the calling convention of the other methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import ClassVar

import numpy as np

from ..dynamic.cadtd import CADTD
from ..dynamic.model import Compute, DynamicModel
from ..dynamic.timed import Calendar, Domain, TimedReports
from ..dynamic.weighted_cadtd import WeightedCADTD
from ..method import Method, Truths
from ..observations import Observations


@dataclass(frozen=True)
class Knowledge:
    """What is known beside the reports. Objects and sources are named by their codes."""

    domains: Mapping[int, Domain] = field(default_factory=dict)
    complementary: Sequence[int] = ()
    calendar: Calendar = field(default=Calendar(datetime.fromtimestamp(0, UTC), timedelta(hours=1)))
    compute: Compute | None = None


def decode(model: DynamicModel, observations: Observations, known: Knowledge) -> Truths:
    reports = TimedReports(
        variable=observations.object,
        interval=observations.cell_interval[observations.cell],
        value=observations.value,
        weight=np.ones(len(observations)) if observations.weight is None else observations.weight,
        source=observations.source,
        complementary=known.complementary,
        start=known.calendar.start,
        step=known.calendar.step,
    )
    model.fit(reports, known.domains, known.compute)
    found = model.timelines_.at(observations.cell_object, observations.cell_interval)
    return Truths(
        values=found.value, probabilities=found.probability, convergence=model.convergence_
    )


@dataclass(kw_only=True)
class SSTD(Method):
    """After Zhang et al., ICDCS 2017: an HMM on each interval's winning value, in hindsight.

    It is CA-DTD with no constraints and no complementary sources.
    """

    def estimate(self, observations: Observations) -> Truths:
        return decode(CADTD(), observations, Knowledge())


@dataclass(kw_only=True)
class TableCADTD(Method):
    """CA-DTD as published. A value of -1 means that constraints rule out all that was reported."""

    known: Knowledge = field(default_factory=Knowledge)
    max_iter: int = DynamicModel.max_iter
    tol: float = DynamicModel.tol

    _model: ClassVar[type[DynamicModel]] = CADTD

    def estimate(self, observations: Observations) -> Truths:
        return decode(self._model(max_iter=self.max_iter, tol=self.tol), observations, self.known)


@dataclass(kw_only=True)
class TableWeightedCADTD(TableCADTD):
    """CA-DTD with weights of evidence, the default for posts."""

    _model = WeightedCADTD
