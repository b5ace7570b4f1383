"""A layout says how records are recognised and which path gives each field.

Nothing heavy is imported here, since an event file may hold layouts.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from ..declarations import declared_as, read_toml
from ..errors import InputError

Markup = Literal["html", "entities", "escaped", "none"]
Platform = Literal["twitter", "bluesky", "mastodon", "reddit", "tiktok"]
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
OUTER = "outer"  # in a path, the record that this one was found in
_ASSETS = Path(__file__).with_name("assets")
CALENDAR, FILES = read_toml(_ASSETS / "calendar.toml"), read_toml(_ASSETS / "files.toml")


class Join(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A field that is looked up: the entry, in the outer record's lists, whose `id` is `key`."""

    key: str
    among: tuple[str, ...]


class Likeness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Patterns for a column that has none of the usual names."""

    content: str = ""  # of most cells; sentences, if it is not given
    name: str = ""
    unless: str = "(?!)"
    varied: bool = False  # whether most cells must differ
    sole: bool = False  # whether no other column may be like it
    place: Literal["top", "own", "inside", "anywhere"] = "top"  # `own` is in no nested post


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One kind of record. `docs/inputs.md` describes each key."""

    name: str
    when: tuple[str, ...] = ()
    columns: dict[str, str | tuple[str, ...]] = {}
    resembles: dict[str, tuple[Likeness, ...]] = {}
    records: tuple[str, ...] = ()
    join: dict[str, Join] = {}
    skip: str = ""
    reject: str = ""
    markup: Markup = "html"
    omit: str = ""  # the pattern of words in a text that are not its author's
    timezone: str = ""
    platform: Platform | None = None
    exact: bool = False

    @property
    def holds_posts(self) -> bool:
        return not (self.skip or self.reject) and bool(self.columns or not self.records)

    def choices(self, ours: str) -> tuple[str, ...]:
        """The paths and templates that may give one of our columns, best first."""
        given = self.columns.get(ours, ())
        return (given,) if isinstance(given, str) else given

    def rules(self) -> Sequence[str]:
        """A layout that gives none is known by its text, or by its records."""
        return self.when or [it.replace(" ", "_") for it in self.choices("text") or self.records]

    def signs(self) -> list[str]:
        """The paths that recognising such a record looks at."""
        return [path for rule in self.when for path, _, _ in conditions(rule)]

    def paths(self) -> Iterator[str]:
        """Every path that recognising or reading such a record looks at."""
        yield from self.signs()
        for choice in (each for ours in self.columns for each in self.choices(ours)):
            for path in PLACEHOLDER.findall(choice) or [choice]:
                name, _, rest = path.partition(".")
                joined = self.join[name].among if name in self.join else ()
                yield from [f"{entries}.*.{rest}" for entries in joined] or [path]
        for join in self.join.values():
            yield from (join.key, *(f"{entries}.*.id" for entries in join.among))


@functools.cache
def conditions(rule: str) -> list[tuple[str, str | None, bool]]:
    """The parts of a rule, each as its path, the pattern of its value, and whether it must hold.

    >>> conditions("id kind=t[13] !title")
    [('id', None, True), ('kind', 't[13]', True), ('title', None, False)]
    """
    parts = (part.partition("=") for part in rule.split())
    return [(path.lstrip("!"), value or None, path[:1] != "!") for path, _, value in parts]


class _LayoutFile(msgspec.Struct, forbid_unknown_fields=True):
    layout: list[Layout]


def load_layouts(path: Path) -> list[Layout]:
    try:
        return declared_as(_LayoutFile, read_toml(path)).layout
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@functools.cache
def _shipped(name: str) -> list[Layout]:
    return load_layouts(_ASSETS / f"{name}.toml")


def plain_layout() -> Layout:
    """The names that any table or flat JSON may use."""
    return _shipped("plain")[0]


def known_layouts(own: Sequence[Layout] = ()) -> list[Layout]:
    """In the order in which they are tried. Weibo's records would pass for tweets."""
    platforms = ("weibo", "twitter", "bluesky", "mastodon", "reddit", "video", "meta", "others")
    return [*own, *(layout for name in platforms for layout in _shipped(name))]
