"""Which words of a text count: all of them for copies, those that carry its content for claims."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import Stemmer

from ...data.arrays import Bools, Hashes
from ...data.grouping import positions
from ...data.hashing import hash_strings, string_buffers
from ..classifiers.negation import CUE_WORDS
from .numerals import SCALES, numeral_values
from .synonyms import SYNONYMS
from .terms import Terms, term_sets
from .tokens import NUMBER, WORD, Tokens, stem_hashes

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
# Spanish, French, Portuguese, German, Russian, Arabic; folded, and none a common English word.
_OTHER_FUNCTION_WORDS = """
al como de del el en es esta este fue ha han hay las lo los mas para pero por que se segun su sus
un una au aux avec ce cette dans des du est et il ils la le les ont pas qui selon sont sur une ao
da das dos em foi na os pela pelo uma auch auf aus bei dass dem den der ein eine einem einen einer
fur ist mit nach sich sie sind uber und vom von wir wird wurde zu zum zur
а без был была были было в во все да для до его ее еще же за и из или их к как ли мы на не нет но
о об он она они от по под после при с со так то у уже что это я
الى التي الذي ان او بعد بين ثم على عن في قد كان لا لم ما مع من هذا هذه هو هي و
"""
_PARTICLES = r"^\p{Hiragana}+$|[的了]"  # of Japanese and Chinese
# Stemmers for the scripts that name their language, by the first byte of their letters.
_STEMMERS = {"russian": (0xD0, 0xD1), "arabic": (0xD8, 0xD9)}
_FIGURES = 1 << 32  # a figure's hash is its value's bits, so that it can be told from a word's


@cache
def _empty_words() -> Hashes:
    listed = _FUNCTION_WORDS + _FRAMING_WORDS + _OTHER_FUNCTION_WORDS
    return hash_strings([*listed.split(), *CUE_WORDS])


@cache
def _synonyms() -> tuple[Hashes, Hashes]:
    """Each listed word, and its term. A pronoun or a scale such as "million" is no figure."""
    terms = SYNONYMS | {word: word for word in ("one", *SCALES)}
    return hash_strings(list(terms)), stem_hashes(list(terms.values()))


def word_sets(tokens: Tokens) -> tuple[Terms, Hashes]:
    """Each text's words and numbers, without its links and mentions."""
    return term_sets(tokens.offsets, tokens.words, tokens.word_hash, _is_word(tokens))


def content_sets(tokens: Tokens, negated: Bools | None = None) -> tuple[Terms, Hashes]:
    """Each text's content terms. `negated` marks the tokens that a negation covers."""
    negated = np.zeros(len(tokens.words), np.bool_) if negated is None else negated
    keep = _is_word(tokens) & (positions(tokens.word_hash, _empty_words()) < 0)
    keep &= ~np.asarray(pc.match_substring_regex(tokens.vocabulary, _PARTICLES))
    # "Alive" is the term "dead", negated: it is how a rumour of a death is denied.
    negated = negated ^ (tokens.word_hash == hash_strings(["alive"]))[tokens.words]
    return term_sets(tokens.offsets, tokens.words, term_hashes(tokens), keep, negated)


def is_figure(terms: Hashes) -> Bools:
    """Which content terms are numbers, in digits or in words."""
    return terms < _FIGURES


def term_hashes(tokens: Tokens) -> Hashes:
    terms = tokens.stem_hash.copy()
    bounds, data = string_buffers(tokens.vocabulary)
    for language, first_bytes in _STEMMERS.items():
        rows = np.flatnonzero(np.isin(data[bounds[:-1]], first_bytes))
        words = tokens.vocabulary.take(pa.array(rows)).to_pylist()
        terms[rows] = hash_strings(Stemmer.Stemmer(language, 0).stemWords(words))

    values = numeral_values(tokens).astype(np.float32)
    year = (values > 1900) & (values < 2100) & (values != 2000)
    figure = np.isfinite(values) & ~year
    # A term's lowest bit will mark its negation, so two figures must not differ in that alone.
    terms[figure] = values[figure].view(np.uint32) | 1

    listed, meant = _synonyms()
    place = positions(tokens.word_hash, listed)
    return np.where(place < 0, terms, meant[place])


def _is_word(tokens: Tokens) -> Bools:
    return np.isin(tokens.kinds, (WORD, NUMBER))
