"""Any method in CA-DTD's place, on the reports of a run's variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...data.arrays import Floats, Ints
from ..dynamic.timed import UNKNOWN, Compute, Domain, TimedReports, Timelines
from ..facts import pair_codes
from ..method import Method
from ..observations import Observations
from ..registry import create
from ..rounds import Convergence
from .reports import judge_claims


@dataclass
class BaselineInTime:
    """It knows no constraints, and an outlet is one more source. A denial counts only for a flag.

    A static method takes each variable in each interval as an object. With `whole_trace`, as in
    the CA-DTD paper, it judges each value of a variable once, on all the reports; an interval then
    has the best of the values reported in it.
    """

    method: Method
    whole_trace: bool = False

    @classmethod
    def named(cls, name: str, parameters: Mapping[str, Any]) -> Self:
        settings = dict(parameters)
        whole_trace = bool(settings.pop("whole_trace", False))
        return cls(create(name, **settings), whole_trace)

    def fit(
        self,
        reports: TimedReports,
        domains: Mapping[int, Domain] | None = None,
        compute: Compute | None = None,
    ) -> Self:
        """Sets the same results as CA-DTD. Within an interval, rows are in time order."""
        flags = [code for code, domain in (domains or {}).items() if domain.labels == (False, True)]
        denied = (reports.weight < 0) & np.isin(reports.variable, flags)
        codes, value = np.unique(
            np.where(denied, 1 - reports.value, reports.value), return_inverse=True
        )
        rows = np.flatnonzero(denied | (reports.weight > 0))
        observations = Observations(
            source=reports.source,
            object=reports.variable,
            value=value,
            interval=reports.interval,
            weight=np.abs(reports.weight),
        ).take(rows[np.argsort(reports.interval[rows], kind="stable")])
        best, probability, reliability, self.convergence_ = self._estimate(observations)

        causal = self.method.causal and not self.whole_trace
        self.timelines_ = Timelines(
            variable=observations.cell_object,
            interval=observations.cell_interval,
            value=codes[best],
            probability=probability,
            tied=self.method.tied_ if len(best) and not self.whole_trace else best < 0,
            value_then=np.where(causal, codes[best], UNKNOWN),
            probability_then=np.where(causal, probability, np.nan),
        )
        spoke = np.bincount(observations.source, minlength=observations.n_sources) > 0
        self.authority_ = np.where(spoke, reliability, np.nan)
        crowd = np.setdiff1d(observations.source, reports.complementary)
        self.crowd_authority_ = float(reliability[crowd].mean()) if len(crowd) else np.nan
        return self

    def _estimate(self, table: Observations) -> tuple[Ints, Floats, Floats, Convergence]:
        if not len(table):
            return table.value, np.zeros(0), np.zeros(table.n_sources), Convergence(converged=True)
        if not self.whole_trace:
            found = self.method.fit(table)
            return (
                found.values_,
                found.probabilities_,
                found.source_reliability_,
                found.convergence_,
            )
        facts, weight = table.facts, np.ones(len(table)) if table.weight is None else table.weight
        claim, distinct, _ = pair_codes(table.object, table.value)
        belief, reliability, rounds = judge_claims(
            self.method,
            table.source,
            claim,
            weight,
            n_sources=table.n_sources,
            n_claims=len(distinct),
        )
        of_fact = np.zeros(len(facts))
        of_fact[facts.fact] = belief[claim[facts.row]]
        best = facts.best(of_fact)
        return facts.value[best], facts.shares(of_fact)[best], reliability, rounds
