"""The part that each word and set phrase plays in denying something. `negation` reads them."""

from enum import IntEnum, auto
from functools import cache

import numpy as np

from ...data.arrays import Array, Hashes
from ...data.grouping import lookup, positions
from ...data.hashing import hash_strings, mix
from ..text.tokens import NUMBER, WORD, Tokens
from .lexicon import Group, words_in


class Role(IntEnum):
    """Those up to OLD carry content. Those from BREAK on end a clause; from STOP on, a sentence."""

    CONTENT = 0
    PICTURE = auto()
    ELSEWHERE = auto()  # where a recycled picture comes from
    OLD = auto()
    FILLER = auto()
    REPORT = auto()
    NO = auto()
    NOT = auto()
    DONT = auto()
    CANT = auto()
    CUE = auto()
    WEAK_CUE = auto()  # only as a predicate or an outburst: not in "stop this nonsense"
    REJECT = auto()  # only alone or of a report: "Wrong.", "rejects claims that"
    PRESS = auto()  # "fake news media" is a name for the press
    ORIGIN = auto()
    TRUE = auto()
    EVIDENCE = auto()
    CONFIRM = auto()
    IDIOM = auto()
    BELIEVE = auto()
    EXCLAIM = auto()
    BE = auto()
    SUPPOSE = auto()
    LINK = auto()  # ends a negation, once that has covered something
    BREAK = auto()
    COLON = auto()
    STOP = auto()
    QUESTION = auto()


def _of(*groups: Group) -> str:
    return f" {' '.join(words_in(*groups))} "


# A word listed twice has its first role.
_WORDS = {
    Role.CONTENT: "you you're youre",
    Role.DONT: "don't dont",
    Role.CANT: "can't cant cannot couldn't couldnt",
    Role.NO: "no nope nah never none nothing nobody neither nor",
    Role.NOT: _of(Group.NEGATION),
    Role.WEAK_CUE: """lie lies bullshit bs nonsense rubbish satire satirical parody scam fiction
        composite cgi denying staged""",
    Role.CUE: _of(Group.FALSE, Group.REFUTE),
    Role.REJECT: """wrong mistaken dismiss dismisses dismissed reject rejects rejected rubbishes
        rubbished dispel dispels dispelled""",
    Role.REPORT: """rumor rumors rumour rumours claim claims report reports allegation allegations
        speculation""",
    Role.PICTURE: _of(Group.PICTURE),
    Role.ELSEWHERE: "film movie game ago last different " + " ".join(map(str, range(1950, 2050))),
    Role.OLD: "old recycled unrelated",
    Role.TRUE: _of(Group.TRUE),
    Role.EVIDENCE: "evidence proof basis",
    Role.CONFIRM: _of(Group.CONFIRM),
    Role.IDIOM: """doubt wonder matter words word only just sure imagine wait forget forgotten
        surprise surprised surprising idea clear good again hard worry worries problem way joke
        joking kidding cares""",
    Role.BELIEVE: "believe",
    Role.EXCLAIM: "oh omg god why",
    Role.BE: _of(Group.BE),
    Role.SUPPOSE: _of(Group.SUPPOSE) + "please should let's lets pray praying",
    Role.FILLER: """any all yet longer of one ones else thing think sign signs indication turns
        turned out sorry whatsoever credible"""
    + _of(Group.DETERMINER, Group.AUXILIARY, Group.PRONOUN, Group.DEGREE, Group.SELF, Group.YOU)
    + _of(Group.EXCLAIM, Group.HEDGE, Group.AMEND, Group.SAY),
    Role.LINK: _of(Group.PREPOSITION) + '"',
    Role.BREAK: _of(Group.PAUSE, Group.CONTRAST) + "and & because so while as when",
    Role.COLON: _of(Group.COLON),
    Role.STOP: _of(Group.FULL_STOP),
    Role.QUESTION: "?",
}
# The role of a word before certain others: any of the first words, then any of the second.
_PHRASES = [
    (Role.CONTENT, "false", "flag flags imprisonment positive positives hope start teeth"),
    (Role.CONTENT, "fake forged", "account accounts id ids passport passports name names tan"),
    (Role.CONTENT, "denied denies deny", "bail entry access permission asylum visa visas parole"),
    (Role.CONTENT, "wrongly falsely", "convicted imprisoned jailed"),
    (Role.PRESS, "news", "media outlets networks"),
    (Role.SUPPOSE, "debunk", "this"),
    (Role.NO, "zero", "evidence proof truth basis"),
    (Role.REJECT, "laughs laughed shrugs brushes shoots", "off down"),
    (Role.WEAK_CUE, "made", "up"),
    (Role.CUE, "ai computer", "generated"),
    (Role.CUE, "digitally", "altered manipulated edited created"),
    (Role.CUE, "satire satirical parody", "site website account page article piece news"),
    (Role.ORIGIN, "is are was were it's its that's thats actually comes dates scene", "from"),
    (Role.ORIGIN, "was were actually", "taken filmed"),
]


def roles(tokens: Tokens) -> Array:
    """The `Role` of each token."""
    words, of_word = _words()
    of_entry = lookup(of_word, positions(tokens.word_hash, words), Role.CONTENT)
    wordless = (tokens.kinds != WORD) & (tokens.kinds != NUMBER)
    of_entry[(of_entry == Role.CONTENT) & wordless] = Role.FILLER
    found: Array = of_entry[tokens.words]

    firsts, phrases, of_phrase = _phrases()
    opens = (positions(tokens.word_hash, firsts) >= 0)[tokens.words]
    opens[tokens.offsets[tokens.offsets > 0] - 1] = False  # a text's last word
    at = np.flatnonzero(opens)
    first, second = (tokens.word_hash[tokens.words[place]] for place in (at, at + 1))
    phrase = positions(_pairs(first, second), phrases)
    found[at[phrase >= 0]] = of_phrase[phrase[phrase >= 0]]
    return found


def _pairs(first: Hashes, second: Hashes) -> Hashes:
    return mix(first, second.view(np.int64))


@cache
def _words() -> tuple[Hashes, Array]:
    listed = [(word, role) for role, words in _WORDS.items() for word in words.split()]
    words, of_word = zip(*listed, strict=True)
    return hash_strings(words), np.array(of_word, np.uint8)


@cache
def _phrases() -> tuple[Hashes, Hashes, Array]:
    listed = [
        (first, second, role)
        for role, firsts, seconds in _PHRASES
        for first in firsts.split()
        for second in seconds.split()
    ]
    first, second, of_phrase = zip(*listed, strict=True)
    firsts = hash_strings(first)
    return firsts, _pairs(firsts, hash_strings(second)), np.array(of_phrase, np.uint8)
