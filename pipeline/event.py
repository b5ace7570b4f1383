"""Everything that a run needs, as an event file or the API states it."""

import datetime
import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec

from ..data.declarations import declared_as, read_toml
from ..data.errors import InputError
from ..data.reading.options import ReadOptions
from ..data.variables import Variable, check_names, parse_duration
from ..deploy.settings import ClusterSettings
from ..models.registry import DYNAMIC
from .language_model.settings import LanguageModelSettings

FORMAT_VERSION = 1
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
PostId = str | int
_FILE_LISTS = ("inputs", "complementary", "fact_checks")


class _Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Checked(_Settings, frozen=True):
    """A verdict that a person has reached on the claim that `post` is about."""

    post: PostId
    verdict: Literal["true", "false", "unverified"] | bool
    note: str | None = None
    url: Annotated[str, msgspec.Meta(pattern=r"^https?://\S+$")] | None = None
    date: datetime.date | None = None


class Matched(_Settings, frozen=True):
    """How `post`'s claim stands to a published check, named by its link or by its claim."""

    post: PostId
    check: str
    relation: Literal["same", "opposite", "none"]


class Stance(_Settings, frozen=True):
    """What `post` really says of its claim."""

    post: PostId
    stance: Literal["support", "deny", "comment"]


class Split(_Settings, frozen=True):
    """The posts of `post`'s claim that hold any of these `words` are a claim of their own."""

    post: PostId
    words: Annotated[
        tuple[Annotated[str, msgspec.Meta(pattern=r"\w")], ...], msgspec.Meta(min_length=1)
    ]


class Move(_Settings, frozen=True):
    """`post` belongs on the claim of the post `to`, or on none."""

    post: PostId
    to: PostId | None = None


class Reword(_Settings, frozen=True):
    """A better statement of `post`'s claim."""

    post: PostId
    statement: Annotated[str, msgspec.Meta(pattern=r"\S")]


class FileName(str):
    """An event's name that is only its file's, and that a pseudonymized result leaves out."""


def _usual_effort() -> Any:
    effort = os.environ.get("TRUTHSIFT_EFFORT") or "normal"
    if effort not in ("quick", "normal", "thorough"):
        raise InputError("TRUTHSIFT_EFFORT must be quick, normal or thorough")
    return effort


class Event(_Settings, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str | None = None
    inputs: tuple[str, ...] = ()
    out: str | None = None
    read: ReadOptions = ReadOptions()
    max_rejected: Share = 0.05
    as_of: Any = None
    pseudonymize: bool = False
    cluster: ClusterSettings = ClusterSettings()

    # Claims and verdicts
    scoring: Literal["default", "paper"] = "default"
    effort: Literal["quick", "normal", "thorough"] = msgspec.field(default_factory=_usual_effort)
    models: str | None = None
    llm: LanguageModelSettings = LanguageModelSettings()
    similarity: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    copy_weight: Share = 0.1
    method: str | None = None
    parameters: dict[str, Any] = {}
    ledger: str | None = None
    fact_checks: tuple[str, ...] = ()
    platform: str | None = None

    # Timelines
    variable: tuple[Variable, ...] = ()
    interval: str = "1h"
    complementary: tuple[str, ...] = ()
    complementary_sources: tuple[str, ...] = ()
    timeline_method: str | None = None
    timeline_parameters: dict[str, Any] = {}

    # What the analyst knows
    track: tuple[str, ...] = ()
    checked: tuple[Checked, ...] = ()
    matched: tuple[Matched, ...] = ()
    merge: tuple[tuple[PostId, ...], ...] = ()
    split: tuple[Split, ...] = ()
    move: tuple[Move, ...] = ()
    reword: tuple[Reword, ...] = ()
    stance: tuple[Stance, ...] = ()
    trusted: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parse_duration(self.interval)
        check_names(self.variable)
        if not all(map(str.strip, self.track)) or len(set(self.track)) < len(self.track):
            raise ValueError("`track` holds an empty sentence, or the same one twice")

    def changed(self, **settings: Any) -> "Event":
        """A copy with other settings, such as `method` or `read.timezone`, checked as a file's."""
        merged = msgspec.structs.asdict(self)
        for key, value in _in_full(settings).items():
            table, dot, inner = key.partition(".")
            value = {inner: value} if dot else value
            if isinstance(value, dict) and isinstance(merged.get(table), msgspec.Struct):
                merged[table] = msgspec.structs.asdict(merged[table])
            both = isinstance(value, dict) and isinstance(merged.get(table), dict)
            merged[table] = merged[table] | value if both else value
        return _checked(merged)

    def relative_to(self, folder: Path) -> Self:
        def path(name: str) -> str:
            return name if "://" in name or name == "-" else str(folder / Path(name).expanduser())

        def pattern(name: str) -> str:
            """Brackets in the folder's own name are no part of a glob."""
            literal = path(name) == name or name.startswith("~") or Path(path(name)).exists()
            escaped = not literal and glob.has_magic(name)
            return str(Path(glob.escape(str(folder)), name)) if escaped else path(name)

        return msgspec.structs.replace(
            self,
            **{key: tuple(map(pattern, getattr(self, key))) for key in _FILE_LISTS},
            **{key: path(at) for key in ("out", "models", "ledger") if (at := getattr(self, key))},
            variable=tuple(variable.relative_to(folder) for variable in self.variable),
            cluster=self.cluster.relative_to(folder),
            llm=msgspec.structs.replace(self.llm, answers=tuple(map(path, self.llm.answers))),
        )


def load_event(path: str | Path) -> Event:
    """Read an event file. Its paths are relative to it, and its name is the file's by default."""
    path = Path(path)
    try:
        settings = read_toml(path)
        version = settings.get("format_version", FORMAT_VERSION)
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError("written for a newer truthsift; upgrade to run it")
        name = path.absolute().parent.name if path.stem == "event" else path.stem
        llm = settings.get("llm", {})
        if not isinstance(llm, dict) or "url" in llm:
            raise InputError("an event file may not say where posts are sent; use --llm URL")
        return _checked({"name": FileName(name), **_in_full(settings)}).relative_to(path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _in_full(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without shorthand: a cluster given by its kind, or a timeline's method as `method`."""
    full = dict(settings)
    if isinstance(full.get("cluster"), str):
        full["cluster"] = {"kind": full["cluster"]}
    if str(full.get("method")).lower() in DYNAMIC:
        full["timeline_method"] = full.pop("method")
    return full


def _checked(settings: Mapping[str, Any]) -> Event:
    return declared_as(Event, _plain(dict(settings), Event()))


def _plain(value: Any, default: Any) -> Any:
    """Paths and dates as text, and one item where a list is due as a list of one."""
    if isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        return [_plain(item, None) for item in items]
    if isinstance(default, msgspec.Struct) and isinstance(value, dict):
        return {key: _plain(item, getattr(default, key, None)) for key, item in value.items()}
    return str(value) if isinstance(value, Path | datetime.date) else value
