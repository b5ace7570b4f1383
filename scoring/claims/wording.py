"""What the writing shows: which words are names or hashtags, and how well a text reads alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from ...data.arrays import Array, Bools, Floats, Hashes, Ints
from ...data.grouping import positions
from ..classifiers.language import FOREIGN
from ..classifiers.lexicon import Group, words_in
from ..classifiers.stance import TextScores
from ..text.terms import Terms
from ..text.tokens import CAPITALISED, HASHTAG, NUMBER, UPPER, Tokens

# What makes a post a worse statement of its claim, and by how much.
_FLAWS = {
    r"(…|\.\.\.)[\s\pP]*([#@]\S+\s*)*$|\bht(t|tps?:?/?)?$": 1.0,  # cut off
    r"[?¿؟\x{FF1F}]": 0.5,
    r"\b(RT|MT)\b|^\pP?@": 0.3,
    r"([#@]\w+[^#@]*){4}": 0.3,
    r"^\P{Ll}*\p{Lu}{4}\P{Ll}*$": 0.2,  # all capitals
    r"\b(I|[Mm]y|[Ww]e|[Yy]our?)\b|!": 0.2,
}
# What is taken from a statement before it is shown, in this order.
_TRIMMINGS = (
    r"https?://\S*|\bpic\.twitter\.com/\S*|\bht(t|tps?:?/?)?…$",
    r"^(\s*[\"“]?\s*((?i:rt|mt) ?@\w+:?|@\w+:|RT( \w+)?:|Retweeted .{1,70}?\):) *)+",
    r"(\s+((?i:via|v/|h/t|rt) +)?[#@][\pL\pN_]+[,:]?)+[\s…]*$",
    r"[\s:|–—-]+$",
)
# A tag after a short word, as in "fire at #Orlen", is part of the sentence.
_TAG_IN_SENTENCE = r"( (?:\p{Ll}{1,2}|At|In|O[fn]|To|the|and|for|from|near|with|after)) ([#@])"
_LETTER = r"A-Za-z\x{C0}-\x{1FFF}\x{3040}-\x{D7FF}"  # roughly; \pL makes this far slower
_TEN_LETTERS = f"([{_LETTER}][^{_LETTER}]*){{10}}"
_LONG = 400  # characters
# Under a negative statement, the posts that deny a rumour would count as its support.
_NEGATION = rf"(?i)\b({'|'.join(words_in(Group.NEGATION))})\b".replace("'", r"\pP")
_NEGATIVE = 0.5


def fitness(
    scores: TextScores, typical: Floats, repeated: Floats, is_reply: Bools, is_repost: Bools
) -> Floats:
    """How well each post would state its claim, before its wording is looked at.

    `typical` is its similarity to the claim, as a share of the greatest. `repeated` is the share
    of the claim's posts that repeat it: such a post is what the claim is about, unless it denies.
    """
    plain = 0.6 * scores.worth - 0.3 * scores.uncertainty - scores.correction
    plain -= 0.5 * (scores.foreign > FOREIGN)  # stance is judged against the statement, in English
    spread = 1.5 * np.minimum(repeated, 1) * (scores.correction < 0.3)
    return typical + plain + spread - 0.3 * is_reply - 0.1 * is_repost


def unfitness(texts: pa.Array) -> Floats:
    """What each text's wording takes from its fitness."""
    return flaws(texts) + _NEGATIVE * np.asarray(pc.match_substring_regex(texts, _NEGATION))


def flaws(texts: pa.Array) -> Floats:
    """0 for a whole, plain sentence; more for one that is cut off, asks, shouts or chats."""
    words = pc.replace_substring_regex(texts, r"https?://[^\s…]*", "")
    total = 0.5 * (np.asarray(pc.utf8_length(words)) > _LONG)
    for pattern, cost in _FLAWS.items():
        total += cost * np.asarray(pc.match_substring_regex(words, pattern))
    return total


def tidy(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Statements without "RT", links and trailing tags, unless little else would be left."""
    trimmed = pc.replace_substring_regex(texts, _TAG_IN_SENTENCE, "\\1\N{NO-BREAK SPACE}\\2")
    for pattern in _TRIMMINGS:
        shorter = pc.replace_substring_regex(trimmed, pattern, "")
        trimmed = pc.if_else(pc.match_substring_regex(shorter, _TEN_LETTERS), shorter, trimmed)
    spaced = pc.replace_substring_regex(trimmed, r"\s\s+|[\t\n\f\r\x{A0}]", " ")
    return pc.utf8_trim_whitespace(spaced)


def spellings(tokens: Tokens, sets: Terms, vocabulary: Hashes) -> Ints:
    """For each entry of the texts' `sets`, its votes on the term's being a name, and a hashtag.

    Summed over texts, a term is one if its votes are above 0.
    """
    votes = np.zeros((len(sets.entries), 2), np.int8)
    term, is_word = positions(tokens.stem_hash, vocabulary), tokens.kinds <= NUMBER
    texts = tokens.offsets, tokens.words, tokens.marks, is_word, term
    _vote(*texts, sets.offsets, sets.entries, np.full(len(vocabulary) + 1, -1), votes)
    return votes


@njit(cache=True, nogil=True)
def _vote(
    offsets: Ints,
    words: Ints,
    marks: Array,
    is_word: Bools,
    term: Ints,
    bounds: Ints,
    entries: Ints,
    entry_of: Ints,  # by term; the last stands for the words that are none
    votes: Ints,
) -> None:
    for text in range(len(offsets) - 1):
        for entry in range(bounds[text], bounds[text + 1]):
            entry_of[entries[entry] >> 1] = entry
        start, end, small = offsets[text], offsets[text + 1], 0
        for at in range(start + 1, end):
            small += is_word[words[at]] * (-1 if marks[at] & CAPITALISED else 1)
        for at in range(start, end):
            entry = entry_of[term[words[at]]]
            if entry < bounds[text]:
                continue
            votes[entry, 1] = 1 if marks[at] & HASHTAG else -1
            in_sentence = at > start and is_word[words[at - 1]]
            # A headline capitalises everything.
            if small > 0 and in_sentence and not marks[at] & (UPPER | HASHTAG):
                votes[entry, 0] = 1 if marks[at] & CAPITALISED else -2
