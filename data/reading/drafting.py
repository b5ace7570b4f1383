"""Take a group's columns from the paths that its layout, the user or the plain layout names."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..formats.layout import OUTER, PLACEHOLDER, Join, Layout, plain_layout
from ..schema import KEPT_PREFIX
from .cells import as_text, is_empty, joined, without
from .fields import Fields, Table, is_given, key, records_in
from .identifiers import read_ids
from .likeness import TEXT, resembling
from .options import ReadOptions
from .pieces import Fits
from .recognition import OFTEN_ELSE, SHARES, VAGUE, LayoutGroup, chosen_path
from .times import with_dates

Candidates = dict[str, pa.Array]  # the cells that each path gives, best first
THREADS = ("conversation_id", "thread_id", "post_id")  # they name a thread's first post


@dataclass
class Draft:
    """Columns under our names, still in the file's own types and spellings."""

    columns: dict[str, pa.Array] = field(default_factory=dict)
    origins: dict[str, list[str]] = field(default_factory=dict)  # the file's columns behind each
    guessed: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # by the user


class Choices:
    """For each of our columns, the columns of a group that may give it."""

    def __init__(
        self,
        group: LayoutGroup,
        layout: Layout,
        options: ReadOptions,
        tabular: bool,
        fits: Fits | None,
    ) -> None:
        """`fits` is what the file's head showed, or None if this is the head."""
        self.fields, self._options = group.fields, options
        for name, join in layout.join.items():
            _join(self.fields, name, join)
        self._chosen = {o: chosen_path(self.fields, path) for o, path in options.columns.items()}
        self.named: dict[str, Candidates] = {}
        self.guessed: dict[str, Candidates] = {}
        plain = plain_layout()
        if layout is not plain:
            self.named = {ours: self._found(ours, layout.choices(ours)) for ours in layout.columns}
        # People add columns to a table, and drop others, but leave a platform's JSON as it is.
        if layout.holds_posts and (tabular or not layout.exact):
            for ours in plain.columns:
                if not self.named.get(ours) and layout.columns.get(ours) != ():
                    self.guessed[ours] = self._guesses(ours, fits)
        for ours in _shared_with_outer(self.fields) if self.guessed and not group.answered else ():
            if self.guessed.get(ours) == {}:
                paths = (f"{OUTER}.{path}" for path in plain.choices(ours) if path not in VAGUE)
                self.guessed[ours] = self._found(ours, paths)
        originals = (TEXT.sub("id", path) for path in self.guessed.get("shared_text", ()))
        self.named["shared_id"] = self._found("shared_id", originals)
        self._link = "quote_of" if SHARES.search(key("".join(group.place[-1:]))) else "reply_to"
        for times in (self.named.get("time", {}), self.guessed.get("time", {})):
            times |= {path: self._dated(cells) for path, cells in times.items()}
        self._answered = self._found(self._link, [f"{group.answered}.id"] * bool(group.answered))
        if self._link == "quote_of" and group.answered:
            self.named["shared_text"] = self._found("shared_text", [f"{group.answered}.text"])

    def widen(self, ours: str) -> bool:
        """Try columns of unusual names as well, and say whether there are any."""
        more = [path for path in resembling(self.fields, ours) if path not in self.guessed[ours]]
        self.guessed[ours] |= self._found(ours, more)
        return bool(more)

    def _guesses(self, ours: str, fits: Fits | None) -> Candidates:
        settled = [path for (job, path), fit in (fits or {}).items() if fit and job == ours]
        found = self._found(ours, (*plain_layout().choices(ours), *settled))
        # A table's later rows are read as its first were.
        if found.keys() <= OFTEN_ELSE and not (fits and isinstance(self.fields, Table)):
            found |= self._found(ours, resembling(self.fields, ours, fits is None))
        return found

    def draft(self, fits: Fits) -> Draft:
        """Each post takes the first of its candidates that has a value and fits."""
        draft = Draft()
        for ours in dict.fromkeys([*self.named, *self.guessed, *self._chosen, self._link]):
            guessed = self.guessed.get(ours, {})
            fit = {path: cells for path, cells in guessed.items() if fits.get((ours, path), True)}
            candidates = self.named.get(ours) or fit
            if ours == self._link:
                direct = {path: it for path, it in candidates.items() if path not in THREADS}
                candidates = direct | self._answered | candidates
            if ours in self._chosen and (cells := self._cells(self._chosen[ours])) is not None:
                # Other records of a mixed file may lack the column that was named.
                present = self.fields.has(self._chosen[ours])
                others = {path: without(each, present) for path, each in candidates.items()}
                named = {"": self._dated(cells) if ours == "time" else cells}
                draft.columns[ours], _ = _first(named | others)
                draft.origins[ours] = [self._options.columns[ours]]
                draft.named.add(ours)
            elif candidates:
                draft.columns[ours], used = _first(candidates)
                draft.origins[ours] = [self.fields.spelling(path) for path in used]
                draft.guessed |= {ours} if fit else set()
        for name in self._options.keep:
            if (cells := self._cells(chosen_path(self.fields, name))) is not None:
                draft.columns[KEPT_PREFIX + name], draft.origins[KEPT_PREFIX + name] = cells, [name]
                draft.named.add(KEPT_PREFIX + name)
        return draft

    def _dated(self, times: pa.Array) -> pa.Array:
        dates = next(iter(self.guessed.get("date", {}).values()), times)
        return times if dates is times else with_dates(times, dates)

    def _found(self, ours: str, choices: Iterable[str]) -> Candidates:
        # A column that the user gave one job has no other.
        taken = {key(path) for job, path in self._chosen.items() if job != ours}
        found = (
            (path, self._cells(path)) for path in dict.fromkeys(choices) if key(path) not in taken
        )
        return {path: cells for path, cells in found if cells is not None}

    def _cells(self, choice: str) -> pa.Array | None:
        if "{" not in choice:
            return self.fields.column(choice)
        parts: list[Any] = PLACEHOLDER.split(choice)
        parts[1::2] = map(self.fields.column, parts[1::2])
        if any(part is None for part in parts):
            return None
        parts[1::2] = (read_ids(part, isinstance(self.fields, Table))[0] for part in parts[1::2])
        return joined(*parts)


