"""Claims that state a figure which a timeline later replaced."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.variables import TOLLS, Variable
from ...scoring.text.tokens import tokenize
from ...scoring.values.extraction import accumulates, phrases_of, read_values
from ...scoring.values.passages import Passages
from ...scoring.values.phrases import PhraseIndex, candidates


class Replaced(NamedTuple):
    claim: int  # its place among the texts
    variable: str
    stated: int
    latest: int  # the timeline's last value
    since: datetime  # the first interval after the last in which the stated figure held
    outgrown: bool  # a toll rose past it, so it may have been right when it was said
    successor: int  # the first text that gives the latest value, or -1


def replaced_figures(
    texts: pa.Array | pa.ChunkedArray, timeline: pa.Table, variables: Sequence[Variable] = ()
) -> list[Replaced]:
    """`texts` state the claims, and `variables` are the event's declared ones, if any.

    A figure counts only if the timeline once showed it, in either reading, since any other may be
    of another event. "More than 20" is not replaced by 24.
    """
    counts = [variable for variable in variables or TOLLS if variable.kind == "count"]
    phrases = [each for variable in counts for each in phrases_of(variable)]
    tokens = tokenize(texts.fill_null(""))
    chosen = candidates(tokens, phrases)
    passages = Passages.of(tokens, chosen)
    index, found = PhraseIndex(passages, phrases), []
    for variable in counts:
        rows = timeline.filter(pc.field("variable") == variable.name).to_pylist()
        if not rows or rows[-1]["value"] is None:
            continue
        latest = int(rows[-1]["value"])
        ended = {
            int(row[reading]): after["time"]
            for row, after in pairwise(rows)
            for reading in ("value", "value_then")
            if row[reading] is not None
        }
        said = read_values(passages, index, variable)
        stating = chosen[said.text[(said.value == latest) & (said.attitude > 0)]]
        successor = min(stating.tolist(), default=-1)
        holds = (said.value == latest) | said.may_be_more & (said.value < latest)
        said = said.take((said.attitude > 0) & ~np.isin(said.text, said.text[holds]))
        for claim, stated in zip(chosen[said.text].tolist(), said.value.tolist(), strict=True):
            if stated in ended:
                outgrown = accumulates(variable) and stated < latest
                figures = variable.name, stated, latest, ended[stated]
                found.append(Replaced(claim, *figures, outgrown, successor))
    return sorted(found)
