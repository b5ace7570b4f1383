"""Whether a text is in a language other than English, which is all that the models know."""

from functools import cache

import numpy as np

from ...data.arrays import Floats, Hashes, Ints
from ...data.grouping import positions
from ...data.hashing import hash_strings, string_buffers
from ..text.tokens import CAPITALISED, HASHTAG, UPPER, WORD, Tokens
from .features import Sentiment, endings
from .lexicon import Group

FOREIGN = 0.5  # the evidence above which a text is taken not to be in English
# Frequent words, with accents folded, that are rare in English posts.
_FOREIGN_WORDS = """
de la el que en los las del por una para con es se su al lo como mas pero sus esta este estan fue
muy hay sobre tambien todos ya sin cuando porque segun tras ha han sido nada eso gracias falso
le les des et est une du dans qui pas pour sur au aux ce il ils elle avec sont nous vous je ne
mais ou tout tous cette ces ete etre ont c'est n'est qu'il d'un d'une j'ai suis merci selon apres
der das und ist nicht ein eine einen den dem mit von zu auf fur sich auch im ich sie wir wird sind
nach bei aus wie oder aber noch nur uber wurde kein keine dass wenn sehr schon jetzt haben zum zur
nao uma os dos foi sao mais pelo pela isso voce muito ao na em seu sua tem
che di non della sono gli anche alla nel questo dei delle piu sul degli stato
het een niet dat zijn voor ook maar naar geen wordt bij wel nog deze ik
och att det som inte ar av har jag ikke og til ett
yang dan ini itu tidak dengan untuk dari ada akan sudah bukan yg ke
bir ve bu icin ile da cok degil daha gibi olarak yok
nie sie jest czy tak ze jak przez oraz
ang ng mga sa ay hindi naman lang ako
hai hain nahi ki ka ko mein aur kya bhi
kwa katika wa ni khong cua nguoi duoc nhung
"""
_BEYOND_LATIN = 0xCD  # the first UTF-8 byte of Greek, and of every later script
# Evidence from one word. A capitalised word may be part of a name, such as Los Angeles.
_OTHER_SCRIPT, _FOREIGN, _ENGLISH = 6, 4, -4
_BY_ENDING = 1, -2, -1, -2, 0  # of a word in no list
_NEEDED = 4.5  # more than one foreign word gives
# Shared with Spanish, Portuguese, Italian, German or Dutch.
_AMBIGUOUS = ["a", "no", "me", "he", "in", "an", "so", "am", "do", "as", "i", "u", "on", "via"]


@cache
def _hashes() -> tuple[Hashes, Hashes]:
    return hash_strings(_FOREIGN_WORDS.split()), hash_strings(_AMBIGUOUS)


def foreign(tokens: Tokens, groups: Ints, sentiment: Sentiment) -> Floats:
    """For each text, from 0 to 1. Above a half takes positive evidence: "ok" is not foreign."""
    foreign_words, ambiguous = _hashes()
    bounds, data = string_buffers(tokens.vocabulary)
    evidence = np.array(_BY_ENDING, np.int8)[endings(tokens)]
    evidence[positions(tokens.word_hash, sentiment.words) >= 0] = _ENGLISH // 2
    evidence[groups != Group.UNKNOWN] = _ENGLISH
    evidence[positions(tokens.word_hash, foreign_words) >= 0] = _FOREIGN
    evidence[data[bounds[:-1]] >= _BEYOND_LATIN] = _OTHER_SCRIPT
    evidence[(tokens.kinds != WORD) | (positions(tokens.word_hash, ambiguous) >= 0)] = 0

    each = evidence[tokens.words]
    name = (tokens.marks & (CAPITALISED | UPPER) != 0) & (each > 0) & (each < _OTHER_SCRIPT)
    each *= ~name & (tokens.marks & HASHTAG == 0)
    totals = np.diff(np.append(0, np.cumsum(each, dtype=np.int32))[tokens.offsets])
    return np.clip(0.5 + (totals - _NEEDED) / 8, 0, 1).astype(np.float32)
