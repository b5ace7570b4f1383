"""The analyst's splits and moves, made on the posts' topics before the claims are numbered."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.arrays import Bools, Ints
from ...data.grouping import positions
from ...data.hashing import hash_strings
from ...scoring.text.tokens import tokenize
from ..analyst import Analyst
from ..columns import Columns, table_of, whole
from ..event import PostId

NO_TOPIC = -1


class Edit(NamedTuple):
    """Posts of the topic `source` go to `target`: those that hold a phrase, or repeat a text."""

    source: int
    target: int
    phrases: tuple[str, ...] = ()
    text_hash: int = 0

    def takes(self, topic: Ints, posts: pa.Table, texts: pa.ChunkedArray) -> Bools:
        taken = topic == self.source
        if not self.phrases:
            return taken & (Columns(posts).repeats_text == np.uint64(self.text_hash))
        rows = np.flatnonzero(taken)
        taken[rows] = _hold_any(whole(texts.take(rows)), self.phrases)
        return taken


def plan_edits(named: pa.Table, analyst: Analyst) -> list[Edit]:
    """`named` has the `id`, `topic`, `repeats_text` and `text` of the posts in the event file.

    Each edit is tried on these posts, so that the next finds them where it left them.
    """
    event, posts, edits = analyst.event, Columns(named), []
    topic = posts.topic.copy()

    def row_of(post: PostId | None) -> int:
        return int(positions(hash_strings([str(post)]), posts.id)[0])

    def add(edit: Edit) -> None:
        topic[edit.takes(topic, named, named["text"])] = edit.target
        edits.append(edit)

    for number, split in enumerate(event.split):
        if (row := row_of(split.post)) >= 0 and topic[row] != NO_TOPIC:
            # New topics count down from those of the tracked sentences.
            add(Edit(int(topic[row]), -2 - len(event.track) - number, phrases=split.words))
        else:
            analyst.note_unplaced("split", split.post, exists=row >= 0)
    for move in event.move:
        row, to = row_of(move.post), row_of(move.to)
        if row < 0:
            analyst.note_unplaced("move", move.post, exists=False)
        elif move.to is not None and (to < 0 or topic[to] == NO_TOPIC):
            analyst.note_unplaced("move", move.to, exists=to >= 0)
        else:
            target = NO_TOPIC if move.to is None else int(topic[to])
            add(Edit(int(topic[row]), target, text_hash=int(posts.repeats_text[row])))
    analyst.note_followers(posts.id[topic != posts.topic])
    return edits


def edit_slice(
    records: pa.Table, posts: pa.Table, pointed: pa.Table, topic: Ints, edits: list[Edit]
) -> pa.Table:
    """`pointed` after the edits. Other reposts and replies follow their posts, as before."""
    topic, edited = topic.copy(), np.zeros(len(posts), np.bool_)
    for edit in edits:
        taken = edit.takes(topic, posts, records["text"])
        topic[taken], edited[taken] = edit.target, True
    before = Columns(pointed)
    changed = {
        "topic": np.where(edited, topic, before.topic),
        "follows": np.where(edited, -1, before.follows),
    }
    return table_of(pointed.schema, pointed, **changed)


def _hold_any(texts: pa.Array, phrases: tuple[str, ...]) -> Bools:
    """A text holds a phrase if it has the stems of all its words, in any order."""
    tokens = tokenize(pa.concat_arrays([texts.cast(pa.string()), pa.array(phrases)]))
    stems = tokens.stem_hash[tokens.words]
    owner = np.repeat(np.arange(len(tokens)), np.diff(tokens.offsets))
    held = np.zeros(len(tokens), np.bool_)
    for phrase in range(len(texts), len(tokens)):
        having = [np.unique(owner[stems == stem]) for stem in np.unique(stems[owner == phrase])]
        if having:
            held |= np.bincount(np.concatenate(having), minlength=len(tokens)) == len(having)
    return held[: len(texts)]
