"""What a negation or a debunking cue covers.

A negation covers the few words that it is about: "no *arrest* has been *made* in the case". A
debunking cue covers its sentence, "*reports of a second gunman* are false", and, where it stands
nearly alone, what it answers: "*Shark on the freeway?* Fake." To date a picture is such a cue.
Nothing is covered in a question, a wish, an order or a set phrase ("no doubt"), by a negated cue
("not a hoax"), or by a lack of confirmation.
"""

import numpy as np
from numba import njit

from ...data.arrays import Array, Bools, Ints
from ..text.tokens import JOINED, QUOTED, Tokens
from .cues import Role, roles
from .lexicon import Group, words_in

# Words that deny a report without being part of it. Left in, they would keep a denial out of its
# claim's cluster.
CUE_WORDS = frozenset(
    words_in(Group.NEGATION, Group.FALSE, Group.REFUTE, Group.AMEND, Group.RUMOUR, Group.TRUE)
) | {"wrong", "bullshit", "bs", "nonsense", "snopes", "satire", "satirical", "sorry"}

_REACH = 3  # content words that one negation can cover
_CLAUSE = 100  # the reach of "no evidence that", which only the end of its clause stops
_ALONE = 1  # content words beside a cue that still stands alone


def negated(tokens: Tokens) -> Bools:
    """For each token, whether a negation or a debunking cue covers it."""
    covered = np.zeros(len(tokens.words), np.bool_)
    _cover(tokens.offsets, roles(tokens), tokens.marks, covered)
    return covered


@njit(cache=True, nogil=True)
def _cover(offsets: Ints, roles: Array, marks: Array, covered: Bools) -> None:
    for text in range(len(offsets) - 1):
        last = offsets[text + 1] - 1
        start = before = offsets[text]  # where this sentence and the one before it begin
        reach = content = 0
        pending = 0  # the role of a negation that has covered nothing yet
        cue = supposed = carried = False
        # Halves of a cue: a picture and its date or origin, a report and its rejection.
        picture = origin = dated = report = rejected = False
        previous = Role.STOP.value  # the last role, fillers aside
        for at in range(start, last + 1):
            role = int(roles[np.uint64(at)])
            if role == Role.COLON and at < last and marks[at] & marks[at + 1] & JOINED:
                role = Role.FILLER.value  # a hyphen
            denying = not (pending or supposed)
            if role <= Role.OLD:
                covered[np.uint64(at)] = reach > 0
                picture |= role == Role.PICTURE
                dated |= role == Role.ELSEWHERE and origin
                dated |= role == Role.OLD and denying and (previous == Role.BE or at == start)
                reach, content, pending = reach - 1, content + 1, 0
            elif role == Role.REPORT:
                cue |= rejected
                report, role = True, Role.FILLER.value
            elif Role.NO <= role <= Role.CANT:
                opens = at == start or roles[at - 1] >= Role.BREAK
                exclaimed = at > start and roles[at - 1] == Role.EXCLAIM
                if not (supposed or exclaimed or (role == Role.DONT and opens)):
                    reach, pending = _REACH, role
            elif role == Role.CUE or (
                role == Role.WEAK_CUE and (previous == Role.BE or not content)
            ):
                cue |= denying
                reach = pending = 0
            elif role == Role.REJECT:
                rejected |= denying
                cue |= denying and report and previous == Role.BE
                reach = pending = 0
            elif role == Role.PRESS:
                cue &= previous != Role.CUE
            elif role == Role.ORIGIN:
                origin = denying
                picture |= not content
            elif role == Role.TRUE:
                cue |= pending > 0
            elif role == Role.EVIDENCE and pending:
                reach = _CLAUSE
            elif role == Role.SUPPOSE:
                supposed = True
            elif role == Role.CONFIRM and pending:
                reach, pending, supposed = 0, 0, True
            elif role >= Role.BREAK:
                # "Is the dam gone? Nope." and "They said it was. It isn't."
                if role == Role.STOP and not content and at > start and pending == roles[at - 1]:
                    answers = start > before and roles[start - 1] == Role.QUESTION
                    cue |= pending == Role.NOT or (pending == Role.NO and answers)
                reach, pending, origin = 0, 0, False
            elif (
                (role == Role.LINK and not pending and reach <= _REACH)
                or (role == Role.IDIOM and pending)
                or (role == Role.BELIEVE and pending == Role.CANT)
            ):
                reach = pending = 0
            if role != Role.FILLER:
                previous = role

            ends = role >= Role.STOP or at == last
            if ends:
                cue |= (picture and dated) or (rejected and not content)
            alone = cue and content <= _ALONE
            introduces = (
                alone and at < last and (role == Role.COLON or marks[at + 1] & ~marks[at] & QUOTED)
            )
            if ends or introduces:
                asked = role == Role.QUESTION
                if asked or cue or carried:
                    for inside in range(before if alone and not asked else start, at + 1):
                        covered[inside] = not asked
                before, start = start, at + 1
                content, cue, supposed, carried = 0, False, False, bool(introduces)
                picture = dated = report = rejected = False
