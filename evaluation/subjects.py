"""What is evaluated: a finished result, or an input that is run for the purpose."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..data.errors import InputError
from ..data.folder import RECORD
from ..pipeline.api import run
from ..pipeline.event import Event
from ..pipeline.job import event_of
from ..pipeline.result import Result


def one_path(given: Any) -> Path | None:
    """The path, if `given` is one, alone or in a list."""
    only = given[0] if isinstance(given, list | tuple) and len(given) == 1 else given
    return Path(only) if isinstance(only, str | PathLike) else None


def finished_result(subject: Any, *, changes: bool) -> Result | None:
    """None unless the subject is a result or its folder. `changes`: settings were given."""
    if (path := one_path(subject)) and (path / RECORD).exists():
        subject = Result(path)
    if not isinstance(subject, Result):
        return None
    if changes:
        raise InputError("settings cannot change a finished result; give its input instead")
    return subject


def run_apart(subject: Any, settings: Mapping[str, Any]) -> Result:
    """A run that leaves the event's own result folder and its ledger as they are."""
    settings = {**settings, "out": None, "ledger": None}
    if isinstance(subject, str | PathLike):
        return run(event_of([subject], settings))
    if isinstance(subject, Event):
        return run(subject.changed(**settings))
    return run(subject, **settings)
