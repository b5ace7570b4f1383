"""Texts as sequences of roles, each read in its own language.

An expression such as "more than" or "al menos" becomes one token, so that one grammar serves every
language.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow.compute as pc

from ...data.arrays import Array, Bools, Floats, Hashes, Ints
from ...data.grouping import positions, spans
from ...data.hashing import mix
from ..classifiers.lexicon import Group, word_groups
from ..classifiers.negation import negated
from ..text.languages import languages
from ..text.numerals import digit_values
from ..text.tokens import NUMBER, WORD, Tokens
from .roles import Role, Window, among
from .word_tables import ENGLISH, fact_stem, word_tables


@dataclass(frozen=True)
class Passages:
    """Text `i` has the tokens from `offsets[i]` up to `offsets[i + 1]`. The rest is by token."""

    offsets: Ints
    roles: Array
    stems: Hashes  # the words for one fact share a stem
    values: Floats  # of a numeral or a month
    words: Ints  # in the tokenizer's vocabulary
    marks: Array
    length: Ints  # in bytes
    digits: Bools
    scale: Bools  # hundred, million
    plural: Bools
    topical: Bools  # could name an event
    negated: Bools

    @staticmethod
    def of(tokens: Tokens, texts: Ints | None = None) -> "Passages":
        """All of the texts, or those numbered `texts`."""
        tokens = tokens if texts is None else _subset(tokens, texts)
        words, table = tokens.words, word_tables()
        text = np.repeat(np.arange(len(tokens)), np.diff(tokens.offsets))
        language, entry, absorbed = _look_up(tokens, text)

        def listed(column: Array, otherwise: Array) -> Array:
            return np.where(entry >= 0, column[language, entry], otherwise)

        def ends_with(ending: str) -> Bools:
            return np.asarray(pc.match_substring_regex(tokens.vocabulary, f"{ending}$"))[words]

        digits = tokens.kinds[words] == NUMBER
        unlisted = np.select([digits, tokens.kinds[words] == WORD], [Role.NUMBER, Role.WORD])
        for code, spoken in enumerate(languages()):
            if spoken.past_ending:
                past = (language == code) & ends_with(f"^[a-z]{{2,}}{spoken.past_ending}")
                unlisted[past] = Role.FACT
        values = listed(table.value, digit_values(tokens.vocabulary)[words])
        unlisted[np.isfinite(values)] = Role.NUMBER  # 2k
        roles = listed(table.role, np.where(unlisted, unlisted, Role.OTHER)).astype(np.uint8)

        # "Deadly" has the stem of "dead", but does not say that anyone is.
        stems = np.where(ends_with("ly"), tokens.word_hash[words], tokens.stem_hash[words])
        stems = np.where(np.roll(absorbed, -1), table.keys[entry], stems)
        facts = listed(table.fact, np.zeros_like(stems))
        length = np.asarray(pc.binary_length(tokens.vocabulary))[words]
        initial = (length == 1) & (tokens.kinds[words] == WORD) | (roles == Role.MONTH) & (
            length < 5
        )
        in_abbreviation = (roles == Role.STOP) & np.roll(initial, 1) & (np.roll(text, 1) == text)
        whole = Passages(
            offsets=tokens.offsets,
            roles=roles,
            stems=np.where(facts > 0, facts, stems),
            values=values,
            words=words,
            marks=tokens.marks,
            length=length,
            digits=digits,
            scale=listed(table.scale, np.zeros_like(digits)),
            plural=ends_with("s"),
            topical=(roles == Role.WORD) & (word_groups(tokens)[words] == Group.UNKNOWN),
            negated=negated(tokens) & (language == ENGLISH),
        )
        kept = np.flatnonzero(~(absorbed | in_abbreviation | (roles == Role.IGNORED)))
        return whole._keep(kept, np.searchsorted(kept, tokens.offsets))._settled()

    def _settled(self) -> "Passages":
        """The roles that depend on their neighbours. Edits its own arrays."""
        lives = self.where("LIVES")
        taken = self.before(lives, 6).has("TAKES [^STOP COMMA WORD THE]{0,3} NUMBER $")
        taken |= self.after(lives, 4).has("^ [BE FILLER]* TAKES")
        self.roles[lives], self.roles[self.where("TAKES")] = Role.PEOPLE, Role.WORD
        self.roles[lives[taken]], self.stems[lives[taken]] = Role.FACT, fact_stem("dead")
        ones = self.where("ONE")
        counting = self.after(ones, 4).has("^ PEOPLE? BE* FACT")
        self.roles[ones], self.values[ones] = np.where(counting, Role.NUMBER, Role.A), 1
        tolls = self.where("TOLL")
        tolls = tolls[self.before(tolls, 1).has("FACT")]
        others = tolls[self.stems[tolls - 1] != self.stems[tolls]]  # "injury toll"
        self.roles[others], self.stems[others] = Role.TOTAL, 0
        covered, _ = spans(nots := self.where("NOT"), np.minimum(nots + 4, self.end_of(nots)))
        self.negated[covered] = True
        return self

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, texts: Ints) -> "Passages":
        starts, ends = self.offsets[texts], self.offsets[texts + 1]
        return self._keep(spans(starts, ends)[0], np.append(0, np.cumsum(ends - starts)))

    def _keep(self, at: Ints, offsets: Ints) -> "Passages":
        return Passages(offsets, *(getattr(self, column.name)[at] for column in fields(self)[1:]))

    def where(self, roles: str) -> Ints:
        return np.flatnonzero(among(self.roles, roles))

    def text_of(self, at: Ints) -> Ints:
        return np.searchsorted(self.offsets, at, side="right") - 1

    def end_of(self, at: Ints) -> Ints:
        return self.offsets[self.text_of(at) + 1]

    def sentences(self) -> Ints:
        """For each token, a number that only those of its sentence share."""
        opens = np.roll(among(self.roles, "STOP QUESTION"), 1)
        opens[self.offsets[self.offsets < len(opens)]] = True
        return np.cumsum(opens)

    def before(self, at: Ints, tokens: int) -> Window:
        return self._window(at, np.arange(-tokens, 0))

    def after(self, at: Ints, tokens: int) -> Window:
        return self._window(at, np.arange(1, tokens + 1))

    def _window(self, at: Ints, steps: Ints) -> Window:
        """Past a text's edge there are stops."""
        text, near = self.text_of(at), at[:, None] + steps
        inside = (near >= self.offsets[text, None]) & (near < self.offsets[text + 1, None])
        return Window(np.where(inside, self.roles.take(near, mode="clip"), np.uint8(Role.STOP)))