def _shared_with_outer(fields: Fields) -> tuple[str, ...]:
    """An envelope speaks for its one post, and an account for its own, but not for comments."""
    if (outer := fields.outer) is None:
        return ()
    texts = (path.partition(".")[2] for path in outer.inner_paths if TEXT.search(path))
    if any(name in fields.names for name in texts):
        return ("source", "time")
    lists = ("tweets", "posts", "messages", "statuses")
    return ("source",) * any(outer.has(f"{name}.0").any() for name in lists)


def _first(candidates: Candidates) -> tuple[pa.Array, list[str]]:
    """For each record the first cell that holds something, and the paths that gave any."""
    filled = {path: cells for path, cells in candidates.items() if not is_empty(cells)}
    (path, first), *others = (filled or candidates).items()
    used, given = [path], is_given(first)
    for path, cells in others:
        if not given.all() and (more := is_given(cells) & ~given).any():
            if cells.type != first.type:
                first, cells = as_text(first), as_text(cells)
            first, given = pc.if_else(more, cells, first), given | more
            used.append(path)
    return first, used


def _join(fields: Fields, name: str, join: Join) -> None:
    """Give each record the entry with its key, among those that its outer record lists."""
    keys, outer = fields.column(join.key), fields.outer
    for path in join.among if outer and keys is not None else ():
        held = outer.containers(path.removeprefix(OUTER + ".")) if outer else []
        lists = [[*each.values()] if type(each) is dict else each for each in held]
        entries, owners = records_in(lists)
        if (ids := entries.column("id")) is not None:
            wanted = joined(as_text(pa.array(fields.outer_rows)), " ", as_text(keys))
            known = joined(as_text(pa.array(owners)), " ", as_text(ids))
            index = pc.index_in(wanted, known, skip_nulls=True).fill_null(-1)
            return fields.attach(name, entries, index.to_numpy())
    return None
