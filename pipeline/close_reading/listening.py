"""What posts say of their claims, and claims of one another, once the claims are settled."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from dask.bag import Bag

from ...data.arrays import Bools, Floats, Hashes, Ints
from ...data.grouping import best_in_group, factorize, factorize_pairs, lookup, positions
from ...data.hashing import mix
from ...deploy.runner import share
from ...scoring.classifiers.language import FOREIGN
from ...scoring.close_reading.budget import costs, highest, turn_in_group
from ...scoring.close_reading.relations import Links, find_rivals, group_stories, hear_corrections
from ...scoring.close_reading.stances import attitudes
from ...scoring.reader.questions import Relation, Setting
from ...scoring.reader.reader import Reader
from ...scoring.reader.vocabulary import plain
from ..columns import Columns, rows_of, table_of, whole
from ..flow import combined, each
from ..schemas import HASH, NUMBER, SCORE, WEIGHT, declare
from .desk import STAGE, Desk
from .regrouping import keep_highest

_SKIMMED = 20  # texts for each that can be read
_SHARE_OF_STATEMENTS = 0.3  # of what is left, for statements that the regrouping did not read
_SKIMMED_DENIAL = 0.7  # from here on, a reply that the budget leaves unread denies at half strength
_QUESTIONS = declare(
    key=HASH,
    text_hash=HASH,
    parent_text=HASH,
    plain=pa.string(),
    claim=NUMBER,
    setting=pa.int8(),
    linear=WEIGHT,  # the linear models' attitude
    support=WEIGHT,  # and their probabilities; NaN in a language that they cannot read
    denial=WEIGHT,
    skim=WEIGHT,
    cost=SCORE,
    priority=WEIGHT,
)


class Heard(NamedTuple):
    """Answers by `question_keys`."""

    key: Hashes
    attitude: Floats
    asks: Floats

    @staticmethod
    def nothing() -> "Heard":
        return Heard(np.empty(0, np.uint64), np.empty(0), np.empty(0))


@dataclass(frozen=True)
class CloseReading:
    """What later stages learn of the claims."""

    read_closely: Bools
    story: Ints  # the claim that heads each claim's story
    rivals: Links  # of two claims
    corrections: Links  # of a text's hash, and a claim other than its own that it denies
    sentences: pa.Array | None = None  # a language model's wording of each claim

    @staticmethod
    def none(claims: int) -> "CloseReading":
        numbers, hashes = np.empty(0, np.int64), np.empty(0, np.uint64)
        rivals, corrections = (Links(first, numbers, np.empty(0)) for first in (numbers, hashes))
        unread = np.zeros(claims, np.bool_)
        return CloseReading(unread, np.arange(claims), rivals, corrections)


def listen(
    desk: Desk, slices: tuple[Bag, ...], stated: pa.Table, size: Ints, read_before: Hashes
) -> tuple[pa.Table, Heard, CloseReading]:
    """The questions that the slices proposed, and what was learned.

    `slices` are the records, the drafted posts, the assignment and the linear attitudes.
    """
    largest = highest(np.where(Columns(stated).rank < 0, np.inf, size), desk.budget)
    sentences = plain(whole(stated["text"].take(largest)))
    statement = np.full(len(size), -1)
    price = costs(desk.reader.pieces(sentences))
    statement[largest] = desk.read(sentences, size[largest] + 1.0, price, _SHARE_OF_STATEMENTS)
    if not (statement >= 0).any():
        return _QUESTIONS.empty_table(), Heard.nothing(), CloseReading.none(len(size))

    known = share((np.where(statement >= 0, np.maximum(size, 1), 0), read_before))
    proposed = each(
        propose_questions, *slices, known, reader=desk.reader, most=desk.offered(_SKIMMED)
    )
    shortened = partial(_shortened, most=_SKIMMED * desk.budget)
    (questions,) = desk.flow.compute(STAGE, combined(proposed, shortened))
    offered = Columns(questions)
    rows = desk.read(questions["plain"].to_pylist(), offered.priority, offered.cost)
    asked = Columns(rows_of(questions, rows >= 0))
    heard = _hear(desk, asked, rows[rows >= 0], statement)

    glimpsed = (rows < 0) & (offered.skim >= _SKIMMED_DENIAL) & (offered.setting == Setting.REPLY)
    glimpsed &= np.isnan(offered.denial)
    heard = Heard(
        np.append(heard.key, offered.key[glimpsed]),
        np.append(heard.attitude, -offered.skim[glimpsed] / 2),
        np.append(heard.asks, np.zeros(glimpsed.sum())),
    )
    return questions, heard, _relate(desk, asked, rows[rows >= 0], statement, size)


def question_keys(posts: pa.Table, assigned: pa.Table) -> tuple[Hashes, Ints]:
    """What makes two posts' stances one question, and each post's `Setting`."""
    columns, claim = Columns(posts), Columns(assigned).claim
    follows = columns.is_reply & ~Columns(assigned).founds
    setting = np.where(columns.parent == columns.root, Setting.REPLY, Setting.THREAD) * follows
    return mix(columns.text_hash, 4 * claim.astype(np.int64) + setting), setting


def propose_questions(
    records: pa.Table,
    posts: pa.Table,
    assigned: pa.Table,
    stances: pa.Table,
    known: tuple[Ints, Hashes],
    reader: Reader,
    most: int,
) -> pa.Table:
    """The texts already read, then each claim's likeliest denials and questions in turn."""
    (size, read_before), columns, claim = known, Columns(posts), Columns(assigned).claim
    (key, setting), linear = question_keys(posts, assigned), Columns(stances)
    rows = np.flatnonzero((lookup(size, claim, 0) > 0) & (columns.reposted < 0))
    rows = rows[factorize(key[rows])[1]]
    free = positions(columns.text_hash[rows], read_before) >= 0
    doubt = np.maximum(linear.denial[rows], columns.correction[rows])
    doubt += 0.1 * (setting[rows] != Setting.THREAD)
    chosen = highest(np.where(free, np.inf, _in_turns(claim[rows], doubt, size)), most)

    rows, free = rows[chosen], free[chosen]
    pieces = reader.pieces(texts := plain(whole(records["text"].take(rows))))
    skim = reader.skim(pieces)
    english = np.where(columns.foreign[rows] > FOREIGN, np.nan, 1)
    doubt = np.fmax(skim.denies, english * linear.denial[rows]) + skim.asks / 2
    doubt *= np.where(setting[rows] == Setting.THREAD, 0.5, 1)
    return table_of(
        _QUESTIONS,
        posts.take(rows),
        key=key[rows],
        plain=pa.array(texts, pa.string()),
        claim=claim[rows],
        setting=setting[rows].astype(np.int8),
        linear=np.nan_to_num(english * linear.attitude[rows]),
        support=english * linear.support[rows],
        denial=english * linear.denial[rows],
        skim=skim.denies,
        cost=costs(pieces),
        priority=np.where(free, np.inf, _in_turns(claim[rows], doubt, size)),
    )


