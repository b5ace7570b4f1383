"""The model checks the reported values before the timelines are fitted to them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from dask.bag import Bag
from dask.delayed import Delayed

from ...data.arrays import Bools
from ...data.variables import Variable
from ...deploy.runner import share
from ...scoring.language_model import values
from ...scoring.language_model.kinds import VALUE, Ask
from ..columns import Columns
from ..flow import once
from ..posts.fetching import fetch, ranks_in, shown
from ..scored import Scored
from ..timelines.reports import SliceReports, joined_reports

_MOST_REPORTS = 10_000  # of those offered; the cap on tokens usually allows far fewer
_LEADING_CLAIMS = 3  # shown, so that the model can tell this event from others


def check_reports(ask: Ask, parts: Bag, scored: Scored, variables: Sequence[Variable]) -> Delayed:
    """The slices' reports, as the model's answers correct them."""
    (parts,) = scored.flow.keep("timelines", parts)
    worded = np.array([variable.claim is None for variable in variables])
    chosen = once(choose_reports, parts, share(worded))
    fetched = fetch(scored.records, scored.posts, once(ranks_in, chosen))
    table, fetched = scored.flow.compute("timelines", chosen, fetched)
    reports = Columns(table)
    asked = [variables[number] for number in reports.variable]
    posts = shown(fetched, reports.rank)["text"].to_pylist()
    leading = np.argsort(-scored.claims.posts, kind="stable")[:_LEADING_CLAIMS]
    event = [{"event": text or ""} for text in scored.stated["text"].take(leading).to_pylist()]
    answers = ask(VALUE, list(map(values.question, asked, posts)), background=event)
    answered = np.array([answer is not None for answer in answers], bool)
    found = np.array([int(answer.about or -1) for answer in answers if answer], np.int64)
    # A flag's reports all have the value 1, so "false" confirms none.
    is_flag = np.array([variable.kind == "flag" for variable in asked], bool)[answered]
    checked = values.CheckedValues(
        reports.row[answered], np.where(is_flag & (found == 0), -1, found)
    )
    return once(correct_reports, parts, share(checked))


def choose_reports(parts: Sequence[SliceReports], worded: Bools) -> pa.Table:
    reports = joined_reports(parts)
    reports = reports._replace(weight=reports.weight * worded[reports.variable])
    rows = values.worth_checking(reports, _MOST_REPORTS)
    return pa.table({"row": rows, "variable": reports.variable[rows], "rank": reports.rank[rows]})


def correct_reports(
    parts: Sequence[SliceReports], checked: values.CheckedValues
) -> list[SliceReports]:
    ends = np.cumsum([len(part.reports.rank) for part in parts])[:-1]
    found = (np.split(column, ends) for column in values.corrected(joined_reports(parts), checked))
    corrected = []
    for part, value, weight in zip(parts, *found, strict=True):
        kept = np.flatnonzero(weight)
        reports = part.reports._replace(value=value, weight=weight).take(kept)
        corrected.append(part._replace(reports=reports, context=part.context.for_rows(kept)))
    return corrected
