"""What a run tells the analyst about a variable whose timeline may surprise."""

import numpy as np

from ...data.variables import Variable
from ...models.dynamic.timed import UNKNOWN, Timelines
from ...scoring.values.weighing import ValueReports
from .tables import TimelineRows

# A constraint is contradicted if it rules out a value with this probability and these sources.
_STRONG_PROBABILITY, _STRONG_SOURCES = 0.75, 3


def no_value(variable: Variable, mentions: int) -> str:
    name = repr(variable.name)
    if not mentions:
        return f"No post gives a value for the variable {name}; check its phrases and window."
    return (
        f"The variable {name} has no value: its reports ({mentions:,}) are too few, or seem "
        "to be about other events. The table `reported` lists them."
    )


def contradictions(
    held: Timelines, free: Timelines, found: ValueReports, rows: TimelineRows
) -> list[str]:
    """For each variable, the best attested value that its constraints kept out of the timeline."""
    held = held.at(free.variable, free.interval)
    end = np.full_like(free.interval, rows.attested.shape[1])
    sources = found.sources(free.variable, free.value, end)
    strong = (free.probability >= _STRONG_PROBABILITY) & (sources >= _STRONG_SOURCES)
    # A value that the timeline shows at another time has only been moved.
    shown = {*zip(held.variable.tolist(), held.value.tolist(), strict=True)}
    last = np.diff(free.variable, append=-1) != 0
    notes: dict[int, str] = {}
    clashes = np.flatnonzero(strong & (held.value != free.value) & (free.value != UNKNOWN))
    for row in clashes[np.argsort(-sources[clashes], kind="stable")].tolist():
        code, value = int(free.variable[row]), int(free.value[row])
        if rows.variables[code].constraints and (last[row] or (code, value) not in shown):
            when = rows.calendar.start + int(free.interval[row]) * rows.calendar.step
            notes.setdefault(
                code,
                f"The posts contradict the constraints on {rows.variables[code].name!r}: "
                f"{sources[row]:,} independent sources report {rows.spelled(code, value)}, which "
                f"would be its value at {when:%Y-%m-%d %H:%M} UTC. The timeline obeys the "
                "constraints; remove them to follow the posts.",
            )
    return [notes[code] for code in sorted(notes)]