def take_in(
    posts: pa.Table, assigned: pa.Table, stances: pa.Table, heard: Heard
) -> tuple[Floats, Floats]:
    """Each post's attitude, and the probability that it asks whether its claim is true."""
    said = Columns(stances).attitude
    if not len(heard.key):
        return said, np.zeros(len(said))
    answer = positions(question_keys(posts, assigned)[0], heard.key)
    said = np.where(answer >= 0, lookup(heard.attitude, answer), said)
    return said, lookup(heard.asks, answer, 0)


def _in_turns(claim: Ints, doubt: Floats, size: Ints) -> Floats:
    """A claim's first denials matter more than its hundredth, and a large claim's more."""
    return doubt * np.log2(2 + size[claim]) / np.sqrt(turn_in_group(claim, doubt))


def _shortened(questions: pa.Table, most: int) -> pa.Table:
    return keep_highest(questions.take(factorize(Columns(questions).key)[1]), most)


def _hear(desk: Desk, asked: Columns, rows: Ints, statement: Ints) -> Heard:
    relation = desk.readings.compare(rows, statement[asked.claim], asked.setting).relation
    linear = np.column_stack([asked.support, asked.denial])
    skimmed = desk.readings.skim(np.column_stack([rows, statement[asked.claim]]))
    said = attitudes(relation, asked.setting, skimmed, linear)
    said[rows == statement[asked.claim]] = 1
    # Under a post that denies the claim, "that is a lie" may mean either. The linear models know
    # the post that a reply answers, and the reader does not.
    claim = asked.claim.astype(np.int64)
    parent = positions(mix(asked.parent_text, claim), mix(asked.text_hash, claim))
    turned = (asked.setting != Setting.ALONE) & (lookup(said, parent, 0) < 0)
    said[turned] = asked.linear[turned]
    return Heard(asked.key, said, relation[:, Relation.ASKS])


def _relate(desk: Desk, asked: Columns, rows: Ints, statement: Ints, size: Ints) -> CloseReading:
    readings, read = desk.readings, np.flatnonzero(statement >= 0)
    alone = np.flatnonzero(asked.setting == Setting.ALONE)
    members, claim = np.append(statement[read], rows[alone]), np.append(read, asked.claim[alone])
    once = factorize_pairs(members, claim)[1]
    group = group_stories(readings, members[once], claim[once])[: len(read)]
    story = np.arange(len(size))
    story[read] = read[best_in_group(group, size[read], group.max() + 1)[group, 0]]

    first, second, chance = find_rivals(readings, statement[read], group)
    text, corrected, strength = hear_corrections(readings, rows[alone], statement[read])
    other = read[corrected] != asked.claim[alone[text]]
    return CloseReading(
        statement >= 0,
        story,
        Links(read[first], read[second], chance),
        Links(asked.text_hash[alone[text[other]]], read[corrected[other]], strength[other]),
    )
