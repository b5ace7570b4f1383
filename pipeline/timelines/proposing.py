"""The variables that the claims suggest, tried on the posts."""

import msgspec
import pyarrow.compute as pc

from ...data.variables import TOLLS, Variable
from ...scoring.values.proposals import suggested_variables
from ..event import Event
from ..scored import Scored
from .building import build_timelines


def variables_with_values(scored: Scored, event: Event) -> list[Variable]:
    """Those of the usual tolls and of the suggested variables whose timeline has a value."""
    variables = *TOLLS, *suggested_variables(scored.stated["text"], scored.claims.posts)
    trial = msgspec.structs.replace(event, variable=variables)
    timeline = build_timelines(scored, trial, claims=[]).timeline
    valued = set(timeline.filter(pc.field("value").is_valid())["variable"].unique().to_pylist())
    return [variable for variable in variables if variable.name in valued]
