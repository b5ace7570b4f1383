"""Sort records by their layouts, and find the records that lie inside others."""

import functools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from ..formats.layout import OUTER, Layout, known_layouts, plain_layout
from .fields import Fields, Records, Table, is_given, key, known_among, records_in
from .headers import Known
from .json_records import nested
from .likeness import TEXT, resembling
from .options import ReadOptions

# Whatever a field of one of these names holds is meant as a record.
_WRAPPERS = frozenset(
    ("statuses", "results", "tweets", "tweet", "posts", "feed", "items", "children", "data")
) | {"records", "messages", "comments"}
_COMMENTS = re.compile(r"(comments|replies|answers|responses)(full|list|data)?$")
SHARES = re.compile(r"(reposts|retweets|reblogs|shares|quotes|quotetweets)(list|data)?$")
_NO_ANSWERS = re.compile(
    "edit|histor|vers|revis|transl|parent|ancest|related|text|media|attach|embed"
)
_LISTS_OF_TEXTS = ("comments", "tweets", "posts")
# A response has these too, beside the posts that it wraps.
_WEAK_TEXT = frozenset(("message", "title", "comments", "comment", "caption", "post", "tweets"))
OFTEN_ELSE = frozenset(("source", "comments"))  # the app, and the comments' list or number
VAGUE = ("source", "name")  # outside a post, they may be a file's or a thing's
AS_READ = "(post)"  # in a path, the post that a record has become
NO_RESULTS = Layout("wrapped", skip="page without results")


@dataclass
class LayoutGroup:
    """Records of one layout, or of none."""

    layout: Layout | None
    fields: Fields
    roots: Ints  # for each, the file's record that it is, or lies in
    place: tuple[str, ...] = ()  # the paths at which it may lie there; "" at an unknown place
    answered: str = ""  # the path to the post that these lie in

    def without(self, roots: Ints) -> "LayoutGroup":
        return _taken(self, np.flatnonzero(~np.isin(self.roots, roots)), self.layout)


class _Waiting(NamedTuple):
    """Records to recognise. Those that were only come across inside others may be anything."""

    group: LayoutGroup
    origins: Ints  # the record in the search that each was come across in, or -1
    lists: Ints  # a number for the list that each is in, or -1

    @staticmethod
    def meant(group: LayoutGroup) -> "_Waiting":
        return _Waiting(group, np.full(group.fields.rows, -1), np.full(group.fields.rows, -1))


@dataclass
class _Search:
    """The records of no layout, and whether posts were found inside each."""

    groups: list[LayoutGroup] = field(default_factory=list)
    fruitful: list[bool] = field(default_factory=list)


def known_columns(options: ReadOptions) -> Known:
    """Whether any layout, or the user, looks at a column."""
    own = [*options.columns.values(), *options.keep]
    own += [path for layout in options.layouts for path in layout.paths()]
    shipped, chosen = _shipped_columns(), known_among(own)
    return lambda name: shipped(name) or chosen(name)


@functools.cache
def _shipped_columns() -> Known:
    posts = [layout for layout in known_layouts() if layout.holds_posts]
    return known_among(path for layout in (plain_layout(), *posts) for path in layout.paths())


def chosen_path(fields: Fields, path: str) -> str:
    """A user's path, which may start from the top of the file, as it starts from these records."""
    rest = path
    while fields.outer and rest and not fields.has(rest).any():
        rest = rest.partition(".")[2]
    return rest or path


def recognise(fields: Fields, roots: Ints, options: ReadOptions) -> list[LayoutGroup]:
    """Every record, and every record inside one, in a group of its layout."""
    layouts, groups, search = known_layouts(options.layouts), [], _Search()
    if isinstance(fields, Table) and "text" not in options.columns:
        fields = _unwrapped(fields)
    records = fields.records if isinstance(fields, Records) else ()
    if records and _rows_of_frame(records[0]) is not records[0]:
        fields = Records(list(map(_rows_of_frame, records)))
    queue = deque([_Waiting.meant(LayoutGroup(None, fields, roots))])
    while queue:
        group, origins, lists = queue.popleft()
        left = np.ones(group.fields.rows, bool)
        for layout, rows in _matches(group.fields, layouts, origins < 0, options):
            left[rows] = False
            found = _taken(group, rows, layout)
            inner, childless = _inner(found, layout)
            queue += map(_Waiting.meant, inner)
            groups.append(found)
            if not (layout.holds_posts or layout.skip or layout.reject) and len(childless):
                groups.append(_taken(found, childless, NO_RESULTS))
        for origin in np.unique(origins[~left & (origins >= 0)]).tolist():
            search.fruitful[origin] = True
        # The neighbours of a post in a list are meant as records too.
        origins = np.where((lists >= 0) & np.isin(lists, lists[~left]), -1, origins)
        if left.any():
            unknown = _taken(group, np.flatnonzero(left), None)
            queue += _look_inside(unknown, origins[left], search)
    return groups + list(_fruitless(search))


