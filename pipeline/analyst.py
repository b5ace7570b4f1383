"""What the analyst knows, tied to posts and accounts so that it survives reruns."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from ..data.arrays import Bools, Floats, Hashes, Ints
from ..data.errors import InputError
from ..data.grouping import factorize, lookup, positions
from ..data.hashing import hash_strings
from ..data.identity import handle_hashes
from .columns import Columns
from .event import Checked, Event, PostId

CHECKED = {"true": 1.0, "false": 0.0, "unverified": 0.5}
# The lists that name posts.
POST_KEYS = ("checked", "matched", "stance", "merge", "split", "move", "reword")
_ATTITUDES = {"support": 1.0, "deny": -1.0, "comment": 0.0}


def named_posts(event: Event) -> list[PostId]:
    """Every post that the event file names."""
    posts = [entry.post for key in POST_KEYS if key != "merge" for entry in getattr(event, key)]
    targets = [move.to for move in event.move if move.to is not None]
    targets += [variable.claim for variable in event.variable if variable.claim]
    return posts + targets + [id for ids in event.merge for id in ids]


def named_ids(event: Event) -> Hashes:
    return hash_strings(list(map(str, named_posts(event))))


class Analyst:
    """`note` hears of each entry in the event file that matches nothing."""

    def __init__(self, event: Event, note: Callable[[str], None]) -> None:
        self.event, self.note = event, note
        self._given = event  # before posts took the place of claims' ids
        self._edited: dict[str, Ints] = {}  # The claims that were split, or lost or gained a post.

    def locate(self, ids: Hashes, ranks: Ints, claims: Ints) -> None:
        """Learn where the named posts are, and on which claims."""
        self._ids, self._ranks, self._claims = ids, ranks, claims

    def check_sources(self, key: str, listed: pa.Table) -> None:
        names = getattr(self.event, key)
        for index in np.flatnonzero(~np.isin(handle_hashes(names), Columns(listed).handle)):
            self.note(f"`{key}` names {names[index]}, who wrote none of the posts.")

    def merge(self, claims: int) -> Ints:
        """Each claim's new number. Claims to merge take the least of theirs, and gaps close up."""
        number, tracked = np.arange(claims), len(self.event.track)
        for ids in self.event.merge:
            members = self.claims(ids, "merge")
            members = number[members[members >= 0]]
            sentences = np.unique(members[members < tracked]) + 1
            for later in sentences[1:]:
                self.note(f"`merge` gave the posts of `track` sentence {later} to {sentences[0]}.")
            number[np.isin(number, members)] = members.min(initial=claims)
        closed_up = factorize(np.append(np.arange(tracked), number))[0][tracked:]
        self._claims = lookup(closed_up, self._claims)
        return closed_up

    def record_edits(self, split: Ints, moved: Ints) -> None:
        self._edited = {"split": split, "moved": moved}

    def renumber(self, claim_at: Callable[[Ints, Ints], Ints]) -> None:
        """Follow the named posts to new claims, given by their old ones and their ranks."""
        self._claims = claim_at(self._claims, self._ranks)

    def defined(self, claims: int) -> Bools:
        """The claims whose posts the analyst chose."""
        merged = self.claims([id for ids in self.event.merge for id in ids], "merge")
        chosen = np.concatenate([np.arange(len(self.event.track)), merged, *self._edited.values()])
        return np.isin(np.arange(claims), chosen)

    def marks(self, checked: Bools) -> pa.Array:
        """Everything that a person did to each claim, such as "verdict, merged"; or null."""
        event = self.event
        done = {
            "verdict": np.flatnonzero(checked),
            "tracked": np.arange(len(event.track)),
            "merged": self.claims([id for ids in event.merge for id in ids], "merge"),
            **self._edited,
            "matched": self.claims([entry.post for entry in event.matched], "matched"),
            "reworded": self.claims([entry.post for entry in event.reword], "reword"),
            "stance": self.claims([entry.post for entry in event.stance], "stance"),
        }
        marks: list[str | None] = [None] * len(checked)
        for mark, claims in done.items():
            for claim in set(claims.tolist()) - {-1}:
                marks[claim] = f"{marks[claim]}, {mark}" if marks[claim] else mark
        return pa.array(marks, pa.string())

    def statements(self, claims: int) -> pa.Array:
        """The last statement that the analyst gave each claim, or null."""
        entries, row = self.event.reword, np.full(claims + 1, -1)
        row[self.claims([entry.post for entry in entries], "reword")] = np.arange(len(entries))
        given = pa.array([entry.statement for entry in entries], pa.string())
        return given.take(pa.array(row[:-1], mask=row[:-1] < 0))

    def corrected_posts(self) -> tuple[Ints, Ints]:
        """The ranks and claims of the posts that were moved or given a stance."""
        ids = [str(entry.post) for entry in self.event.stance]
        ids += [str(entry.post) for entry in self.event.move]
        rows = np.flatnonzero(np.isin(self._ids, hash_strings(ids)) & (self._claims >= 0))
        return self._ranks[rows], self._claims[rows]

    def note_unplaced(self, key: str, post: PostId, *, exists: bool) -> None:
        where = "on no claim; `track` it" if exists else "not among the posts"
        self.note(f"`{key}` names the post {post}, which is {where}.")

    def note_followers(self, parted: Hashes) -> None:
        """A claim's id goes with the post that gave it, which is easily overlooked."""
        followed = np.isin(named_ids(self.event), parted)
        named = zip(named_posts(self._given), named_posts(self.event), followed, strict=True)
        for post in (post for given, post, left in named if left and given != post):
            self.note(
                f"A claim's id in the event file went with its post {post}, which was split off or "
                "moved. If you meant the posts that stayed, name one of those instead."
            )

    def claims(self, ids: Sequence[PostId], key: str) -> Ints:
        rows = self._rows(ids, key)
        found = lookup(self._claims, rows)
        for index in np.flatnonzero((found < 0) & (rows >= 0)).tolist():
            self.note_unplaced(key, ids[index], exists=True)
        return found

    def following_successors(self, given: Event, ids: Sequence[str]) -> Event:
        """`given`, whose variables follow one of the claims `ids` in place of any that is gone."""
        variables = list(given.variable)
        for at, (variable, by_post) in enumerate(zip(variables, self.event.variable, strict=True)):
            if variable.claim not in ids and by_post.claim != variable.claim:
                (claim,) = self.claims([str(by_post.claim)], "claim")
                variables[at] = replace(variable, claim=ids[claim]) if claim >= 0 else variable
        return replace(given, variable=tuple(variables))

    def stances(self) -> tuple[Ints, Floats]:
        """The ranks of the posts whose stance was set, and their attitudes."""
        ids = [entry.post for entry in self.event.stance]
        self.claims(ids, "stance")
        rows = self._rows(ids, "stance")
        attitudes = np.array([_ATTITUDES[entry.stance] for entry in self.event.stance])
        return self._ranks[rows[rows >= 0]], attitudes[rows >= 0]

    def checked(self, claims: int) -> Floats:
        """The probability of each claim that a person has checked; else NaN."""
        entries, known = self.event.checked, np.full(claims + 1, np.nan)
        earlier: dict[int, Checked] = {}
        found = self.claims([entry.post for entry in entries], "checked")
        for claim, entry in zip(found.tolist(), entries, strict=True):
            verdict, first = CHECKED[str(entry.verdict).lower()], earlier.setdefault(claim, entry)
            if claim >= 0 and first is not entry and known[claim] != verdict:
                raise InputError(
                    f"`checked` gives the posts {first.post} and {entry.post} different "
                    "verdicts, but they are on one claim; `split` it"
                )
            known[claim] = verdict
        return known[:-1]

    def _rows(self, ids: Sequence[PostId], key: str) -> Ints:
        found = positions(hash_strings([str(id) for id in ids]), self._ids)
        for index in np.flatnonzero(found < 0).tolist():
            self.note_unplaced(key, ids[index], exists=False)
        return found
