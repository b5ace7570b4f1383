"""What a negation or a debunking cue covers.

A negation covers the rest of its clause: "no *arrest has been made*". A debunking cue covers its
whole sentence, "*reports of a second gunman* are false", and, where it stands nearly alone, what it
answers: "*Shark on the freeway?* Fake." Nothing is covered in a question, a wish, an order or a set
phrase ("no doubt"), and a negated cue ("not a hoax") covers nothing.
"""

from functools import cache

import numpy as np
from numba import njit

from ..data.arrays import Array, Bools, Hashes, Ints
from ..data.grouping import lookup, positions
from ..data.hashing import hash_strings
from .lexicon import Group, words_in
from .tokens import JOINED, NUMBER, QUOTED, WORD, Tokens

# Words that deny a report without being part of it. Left in, they would keep a denial out of its
# claim's cluster.
CUE_WORDS = frozenset(
    words_in(Group.NEGATION, Group.FALSE, Group.REFUTE, Group.AMEND, Group.RUMOUR, Group.TRUE)
) | {"wrong", "bullshit", "bs", "nonsense"}

# A word's role in the scan. Those from _PAUSE on end a clause; those from _STOP on, a sentence.
(
    _CONTENT,
    _FILLER,
    _NOT,
    _DONT,
    _CUE,
    _WEAK_CUE,
    _TRUE,
    _IDIOM,
    _EXCLAIM,
    _BE,
    _SUPPOSE,
    _PLACE,
    _PAUSE,
    _COLON,
    _STOP,
    _QUESTION,
) = range(16)
_ROLES = {
    _DONT: ["don't", "dont"],
    _NOT: words_in(Group.NEGATION),
    _CUE: words_in(Group.FALSE, Group.REFUTE),
    # Only as a predicate: "that is bullshit", but not "what is wrong with people".
    _WEAK_CUE: ["lie", "lies", "bullshit", "bs", "nonsense", "rubbish", "satire", "scam"],
    _TRUE: words_in(Group.TRUE),
    _IDIOM: """doubt wonder matter words word only just sure believe imagine wait forget forgotten
        surprise surprised surprising idea know known clear good again""".split(),
    _EXCLAIM: ["oh", "omg", "god", "why"],
    _BE: words_in(Group.BE),
    _SUPPOSE: [*words_in(Group.SUPPOSE), "please", "should", "let's", "lets", "pray", "praying"],
    _PAUSE: [*words_in(Group.PAUSE, Group.CONTRAST), "and", "&", "because", "so", "while"],
    _PLACE: ["after", "amid", "as", "during", "following", "despite", "when", "says", "said"],
    _COLON: words_in(Group.COLON),
    _STOP: words_in(Group.FULL_STOP),
    _QUESTION: words_in(Group.QUESTION_MARK),
    _FILLER: words_in(
        Group.DETERMINER, Group.PREPOSITION, Group.AUXILIARY, Group.PRONOUN, Group.DEGREE
    )
    + words_in(Group.SELF, Group.YOU, Group.EXCLAIM, Group.HEDGE, Group.AMEND, Group.SAY),
}
_REACH = 5  # content words that one negation can cover
_ALONE = 1  # content words beside a cue that still stands alone


@cache
def _table() -> tuple[Hashes, Array]:
    roles = [role for role, words in _ROLES.items() for _ in words]
    words = [word for words in _ROLES.values() for word in words]
    return hash_strings(words), np.array(roles, np.uint8)


def negated(tokens: Tokens) -> Bools:
    """For each token, whether a negation or a debunking cue covers it."""
    hashes, known = _table()
    roles = lookup(known, positions(tokens.word_hash, hashes), _CONTENT)
    roles[(roles == _CONTENT) & (tokens.kinds != WORD) & (tokens.kinds != NUMBER)] = _FILLER
    covered = np.zeros(len(tokens.words), np.bool_)
    _cover(tokens.offsets, roles[tokens.words], tokens.marks, covered)
    return covered


@njit(cache=True, nogil=True)
def _cover(offsets: Ints, roles: Array, marks: Array, covered: Bools) -> None:
    for text in range(len(offsets) - 1):
        last = offsets[text + 1] - 1
        start = before = offsets[text]  # where this sentence and the one before it begin
        reach = content = opening = 0
        cue = supposed = carried = False
        previous = _STOP
        for at in range(start, last + 1):
            role = roles[at]
            if role == _COLON and at < last and marks[at] & marks[at + 1] & JOINED:
                role = _FILLER  # a hyphen
            if role == _CONTENT:
                covered[at] = reach > 0
                reach, content, opening = reach - 1, content + 1, 0
            elif role in (_NOT, _DONT):
                order = role == _DONT and previous >= _PAUSE
                if not (supposed or order or previous == _EXCLAIM):
                    reach, opening = _REACH, 1
            elif role == _CUE or (role == _WEAK_CUE and (previous == _BE or not content)):
                cue |= not (opening or supposed)
                reach = opening = 0
            elif role == _TRUE:
                cue |= opening > 0
            elif role == _IDIOM:
                covered[at] = reach > 0 and not opening
                reach, opening = reach * (1 - opening), 0
            elif role == _SUPPOSE:
                supposed = True
            elif role >= _PLACE:
                reach = opening = 0
            if role != _FILLER or marks[at] & JOINED == 0 and previous != _BE and content:
                previous = role

            turn = at < last and marks[at + 1] & ~marks[at] & QUOTED != 0
            alone = cue and content <= _ALONE
            if role >= _STOP or at == last or (alone and (role == _COLON or turn)):
                asked = role == _QUESTION
                if asked or cue or carried:
                    first = before if alone and not asked else start
                    for inside in range(first, at + 1):
                        covered[inside] = not asked
                carried = alone and not asked and (role == _COLON or turn)
                before, start = start, at + 1
                content, cue, supposed = 0, False, False
