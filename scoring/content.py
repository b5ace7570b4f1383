"""Which words of a text count: all of them for copies, those that carry its content for claims."""

from functools import cache

import numpy as np

from ..data.arrays import Bools, Hashes
from ..data.grouping import positions
from ..data.hashing import hash_strings
from .negation import CUE_WORDS
from .terms import Terms, term_sets
from .tokens import NUMBER, WORD, Tokens

_FUNCTION_WORDS = """
a about above across after again against ago all almost along already also am amid among an and
another any anyone are around as at away back be because been before being between both but by came
can come could did do does doing done down during each either else even ever every few for from get
gets getting go goes going got had has have having he he's her here here's hers herself him himself
his how i i'd i'll i'm i've if im in into is it it's its itself just let let's like many may me
might more most much must my myself near now of off oh ok on once only onto or other others our ours
out over own per same shall she she's should since so some still such than that that's thats the
their theirs them then there there's these they they're they've this those though through till to
too u under until up upon ur very via was we we'll we're we've well were what what's when where
whether which while who who's whom whose why will with within would yes yet you you're you've your
yours
b c d e f g h j k l m n o p q r s t v w x y z
"""
# How a report is framed, which is no part of what it says.
_FRAMING_WORDS = """
according alert amp appear appears apparently believed breaking confirm confirmed confirming
confirms details developing ht htt http https just latest least live mt news official officials
please possible possibly report reported reportedly reporting reports rt said say saying says
source sources story tell tells told unconfirmed update updated updates
"""


@cache
def _empty_words() -> Hashes:
    return hash_strings([*_FUNCTION_WORDS.split(), *_FRAMING_WORDS.split(), *CUE_WORDS])


def word_sets(tokens: Tokens) -> tuple[Terms, Hashes]:
    """Each text's words and numbers, without its links and mentions."""
    return term_sets(tokens.offsets, tokens.words, tokens.word_hash, _is_word(tokens))


def content_sets(tokens: Tokens, negated: Bools) -> tuple[Terms, Hashes]:
    """Each text's content stems. `negated` marks the tokens that a negation covers."""
    keep = _is_word(tokens) & (positions(tokens.word_hash, _empty_words()) < 0)
    return term_sets(tokens.offsets, tokens.words, tokens.stem_hash, keep, negated)


def _is_word(tokens: Tokens) -> Bools:
    return np.isin(tokens.kinds, (WORD, NUMBER))