def _unwrapped(table: Table) -> Table:
    """Where the text is in `data.body`, each `data.` column also goes by the rest of its name."""
    texts = {key(name) for ours in ("text", "title") for name in plain_layout().choices(ours)}
    holders = [name for name in table.names if key(name.rpartition(".")[2]) in texts]
    if not holders or any(key(name) in texts for name in table.names):
        return table
    wrapper = min((name[: name.rfind(".") + 1] for name in holders), key=len)
    inner = (name for name in table.names if name.startswith(wrapper))
    renamed = {name.removeprefix(wrapper): table.columns[name] for name in inner}
    return Table(table.rows, {**table.columns, **renamed})


def _matches(
    fields: Fields, layouts: Sequence[Layout], meant: Bools, options: ReadOptions
) -> Iterator[tuple[Layout, Ints]]:
    left = np.arange(fields.rows)
    for layout in layouts:
        if layout.reject and "text" in options.columns:
            continue  # the user has said where the text is
        found = []
        for rule in filter(fields.may_meet, layout.rules()):
            if len(left) and (met := fields.meet(rule)).any():
                found.append(left[met])
                left, fields = left[~met], fields.take(np.flatnonzero(~met))
        if found:
            yield layout, np.sort(np.concatenate(found))
    if len(left) and (met := _are_plain(fields, meant[left], options)).any():
        yield plain_layout(), left[met]


def _hold_text(fields: Fields, paths: Iterable[str]) -> Bools:
    """Which records have text, or a null, at one of these paths."""
    found = np.zeros(fields.rows, bool)
    for path in paths:
        if not found.all() and (held := fields.has(path)).any():
            if not isinstance(fields, Table):
                kinds = (type(each) in (dict, list) for each in fields.containers(path))
                if (nesting := np.fromiter(kinds, bool, fields.rows)).any():
                    held &= ~nesting | is_given(fields.column(path))
            found |= held
    return found


def _are_plain(fields: Fields, meant: Bools, options: ReadOptions) -> Bools:
    plain, chosen = plain_layout(), options.columns.get("text")
    usual = [n for n in (*plain.choices("text"), *plain.choices("title")) if fields.has(n).any()]
    others = resembling(fields, "text", by_content_alone=False) if {*usual} <= OFTEN_ELSE else ()
    worded = _hold_text(fields, (*usual, *others))
    certain = _hold_text(fields, [chosen_path(fields, chosen)] if chosen else [])
    if isinstance(fields, Table):
        return certain | worded
    strong = _hold_text(fields, set(usual) - _WEAK_TEXT)
    certain |= meant & strong
    if certain.all() or not worded.any():
        return certain

    def have(paths: Iterable[str]) -> Bools:
        return np.any([fields.has(path) for path in paths], axis=0)

    # Many small things have a `text`, and a response has a `message`. A post has more.
    signed = have([*plain.choices("source"), *plain.choices("time")])
    signed |= (meant | strong) & have(plain.choices("id"))
    wraps = np.zeros(fields.rows, bool)
    for name in _WRAPPERS - {*plain.records}:
        wraps |= fields.has(name) & have((f"{name}.0", f"{name}.id"))
    return certain | (worded & signed & ~wraps)


def _taken(group: LayoutGroup, rows: Ints, layout: Layout | None) -> LayoutGroup:
    return replace(group, layout=layout, fields=group.fields.take(rows), roots=group.roots[rows])


def _within(group: LayoutGroup, fields: Fields, rows: Ints, path: str) -> LayoutGroup:
    """Records that lie in these rows of a group. If those are posts, these answer them."""
    answered = AS_READ if group.layout and group.layout.holds_posts else group.answered
    answered = answered and f"{OUTER}.{answered}"
    fields.within(group.fields, rows)
    return LayoutGroup(None, fields, group.roots[rows], (*group.place, path), answered)


def _inner(group: LayoutGroup, layout: Layout) -> tuple[list[LayoutGroup], Ints]:
    """The records that a layout names or a post lists as comments, and the rows that hold none."""
    groups, childless = [], np.ones(group.fields.rows, bool)
    holds_posts, paths = layout.holds_posts, {key(path): path for path in layout.records}
    searched = holds_posts and not layout.exact
    for path in _lists_of_posts(group.fields, layout is plain_layout()) if searched else ():
        if key(path.partition(".")[0]) not in paths:
            paths[key(path)] = path
    for path in paths.values():
        values = group.fields.containers(path) if group.fields.has(path).any() else []
        if str in set(map(type, values)):
            values = [nested(each) if type(each) is str else each for each in values]
        fields, rows = records_in(list(map(_as_comments, values)) if holds_posts else values)
        if holds_posts and SHARES.search(key(path)) and isinstance(fields, Records):
            fields = Records([{"text": "", **each} for each in fields.records])
        if fields.rows:
            childless[rows] = False
            groups.append(_within(group, fields, rows, path))
    return groups, np.flatnonzero(childless)


