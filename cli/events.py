"""The events that `run` and `submit` are given, and where each one's result goes."""

from pathlib import Path

from ..pipeline.event import Event
from ..pipeline.job import is_event_file


def inputs_by_event(inputs: list[str]) -> list[list[str]]:
    """Each event file is an event of its own. Files of posts make one event together."""
    return [[name] for name in inputs] if all(map(is_event_file, inputs)) else [inputs]


def result_folder(event: Event, out: str | Path | None, one_of_several: bool) -> Path:
    """`--out` outranks the event file's `out`. Several events each get a folder inside it."""
    if event.out and not out:
        return Path(event.out)
    folder = Path(out or "out")
    return folder / Path(str(event.name)).name if one_of_several else folder
