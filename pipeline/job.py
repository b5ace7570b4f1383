"""A run before it starts: its inputs found, its settings checked, and whether it has been done."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from ..data.checks.files import CheckFiles
from ..data.errors import InputError
from ..data.folder import IDENTIFYING, check_spared, check_writable, is_intact, read_record
from ..data.reading.files import InputFile, find_files
from ..data.variables import Plugin
from ..models import registry
from .cache import key_of, stamp_of
from .event import Event, load_event

Find = Callable[[Sequence[str]], list[InputFile]]
OWN_METHODS = ("corroboration", "srtd")  # the first is the default


@dataclass(frozen=True)
class Job:
    event: Event
    out: Path
    frame: Any  # the posts, if they came as a table
    files: list[InputFile]
    complementary: list[InputFile]
    checks: CheckFiles
    fingerprint: str | None  # of all that decides the result; None if that cannot be known
    is_refresh: bool = False  # of a watch, whose earlier work need not stay in the cache
    only_proposes: bool = False  # for `init`: the result is only a record of proposed variables

    @staticmethod
    def of(event: Event, out: Path, frame: Any = None, find: Find = find_files) -> "Job":
        """`find` gives the files that some inputs name."""
        check_compatible(event, out)
        files = find(event.inputs) if frame is None else []
        news = find(event.complementary) if event.complementary else []
        checks = CheckFiles.of(event.fact_checks)
        check_writable(out)
        out = out.resolve()
        check_spared(out, [*(file.location for file in files + news), *checks.locations])
        files = [file for file in files if file.location not in {n.location for n in news}]
        stamps = [(file.name, file.stamp and f"{file.stamp} {file.size}") for file in files + news]
        stamps += [("checks", stamp) for stamp in checks.stamps]
        known = frame is None and all(stamp for _, stamp in stamps) and not runs_users_code(event)
        models = event.models and stamp_of(event.models)
        answers = [stamp_of(name) for name in event.llm.answers]
        fingerprint = key_of(stamps, settings_of(event), models, answers) if known else None
        return Job(event, out, frame, files, news, checks, fingerprint)

    @property
    def cache_owner(self) -> str:
        return f"{hashlib.sha256(bytes(self.out)).hexdigest()[:16]}-" * self.is_refresh

    def is_done(self) -> bool:
        """Whether `out` already holds this very result."""
        try:
            record = read_record(self.out)
        except InputError:
            return False
        whole = is_intact(self.out, record)
        return whole and self.fingerprint is not None and record.get("fingerprint") == self.seal()

    def seal(self) -> str:
        """The fingerprint, with the ledger as it now stands."""
        return key_of(self.fingerprint, self.event.ledger and stamp_of(self.event.ledger))


def check_compatible(event: Event, out: Path) -> None:
    if event.llm.model and (event.effort == "quick" or event.scoring == "paper"):
        raise InputError("--effort quick and --scoring paper leave a language model nothing to do")
    if event.pseudonymize and (out / IDENTIFYING).exists():
        raise InputError(f"a watch has left real names in {out}; pseudonymize into another folder")
    if (
        event.pseudonymize
        and event.ledger
        and out.resolve() in Path(event.ledger).resolve().parents
    ):
        raise InputError(f"the ledger holds real handles; keep it outside {out}")


def event_of(inputs: Sequence[str | PathLike[str]], settings: Mapping[str, Any]) -> Event:
    """The event that one event file, or files of posts, describe, with `settings` laid over it."""
    names = [str(name) for name in inputs]
    if not any(map(is_event_file, names)):
        return Event().changed(inputs=names, **settings)
    if len(names) > 1:
        raise InputError("give either an event file or files of posts; list the posts in `inputs`")
    return load_event(names[0]).changed(**settings)


def is_event_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def settings_of(event: Event) -> dict[str, Any]:
    """The settings that can change an answer, as plain data."""
    settings = msgspec.json.decode(msgspec.json.encode(event, enc_hook=str))
    settings["llm"] = event.llm.deciding()
    return {
        key: value
        for key, value in settings.items()
        if key not in ("cluster", "out", "inputs", "complementary", "fact_checks")
    }


def method_name(event: Event) -> str:
    return (event.method or OWN_METHODS[0]).lower()


def runs_users_code(event: Event) -> bool:
    """We cannot tell when a plug-in has changed, so its results are never reused."""
    ours = {None, *OWN_METHODS, *registry.STATIC, *registry.DYNAMIC}
    rules = [rule for variable in event.variable for rule in variable.constraints]
    return not {event.method, event.timeline_method} <= ours or any(
        isinstance(r, Plugin) for r in rules
    )
