"""The timelines' graph: every slice is read for values, and one task fits them all."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ...data.errors import InputError
from ...data.variables import TOLLS, Variable, parse_duration
from ...deploy.runner import share
from ...models import registry
from ...models.dynamic.cadtd_base import DynamicModel
from ...scoring.language_model.kinds import Ask
from ..cache import Memo, key_of
from ..columns import Columns, rows_of
from ..event import Event
from ..flow import each, once
from ..language_model.timelines import check_reports
from ..posts.fetching import fetch, ranks_in
from ..posts.texts import Texts
from ..scored import Scored
from .fitting import TimelineFitter, TimelineTables
from .reports import ReportReader, SliceReports
from .tables import changes_table

if TYPE_CHECKING:
    from ...models.baselines.in_time import BaselineInTime

DEFAULT_METHOD = "weighted-ca-dtd"


def timeline_model(
    method: str | None, parameters: Mapping[str, Any]
) -> "DynamicModel | BaselineInTime":
    """The named method with its settings checked; cheap enough to call before any reading."""
    method = method or DEFAULT_METHOD
    if method.lower() in (DEFAULT_METHOD, "ca-dtd"):
        model = registry.create(method, **parameters)
        assert isinstance(model, DynamicModel)
        return model
    from ...models.baselines.in_time import BaselineInTime

    return BaselineInTime.named(method, parameters)


def build_timelines(
    scored: Scored, event: Event, claims: Sequence[str], ask: Ask | None = None
) -> TimelineTables:
    """`claims` are the claims' ids. With no variables declared, it follows the usual tolls."""
    variables, paper = event.variable or TOLLS, event.scoring == "paper"
    step, followed = parse_duration(event.interval), _followed(variables, claims)
    memo = Memo(scored.memos, key_of("values", variables, paper))
    reader = ReportReader(variables, step // timedelta(microseconds=1), followed, paper, memo)
    named = rows_of(scored.sources.listed, Columns(scored.sources.listed).outlet)
    fitter = TimelineFitter(
        model=timeline_model(event.timeline_method, event.timeline_parameters),
        variables=variables,
        declared=bool(event.variable),
        step=step,
        outlets=dict(zip(named["source"].to_pylist(), named["name"].to_pylist(), strict=True)),
        paper=paper,
    )
    parts = each(read_reports, scored.records, scored.posts, scored.texts, share(reader))
    checked = check_reports(ask, parts, scored, variables) if ask else parts
    fitted: Any = once(fit_timelines, checked, share(fitter))
    fetched = fetch(scored.records, scored.posts, once(ranks_in, fitted[2]))
    tables = fitted[0], fitted[1], once(changes_table, fitted[2], fetched), fitted[3]
    built = TimelineTables(*scored.flow.compute("timelines", *tables))
    built.summary["method"] = event.timeline_method or DEFAULT_METHOD
    return built


def read_reports(
    records: pa.Table, scored: pa.Table, texts: Texts, reader: ReportReader
) -> SliceReports:
    return reader(records, scored, texts)


def fit_timelines(parts: Sequence[SliceReports], fitter: TimelineFitter) -> TimelineTables:
    return fitter.fit(parts)


def _followed(variables: Sequence[Variable], claims: Sequence[str]) -> dict[int, int]:
    following = {number: v for number, v in enumerate(variables) if v.claim is not None}
    index = {claim: number for number, claim in enumerate(claims)} if following else {}
    for variable in following.values():
        if variable.claim not in index:
            raise InputError(
                f"variable {variable.name!r} follows the claim {variable.claim!r}, which this run "
                "does not have; take a claim_id from claims.csv"
            )
    return {number: index[str(variable.claim)] for number, variable in following.items()}
