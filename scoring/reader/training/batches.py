"""Batches of texts that are hard to tell apart, with a sample of their labelled pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ....data.arrays import Floats, Ints
from ..examples import Example, relation, same_story
from ..questions import Relation, Setting

UNKNOWN = -1
_BATCH = 56  # texts
_CHUNK = 24  # texts of one scene that are read together
_CIRCLE = 8  # a text, with others of its claim and story and those nearest to it
_PAIRS_PER_TEXT = 5
_UNRELATED = 36  # pairs from different events, in each batch


class TrainingBatch(NamedTuple):
    texts: Ints  # rows of the examples
    # Places in `texts` of a text and a claim, their relation, their sharing a story, the setting.
    pairs: Ints


def draw_batches(
    examples: Sequence[Example], meanings: Floats, random: np.random.Generator
) -> list[TrainingBatch]:
    """One pass over the examples, in a new arrangement each time."""
    scenes = defaultdict(list)
    for row, example in enumerate(examples):
        scenes[example.scene].append(row)
    chunks = [
        chunk
        for rows in scenes.values()
        for chunk in _chunks(examples, meanings, random.permutation(rows))
    ]
    packs: list[list[Ints]] = [[]]
    for index in random.permutation(len(chunks)):
        if sum(map(len, packs[-1])) >= _BATCH:
            packs.append([])
        packs[-1].append(chunks[index])
    return [_batch(examples, meanings, pack, random) for pack in packs]


def _chunks(examples: Sequence[Example], meanings: Floats, rows: Ints) -> Iterator[Ints]:
    statements = [row for row in rows if examples[row].states]
    if len(rows) <= _CHUNK:
        yield rows
    elif len(statements) <= 1:  # a thread, whose claim is needed with each part of it
        others = np.array([row for row in rows if row not in statements])
        for part in np.array_split(others, len(others) // _CHUNK + 1):
            yield np.array([*statements, *part])
    else:
        order = np.concatenate(list(_circles(examples, meanings, rows)))
        yield from np.split(order, range(_CHUNK, len(order), _CHUNK))


def _circles(examples: Sequence[Example], meanings: Floats, rows: Ints) -> Iterator[Ints]:
    claim, story = (
        np.array([getattr(examples[row], name) or "" for row in rows])
        for name in ("claim", "story")
    )
    vectors, free = meanings[rows], np.ones(len(rows), np.bool_)
    for seed in np.argsort(claim == "", kind="stable"):
        if not free[seed]:
            continue
        # Its kin come in any wording, so that easy paraphrases do not crowd out the hard ones.
        kin = [
            *np.flatnonzero(free & (claim == claim[seed]) & (claim != ""))[:4],
            *np.flatnonzero(free & (story == story[seed]) & (claim != claim[seed]))[:2],
        ]
        nearness = vectors @ vectors[seed]
        nearness[[seed, *kin]] = 2
        circle = np.flatnonzero(free)[np.argsort(-nearness[free], kind="stable")[:_CIRCLE]]
        free[circle] = False
        yield rows[circle]


def _batch(
    examples: Sequence[Example], meanings: Floats, chunks: list[Ints], random: np.random.Generator
) -> TrainingBatch:
    rows = np.concatenate(chunks)
    texts, likeness = [examples[row] for row in rows], meanings[rows] @ meanings[rows].T
    denies = np.array([text.stance == "deny" for text in texts])

    def sample(candidates: Iterator[tuple[int, int]], count: int) -> Ints:
        labelled = [
            (text, claim, said, UNKNOWN if shared is None else shared, texts[text].setting)
            for text, claim in candidates
            if (said := relation(texts[text], texts[claim])) is not None
            for shared in [same_story(texts[text], texts[claim])]
        ]
        pairs = np.array(labelled, np.int64).reshape(-1, 5)
        # Unlike texts that have nothing to do with each other teach little.
        easy = (pairs[:, 2] == Relation.NONE) * 2.5 * (0.7 - likeness[pairs[:, 0], pairs[:, 1]])
        # A denial of something else teaches much, and a denial as the claim little.
        easy += denies[pairs[:, 1]] - 1.5 * (denies[pairs[:, 0]] & (pairs[:, 2] == Relation.NONE))
        return pairs[np.argsort(easy - random.gumbel(size=len(pairs)))[:count]]

    ends = np.cumsum([len(chunk) for chunk in chunks])
    pairs = [
        sample(permutations(range(end - len(chunk), end), 2), _PAIRS_PER_TEXT * len(chunk))
        for chunk, end in zip(chunks, ends, strict=True)
    ]
    across = permutations(range(len(rows)), 2)
    unrelated = sample((p for p in across if texts[p[0]].event != texts[p[1]].event), _UNRELATED)
    # Real replies wander far from their subject, and a reader that has met none hears denials.
    wandering = unrelated[np.array([texts[at].stance == "support" for at in unrelated[:, 0]], bool)]
    wandering[:, 3:] = UNKNOWN, Setting.REPLY
    return TrainingBatch(rows, np.concatenate([*pairs, unrelated, wandering]))
