"""The words of a simulated event: names, accounts and the text of posts, a column at a time."""

import re
import tomllib
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Ints

STATEMENTS, NEGATIONS = 4, 2
WORDINGS = STATEMENTS + NEGATIONS


class Act(IntEnum):
    """What a post does. From AGREE to COMMENT it is a reply; after that it is on no claim."""

    ASSERT = 0
    HEDGE = 1
    DENY = 2
    QUESTION = 3
    RETRACT = 4
    AGREE = 5
    DISAGREE = 6
    ASK = 7
    COMMENT = 8
    CHATTER = 9
    SPAM = 10


@cache
def phrasebook() -> dict[str, Any]:
    return tomllib.loads(
        files("truthsift.data").joinpath("assets/simulation.toml").read_text("utf-8")
    )


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def pick(choices: Sequence[str], numbers: Ints) -> pa.Array:
    return pa.array(choices, pa.string()).take(numbers % len(choices))


def digits(numbers: Ints) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def scramble(numbers: Ints) -> Ints:
    """Fixed, random-looking numbers, so that an account is the same in every chunk."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(24)).astype(np.int64)


def names(numbers: Ints) -> pa.Array:
    """Made-up proper names: 2,048 short ones, then longer ones without end."""
    parts = {key: phrasebook()["names"][key].split() for key in ("starts", "middles", "ends")}
    rest, short = np.divmod(numbers, 2048)
    short = short * 1237 % 2048
    name = pick(parts["starts"], short)
    while rest.any():
        name = join(name, pc.if_else(rest > 0, pick(parts["middles"], rest - 1), ""))
        rest = np.maximum(rest - 1, 0) // len(parts["middles"])
    return join(name, pick(parts["ends"], short // 64))


def handles(accounts: Ints) -> pa.Array:
    """A different handle for each account number."""
    rest, short = np.divmod(accounts, 1 << 17)
    short = short * 48271 % (1 << 17)
    suffix = rest * 100 + scramble(accounts) % 100
    return join(
        pick(phrasebook()["names"]["people"].split(), short),
        "_",
        pc.ascii_lower(names(short // 64)),
        pc.if_else(suffix >= 60, digits(suffix), ""),
    )


def claim_wordings(rng: np.random.Generator, count: int, first_name: int) -> list[str]:
    """The statements and negations of each claim in turn. Each claim uses up two names."""
    book = phrasebook()["claims"]
    stories = [book["stories"][number] for number in rng.permutation(len(book["stories"]))]
    proper = names(first_name + np.arange(2 * count)).to_pylist()
    parts = {"thing": book["thing"].split(), "done": book["done"].split(), "cause": book["cause"]}
    wordings = []
    for claim in range(count):
        # The lists' lengths share no factor, so their combinations take long to repeat.
        words = {
            part: choices[(first_name + claim) % len(choices)] for part, choices in parts.items()
        }
        words |= {"place": proper[2 * claim], "name": proper[2 * claim + 1]}
        story = stories[claim] if claim < len(stories) else book["further"]
        wordings += [line.format_map(words) for line in story]
    return wordings


def wording_table(wordings: Sequence[str]) -> pa.Array:
    """Each claim's wordings as given and then as the start of a sentence, for `compose`."""
    return pa.array([form for w in wordings for form in (w, w[:1].upper() + w[1:])], pa.string())


@cache
def _framings() -> tuple[Ints, pa.Array, Ints, pa.Array]:
    """Where each act's framings start; and for each, the words before, the slot, those after."""
    book = phrasebook()["framing"] | phrasebook()["remarks"]
    groups = [book[act.name.lower()] for act in Act]
    before, slots, after = [], [], []
    for framing in (framing for group in groups for framing in group):
        head, *tail = re.split(r"\{(\w?)\}", framing)
        before.append(head)
        slots.append(["s", "S", "n", "N", ""].index(tail[0]) if tail else 5)
        after.append(tail[1] if tail else "")
    starts = np.cumsum([0, *map(len, groups)])
    return starts, pa.array(before), np.array(slots), pa.array(after)


def compose(
    rng: np.random.Generator, wordings: pa.Array, claim: Ints, act: Ints, vocabulary: int
) -> pa.Array:
    """A newly worded post for each claim and act, with asides from `vocabulary` names."""
    size = len(act)
    dice = rng.integers(1 << 30, size=(5, size))

    def sometimes(share: float, where: Bools, text: pa.Array) -> pa.Array:
        return pc.if_else(where & (rng.random(size) < share), text, "")

    def some_names() -> pa.Array:
        return names(vocabulary - 1 + (vocabulary ** rng.random(size)).astype(np.int64))

    starts, before, slots, after = _framings()
    framing = starts[act] + dice[0] % np.diff(starts)[act]
    slot = slots[framing]
    wording = np.where(slot < 2, dice[1] % STATEMENTS, STATEMENTS + dice[1] % NEGATIONS)
    core = wordings.take(pa.array((claim * WORDINGS + wording) * 2 + slot % 2, mask=slot > 3))
    core = pc.coalesce(core, pc.if_else(slot == 4, some_names(), ""))

    heads, tails = zip(*(a.split("{}") for a in phrasebook()["remarks"]["asides"]), strict=True)
    aside = join(" ", pick(heads, dice[2]), some_names(), pick(tails, dice[2]))
    # A claim has a few articles, which many posts share; any post may have a picture of its own.
    article = scramble(claim * 4 + np.minimum(dice[3] % 4, dice[4] % 4)) % 10**6
    link = pc.if_else(
        (act <= Act.DENY) & (dice[3] % 3 == 0),
        join(" https://news.example/port-averly/", digits(article * 2 + (act == Act.DENY))),
        join(" https://pics.example/photo/", digits(dice[4])),
    )
    stands_alone = (act < Act.AGREE) | (act > Act.COMMENT)
    return join(
        before.take(framing),
        core,
        after.take(framing),
        sometimes(0.35, stands_alone & (act != Act.SPAM), aside),
        sometimes(1, stands_alone, pick(phrasebook()["names"]["tags"], dice[2] // 64)),
        sometimes(0.6, stands_alone, link),
    )
