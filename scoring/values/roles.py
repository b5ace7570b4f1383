"""Each token's part in a statement of fact, as one letter, so that grammar can be a pattern.

"At least 3 people are dead" reads `@lNnbP`.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Hashes, Ints
from ...data.grouping import lookup, positions
from ...data.hashing import hash_strings
from ..classifiers.lexicon import Group, words_in
from ..text.numerals import numeral_values
from ..text.tokens import NUMBER, WORD, Tokens, stem_hashes

# Words that name one fact. Each family's first word stands for it.
DEAD = "dead killed died death deaths fatalities toll slain murdered"
INJURED = "injured wounded hurt injuries"

# Where a word is listed twice, the first role holds.
_ROLES = {
    "K": "toll",  # names both a fact and its total
    "T": "count number numbers total tally figure",
    "P": f"""{DEAD} {INJURED} kill kills killing die dies dying fatality injure injures injuring
        injury wound wounds wounding casualties missing unaccounted survivors survive alive critical
        arrest arrests custody caught homeless aboard onboard sick ill""",  # and words in -ed
    "R": """rise rises rising rose risen climb climbs climbing climbed reach reaches reaching
        reached hit hits jump jumps jumped soar soars soared grow grows grew grown mounts tops
        passes surpasses exceeds nears stands remains raised raises revised updated increases
        increased lowered drops falls put puts""",
    "L": """now reportedly reported confirmed feared believed presumed said thought known found
        pronounced declared officially already still also just so far shot left held taken being
        possibly likely allegedly apparently seriously critically badly brutally sadly currently
        only all both exactly " ' *""",  # may stand between a number and its fact
    "b": "is are was were be been has have had",
    "n": "people ppl person persons others other victims lives civilians souls innocent",
    "X": """suspect suspects gunman gunmen attacker attackers shooter shooters bomber bombers
        terrorist terrorists militant militants assailant assailants killer killers perpetrator
        perpetrators hijacker hijackers kidnapper kidnappers taker takers captor captors culprit""",
    "m": """year years yr yrs yo y old olds month months week weeks day days hour hours hr hrs h
        minute minutes min mins second seconds sec secs am pm o'clock gmt utc et est edt cet pt %
        percent pct km kms kilometers kilometres mile miles meter meters metres ft feet foot inch
        inches mph kph kg lbs degrees ° magnitude times dollars euros pounds""",  # measures
    "M": """jan january feb february mar march apr april jun june jul july aug august sep sept
        september oct october nov november dec december""",
    "I": """flight flt route highway hwy interstate room gate platform terminal channel chapter page
        age aged ages category cat boeing airbus # № $ £ € ¥""",  # what follows is no count
    "i": "another additional further extra new plus",
    "k": "including includes incl",
    "g": "more",
    "e": "fewer less under",
    "h": "than",
    "l": "least atleast",
    "u": "up upto",
    "v": "over",
    "x": "about around nearly almost some roughly approximately approx estimated ~",
    "y": "as",
    "z": "many",
    "@": "at",
    "o": "of",
    "t": "to",
    "f": "from between",
    "j": "in since until",
    "&": "and &",
    "r": "or",
    "0": "no nobody none noone",
    "q": "anyone anybody",
    "A": "a an",
    "a": "the this that these those every any each which his her him them their my our your its",
    "S": " ".join(words_in(Group.SUPPOSE))
    + """ will would should shall must gonna pray praying want wants imminent soon yet once
        expected let's lets can can't cant cannot won't wouldn't""",  # what has not happened
    "p": " ".join(words_in(Group.PREPOSITION)),
    "_": " ".join(
        words_in(Group.NEGATION, Group.ASK, Group.CONTRAST, Group.CONJUNCTION, Group.MODAL)
        + words_in(Group.SELF, Group.YOU, Group.AUXILIARY)
    ).replace("+", "")
    + " he she it they",
    ".": ". ! ; | …",
    **{sign: sign for sign in "?,:-/+"},
}


@cache
def _table() -> tuple[Hashes, Array]:
    words = [(word, ord(role)) for role, listed in _ROLES.items() for word in listed.split()]
    return hash_strings([word for word, _ in words]), np.array([r for _, r in words], np.uint8)


@cache
def family(words: str) -> Hashes:
    return stem_hashes(words.split())


def among(roles: Array, letters: str) -> Bools:
    wanted = np.zeros(256, bool)
    wanted[list(letters.encode())] = True
    return wanted[roles]


def spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every position from each start up to its end, and the row that it came from."""
    sizes = ends - starts
    row = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(row)) + (starts - np.cumsum(sizes) + sizes)[row], row


@dataclass(frozen=True)
class Passages:
    """Texts with a role for each token, and for each vocabulary entry its value as a numeral."""

    tokens: Tokens
    roles: Array
    values: Array

    @staticmethod
    def of(tokens: Tokens) -> "Passages":
        hashes, known = _table()
        roles = lookup(known, positions(tokens.word_hash, hashes), 0)
        past = np.asarray(pc.match_substring_regex(tokens.vocabulary, "^[a-z]{2,}[^e]ed$"))
        unlisted = np.where(past, ord("P"), np.where(tokens.kinds == WORD, ord("w"), ord("_")))
        roles = np.where(roles > 0, roles, unlisted).astype(np.uint8)
        values = numeral_values(tokens)
        roles[~np.isnan(values) | (tokens.kinds == NUMBER)] = ord("N")
        # "Deadly" has the stem of "dead", but does not say that anyone is.
        adverb = np.asarray(pc.ends_with(tokens.vocabulary, "ly"))
        tokens = replace(tokens, stem_hash=np.where(adverb, tokens.word_hash, tokens.stem_hash))
        return Passages(tokens, roles[tokens.words], values)

    def take(self, texts: Ints) -> "Passages":
        tokens = self.tokens
        starts, ends = tokens.offsets[texts], tokens.offsets[texts + 1]
        at, _ = spans(starts, ends)
        taken = replace(
            tokens,
            offsets=np.append(0, np.cumsum(ends - starts)),
            words=tokens.words[at],
            marks=tokens.marks[at],
            retweeted=tokens.retweeted[texts],
            links=tokens.links[:0],
        )
        return Passages(taken, self.roles[at], self.values)

    def text_of(self, at: Ints) -> Ints:
        return np.searchsorted(self.tokens.offsets, at, side="right") - 1

    def stems(self, at: Ints | slice = slice(None)) -> Hashes:
        return self.tokens.stem_hash[self.tokens.words[at]]

    def window(self, at: Ints, first: int, last: int) -> "Window":
        """The roles from `first` to `last` tokens on from each; past a text's edge, stops."""
        text, near = self.text_of(at), at[:, None] + np.arange(first, last + 1)
        offsets = self.tokens.offsets
        inside = (near >= offsets[text, None]) & (near < offsets[text + 1, None])
        return Window(np.where(inside, self.roles.take(near, mode="clip"), np.uint8(ord("."))))


class Window:
    def __init__(self, roles: Array) -> None:
        self.roles = roles
        rows, width = roles.shape
        buffers = [None, pa.py_buffer(np.arange(rows + 1) * width), pa.py_buffer(roles)]
        self._strings = pa.Array.from_buffers(pa.large_binary(), rows, buffers)

    def has(self, pattern: str) -> Bools:
        return np.asarray(pc.match_substring_regex(self._strings, pattern))
