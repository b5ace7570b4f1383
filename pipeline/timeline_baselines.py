"""Timelines by a method other than CA-DTD, for comparison."""

from collections.abc import Mapping

import numpy as np

from ..data.grouping import lookup
from ..models.base import Convergence
from ..models.baselines.reports import follow_variables
from ..models.dynamic import Compute
from ..models.method import Method
from ..models.observations import Observations
from ..models.tally import Tally
from ..models.timed import UNKNOWN, Domain, TimedReports, Timelines


class Baseline:
    """Fits like a dynamic model, but with no constraints and no reading without hindsight."""

    def __init__(self, method: Method) -> None:
        self._method = method

    def fit(self, reports: TimedReports, domains: Mapping[int, Domain], compute: Compute) -> None:
        tally = Tally.of(reports, domains)
        rows = np.flatnonzero(tally.weight > 0)
        rows = rows[np.argsort(tally.interval[tally.moment[tally.cell[rows]]], kind="stable")]
        moment = tally.moment[tally.cell[rows]]
        values, value = np.unique(tally.value[tally.cell[rows]], return_inverse=True)
        observations = Observations(
            source=np.unique(tally.source[rows], return_inverse=True)[1],
            object=tally.variable[moment],
            value=value,
            interval=tally.interval[moment],
            weight=np.minimum(tally.weight[rows], 1),
        )
        found, probability = follow_variables(
            self._method, observations, n_objects=len(domains), n_intervals=reports.intervals
        )
        variable, interval = np.indices(found.shape).reshape(2, -1)
        self.timelines_ = Timelines(
            variable=variable,
            interval=interval,
            value=lookup(values, found.ravel(), UNKNOWN),
            probability=probability.ravel(),
            value_then=np.full(found.size, UNKNOWN),
            probability_then=np.full(found.size, np.nan),
        )
        self.convergence_ = getattr(self._method, "convergence_", Convergence(converged=True))
        self.authority_, self.crowd_authority_ = np.empty(0), np.nan
