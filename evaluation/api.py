"""The public `evaluate`: a result, or a list of methods, against labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from ..data.errors import InputError
from ..models import registry
from ..pipeline.job import is_event_file
from ..pipeline.resolving.api import resolve
from ..pipeline.result import Result
from .checkpoints import checkpoints_file, score_checkpoints
from .claims import Rejudge, labelled_posts, score_threads, subsets, threads_of
from .grouping import score_grouping, score_stories, sorted_posts
from .labels import Labels, read_labels
from .matches import score_matches
from .posts import score_post_labels
from .protocols import ON_TIMELINES, Protocol, at_best, expand, over_time
from .scores import Evaluation, Row
from .subjects import finished_result, one_path, run_apart
from .values import score_timeline, score_truths

# The same input again, with another method and its parameters.
Again = Callable[[str, dict[str, Any]], Result]
# It reads more than the reports, so only a run can apply it.
_ONLY_AS_RUN = {"corroboration"}


class _Comparison(NamedTuple):
    """A result, and the methods to set beside it."""

    result: Result
    again: Again | None  # None for a finished result, whose input is not at hand
    methods: Sequence[str]
    protocol: Protocol


def evaluate(
    subject: Any,
    labels: Any,
    *,
    methods: Sequence[str] = (),
    protocol: Protocol = "default",
    resamples: int = 1000,
    **settings: Any,
) -> Evaluation:
    """Score `subject`, and each of `methods` on the same input. "all" names every built-in one.

    `subject` is a result or its folder. It may also be what `run` takes or, for labels of objects,
    what `resolve` takes; that is then run with `settings`. Comparing methods on timelines or tables
    needs such an input. `labels` is what `read_labels` takes, or a file of checkpoints.
    """
    if (grouped := sorted_posts(labels)) is not None:
        return score_grouping(subject, grouped, settings)
    if protocol not in ("default", "paper"):
        raise InputError(f"the protocol is 'default' or 'paper', not {protocol!r}")
    methods = [methods] if isinstance(methods, str) else methods
    if path := checkpoints_file(labels):
        return score_checkpoints(subject, path, expand(methods, ON_TIMELINES), settings)
    given, labels = labels, read_labels(labels)
    for name in set(expand(methods, ())) - _ONLY_AS_RUN:
        registry.create(name)
    result, again = _result_of(subject, labels, settings)
    evaluation, comparison = Evaluation(), _Comparison(result, again, methods, protocol)
    tables = evaluation.tables
    if len(labels.posts) and result.has("posts"):
        posts = labelled_posts(result, labels)
        if absent := (~posts["found"]).sum():
            evaluation.notes.append(
                f"{absent:,} labelled posts are not in the result, and count as on no claim."
            )
        tables["claims"] = list(_claims(comparison, posts, resamples))
        tables["posts"] = list(score_post_labels(posts))
        tables["stories"] = list(score_stories(result, given))
    if len(labels.values) and result.has("truths"):
        tables["truths"] = list(_truths(comparison, labels.values))
    if len(labels.values) and result.has("timeline"):
        tables["timelines"] = list(_timelines(comparison, labels.values))
    if len(labels.matches):
        tables["matches"] = [score_matches(result, labels.matches)]
    evaluation.tables = {name: rows for name, rows in tables.items() if rows}
    if not evaluation.tables:
        raise InputError(
            "nothing could be scored: the labels are empty, or not of the kind that this result "
            "holds. Posts need post_id and label; timelines and truths need labelled values"
        )
    scored = {row.get("method") for rows in evaluation.tables.values() for row in rows}
    if left := [name for name in expand(methods, ()) if name not in scored]:
        evaluation.notes.append(f"Not scored: {', '.join(left)}.")
    if methods and not again and {"timelines", "truths"} & evaluation.tables.keys():
        evaluation.notes.append(
            "To compare methods on timelines or truths, give the event file or table, not a result."
        )
    return evaluation


def _result_of(
    subject: Any, labels: Labels, settings: dict[str, Any]
) -> tuple[Result, Again | None]:
    if result := finished_result(subject, changes=bool(settings)):
        return result, None
    is_event = is_event_file(str(one_path(subject)))
    if not (len(labels.posts) or len(labels.matches) or is_event):
        return resolve(subject, **settings), lambda name, parameters: resolve(
            subject, **settings | {"method": name, "parameters": parameters}
        )
    return run_apart(subject, settings), lambda name, parameters: run_apart(
        subject, settings | {"timeline_method": name, "timeline_parameters": parameters}
    )


def _own_row(name: str, others: Sequence[str], protocol: Protocol) -> dict[str, str]:
    name += " (result)" * (name in others)
    return {"method": name} | ({"parameters": "as run"} if protocol == "paper" else {})


def _claims(comparison: _Comparison, posts: pl.DataFrame, resamples: int) -> Iterator[Row]:
    result, _, methods, protocol = comparison
    threads = threads_of(result, posts)
    if not len(threads):
        return
    others = {*registry.DYNAMIC, *_ONLY_AS_RUN}
    names = [name for name in expand(methods, [*registry.STATIC]) if name not in others]
    own = _own_row(result.record["settings"]["method"], names, protocol)
    judged = [(own, (threads, result.record["convergence"]["converged"]))]
    if names:
        rejudge = Rejudge(result, threads, labelled_only=protocol == "paper")
        judged += [rejudge.at_best(name, protocol) for name in names]
    for method, (threads, converged) in judged:
        for subset, part in subsets(threads):
            yield {
                **method,
                "subset": subset,
                **score_threads(part, resamples),
                "converged": converged,
            }


def _truths(comparison: _Comparison, labels: pl.DataFrame) -> Iterator[Row]:
    result, again, methods, protocol = comparison

    def score(result: Result) -> Row:
        scores = score_truths(pl.DataFrame(result.table("truths")), labels)
        return scores | {"converged": result.record["convergence"]["converged"]}

    names = expand(methods, [*registry.STATIC, *(registry.DYNAMIC if "time" in labels else ())])
    yield {**_own_row(result.record["settings"]["method"], names, protocol), **score(result)}
    if not again:
        return
    for name in names:
        method, scores = at_best(
            name,
            protocol,
            lambda *method: score(again(*method)),
            lambda scores: scores["accuracy"],
        )
        yield {**method, **scores}


def _timelines(comparison: _Comparison, labels: pl.DataFrame) -> Iterator[Row]:
    result, again, methods, protocol = comparison

    def score(result: Result) -> list[Row]:
        timeline = pl.DataFrame(result.table("timeline"))
        return [
            {"reading": name, **score_timeline(timeline, labels, column, paper=protocol == "paper")}
            for name, column in (("hindsight", "value"), ("at the time", "value_then"))
            if column == "value" or timeline[column].is_not_null().any()
        ]

    names = [name for name in expand(methods, ON_TIMELINES) if again and name not in _ONLY_AS_RUN]
    own = _own_row(result.record["settings"]["timeline_method"] or ON_TIMELINES[0], names, protocol)
    yield from ({**own, **row} for row in score(result))
    if not again:
        return
    for name in names:
        method, rows = at_best(
            name,
            protocol,
            lambda name, settings: score(again(name, settings | over_time(name, protocol))),
            lambda rows: rows[0]["f1"],
        )
        yield from ({**method, **row} for row in rows)
