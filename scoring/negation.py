"""What a negation or a debunking cue covers.

A negation covers the few words that it is about: "no *arrest* has been *made* in the case". A
debunking cue covers its sentence, "*reports of a second gunman* are false", and, where it stands
nearly alone, what it answers: "*Shark on the freeway?* Fake." Nothing is covered in a question, a
wish, an order or a set phrase ("no doubt"), and a negated cue ("not a hoax") covers nothing.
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

# A word's role in the scan. Those from _BREAK on end a clause; those from _STOP on, a sentence.
_CONTENT, _FILLER, _NOT, _DONT, _CANT, _CUE, _WEAK_CUE, _TRUE, _IDIOM, _BELIEVE = range(10)
_EXCLAIM, _BE, _SUPPOSE, _LINK, _BREAK, _COLON, _STOP, _QUESTION = range(10, 18)
# A word listed twice has its first role.
_ROLES = {
    _DONT: "don't dont",
    _CANT: "can't cant cannot couldn't couldnt",
    _NOT: " ".join(words_in(Group.NEGATION)),
    _CUE: " ".join(words_in(Group.FALSE, Group.REFUTE)),
    # Only as a predicate or an outburst: "that is nonsense", but not "stop this nonsense".
    _WEAK_CUE: "lie lies bullshit bs nonsense rubbish satire scam",
    _TRUE: " ".join(words_in(Group.TRUE)),
    _IDIOM: """doubt wonder matter words word only just sure imagine wait forget forgotten surprise
        surprised surprising idea clear good again hard worry worries problem way""",
    _BELIEVE: "believe",
    _EXCLAIM: "oh omg god why",
    _BE: " ".join(words_in(Group.BE)),
    _SUPPOSE: " ".join(words_in(Group.SUPPOSE)) + " please should let's lets pray praying",
    _FILLER: """any yet longer of one ones else thing think evidence proof sign signs indication
        reports confirmed confirmation """
    + " ".join(words_in(Group.DETERMINER, Group.AUXILIARY, Group.PRONOUN, Group.DEGREE))
    + " "
    + " ".join(words_in(Group.SELF, Group.YOU, Group.EXCLAIM, Group.HEDGE, Group.AMEND, Group.SAY)),
    # Ends a negation, once that has covered something.
    _LINK: " ".join(words_in(Group.PREPOSITION)) + ' "',
    _BREAK: " ".join(words_in(Group.PAUSE, Group.CONTRAST)) + " and & because so while as when",
    _COLON: " ".join(words_in(Group.COLON)),
    _STOP: " ".join(words_in(Group.FULL_STOP)),
    _QUESTION: "?",
}
_REACH = 3  # content words that one negation can cover
_ALONE = 1  # content words beside a cue that still stands alone


@cache
def _table() -> tuple[Hashes, Array]:
    listed = [(word, role) for role, words in _ROLES.items() for word in words.split()]
    words, roles = zip(*listed, strict=True)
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
        reach = content = 0
        pending = 0  # the role of a negation that has covered nothing yet
        cue = supposed = carried = False
        previous = _STOP  # the last role, fillers aside
        for at in range(start, last + 1):
            role = int(roles[np.uint64(at)])
            if role == _COLON and at < last and marks[at] & marks[at + 1] & JOINED:
                role = _FILLER  # a hyphen
            if role == _CONTENT:
                covered[np.uint64(at)] = reach > 0
                reach, content, pending = reach - 1, content + 1, 0
            elif _NOT <= role <= _CANT:
                opens = at == start or roles[at - 1] >= _BREAK
                exclaimed = at > start and roles[at - 1] == _EXCLAIM
                if not (supposed or exclaimed or (role == _DONT and opens)):
                    reach, pending = _REACH, role
            elif role == _CUE or (role == _WEAK_CUE and (previous == _BE or not content)):
                cue |= not (pending or supposed)
                reach = pending = 0
            elif role == _TRUE:
                cue |= pending > 0
            elif role == _SUPPOSE:
                supposed = True
            elif (
                role >= _BREAK
                or (role == _LINK and not pending)
                or (role == _IDIOM and pending)
                or (role == _BELIEVE and pending == _CANT)
            ):
                reach = pending = 0
            if role != _FILLER:
                previous = role

            alone = cue and content <= _ALONE
            introduces = (
                alone and at < last and (role == _COLON or marks[at + 1] & ~marks[at] & QUOTED)
            )
            if role >= _STOP or at == last or introduces:
                asked = role == _QUESTION
                if asked or cue or carried:
                    for inside in range(before if alone and not asked else start, at + 1):
                        covered[inside] = not asked
                before, start = start, at + 1
                content, cue, supposed, carried = 0, False, False, bool(introduces)