def _subset(tokens: Tokens, texts: Ints) -> Tokens:
    """Those texts, with only their own vocabulary."""
    starts, ends = tokens.offsets[texts], tokens.offsets[texts + 1]
    at, _ = spans(starts, ends)
    used = np.bincount(tokens.words[at], minlength=len(tokens.kinds)) > 0
    return replace(
        tokens,
        offsets=np.append(0, np.cumsum(ends - starts)),
        words=(np.cumsum(used, dtype=np.int32) - 1)[tokens.words[at]],
        marks=tokens.marks[at],
        retweeted=tokens.retweeted[texts],
        links=tokens.links[:0],
        vocabulary=tokens.vocabulary.filter(used),
        kinds=tokens.kinds[used],
        word_hash=tokens.word_hash[used],
        stem_hash=tokens.stem_hash[used],
    )


def _look_up(tokens: Tokens, text: Ints) -> tuple[Ints, Ints, Bools]:
    """For each token: its text's language, its entry in that language or -1, and whether an
    expression that began earlier has absorbed it.
    """
    table, words = word_tables(), tokens.words
    single = positions(tokens.word_hash, table.keys)[words]
    at = np.flatnonzero(np.isin(tokens.word_hash, table.openers)[words])
    key, matches = tokens.word_hash[words[at]], []
    for size in range(2, table.longest + 1):
        fits = at + size <= tokens.offsets[text[at] + 1]
        at, key = at[fits], mix(key[fits], tokens.word_hash[words[at[fits] + size - 1]])
        found = positions(key, table.keys)
        matches.append((size, at[found >= 0], found[found >= 0]))

    known = np.flatnonzero(single >= 0)
    owners = text[np.concatenate([known, *(at for _, at, _ in matches)])]
    entries = np.concatenate([single[known], *(found for *_, found in matches)])
    hits = [
        np.bincount(owners[listed[entries]], minlength=len(tokens)) for listed in table.role > 0
    ]
    language = np.argmax(hits, axis=0)[text]

    entry = np.where(table.role[language, single] > 0, single, -1)
    taken, absorbed = np.zeros((2, len(words)), bool)
    for size, at, found in reversed(matches):  # the longest first, then the leftmost
        inside = at[:, None] + np.arange(size)
        free = np.flatnonzero((table.role[language[at], found] > 0) & ~taken[inside].any(1))
        free = free[np.diff(at[free], prepend=-size) >= size]
        entry[at[free]], taken[inside[free]], absorbed[inside[free, 1:]] = found[free], True, True
    return language, entry, absorbed