def _lists_of_posts(fields: Fields, home_made: bool) -> list[str]:
    """Lists that are named as comments are, or whose entries have an author and words or shares."""
    named = [n for n in fields.names if _COMMENTS.search(key(n)) and fields.has(f"{n}.0").any()]
    parts = [path.partition(".0.") for path in fields.inner_paths] if home_made else []
    is_author = known_among({*plain_layout().choices("source")} - {*VAGUE})
    worded = {path for path, _, name in parts if TEXT.fullmatch(name) or SHARES.search(key(path))}
    signed = (path for path, _, name in parts if path in worded and is_author(name))
    return named + [path for path in signed if not _NO_ANSWERS.search(key(path))]


def _as_comments(value: Any) -> Any:
    """A post may list its comments as bare sentences, or only count them."""
    if type(value) is dict and all(isinstance(each, int) for each in value.values()):
        return None
    if type(value) is not list or not any(type(each) is str and " " in each for each in value):
        return value
    kept = (each for each in value if each not in ("[deleted]", "[removed]"))
    return [{"text": each} if type(each) is str else each for each in kept]


def _look_inside(group: LayoutGroup, origins: Ints, search: _Search) -> list[_Waiting]:
    """Every dictionary directly inside records of no known layout."""
    meant = np.flatnonzero(origins < 0)
    origins[meant] = len(search.fruitful) + np.arange(len(meant))
    search.groups.append(_taken(group, meant, None))
    search.fruitful += [False] * len(meant)
    if not isinstance(group.fields, Records):  # structs are decoded again, in full
        return []
    found = []  # each as its record's row, itself, its origin, and the number of its list
    for row, origin in enumerate(origins.tolist()):
        for name, value in group.fields.records[row].items():
            if type(value) is dict:
                filed = {"id": name} if name.isdigit() and len(name) > 14 else {}  # under its id
                found.append((row, filed | value, origin, -1))
            elif type(value) is list:
                entries = _dictionaries(_as_comments(value) if name in _LISTS_OF_TEXTS else value)
                wrapped = name in _WRAPPERS and bool(entries)
                search.fruitful[origin] |= wrapped
                found += [(row, each, -1 if wrapped else origin, len(found)) for each in entries]
    if not found:
        return []
    rows, inner_origins, lists = (np.array([each[at] for each in found]) for at in (0, 2, 3))
    inner = _within(group, Records([each[1] for each in found]), rows, "")
    return [_Waiting(inner, inner_origins, lists)]


def _dictionaries(entries: list[Any]) -> list[dict[str, Any]]:
    if set(map(type, entries)) == {dict}:
        return entries
    lists = (_dictionaries(each) if type(each) is list else (each,) for each in entries)
    return [each for inner in lists for each in inner if type(each) is dict]


def _rows_of_frame(record: dict[str, Any]) -> dict[str, Any]:
    """A table as its columns, each a list or with its cells by row label, or as pandas' `split`."""
    names, rows = record.get("columns"), record.get("data")
    if type(names) is list and type(rows) is list and all(type(row) is list for row in rows):
        return {"data": [dict(zip(map(str, names), row, strict=False)) for row in rows]}
    first = next(iter(record.values()), None)
    size = len(first) if type(first) is list and not _dictionaries(first) else 0
    if size and all(type(cells) is list and len(cells) == size for cells in record.values()):
        across = zip(*record.values(), strict=True)
        return {"data": [dict(zip(record, row, strict=True)) for row in across]}
    if type(first) is not dict or not first or not all(label.isdigit() for label in first):
        return record
    if not all(type(cells) is dict and cells.keys() == first.keys() for cells in record.values()):
        return record
    return {"data": [{name: record[name][label] for name in record} for label in first]}


def _fruitless(search: _Search) -> Iterator[LayoutGroup]:
    """The records of no layout that held nothing either. An empty page is one that is no fault."""
    fruitful, start = np.array(search.fruitful, bool), 0
    for group in search.groups:
        barren, start = ~fruitful[start : start + group.fields.rows], start + group.fields.rows
        empty = np.zeros_like(barren)
        if isinstance(group.fields, Records):
            for row in np.flatnonzero(barren).tolist():
                record = group.fields.records[row]
                emptied = any(record.get(name) == [] for name in _WRAPPERS) and "id" not in record
                empty[row] = emptied or "errors" in record
        for layout, rows in ((NO_RESULTS, empty), (None, barren & ~empty)):
            if rows.any():
                yield _taken(group, np.flatnonzero(rows), layout)
