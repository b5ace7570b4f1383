"""The languages' tables as arrays, to look up many tokens at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from ...data.arrays import Array, Bools, Floats, Hashes
from ...data.hashing import hash_strings, mix
from ..text.languages import Language, folded, languages, numbered
from .roles import SIGNS, Role

ENGLISH = 0


def fact_stem(name: str) -> int:
    """What stands for all the words of one fact, such as "dead", in every language."""
    return int(hash_strings([f"[{name}]"])[0])


class _Entry(NamedTuple):
    spelling: str
    role: Role
    value: float = np.nan
    fact: str = ""


def _entries(language: Language) -> Iterator[_Entry]:
    for fact, listed in language.facts.items():
        yield from (_Entry(word, Role.FACT, fact=fact) for word in listed.split())
    for word, value in language.numerals.values().items():
        yield _Entry(word, Role.NUMBER, value)
    for word, month in numbered(language.months, 1):
        yield _Entry(word, Role.MONTH, month)
    roles = [(Role[name.upper()], listed) for name, listed in language.roles.items()]
    for role, listed in (*roles, *SIGNS.items()):
        yield from (
            _Entry(word, role, fact="dead" * (role == Role.TOLL)) for word in listed.split()
        )


@dataclass(frozen=True)
class WordTables:
    """An entry is a word or an expression. The tables are by language and entry."""

    keys: Hashes  # of an expression, its words' hashes mixed from left to right
    role: Array  # 0 where the language does not list the entry
    value: Floats  # of a numeral or a month
    fact: Hashes  # 0 unless it states one
    scale: Bools
    openers: Hashes  # the first word of each expression
    longest: int
    keywords: dict[int, list[int]]  # by a fact's stem or an expression's key: words that show it


@cache
def word_tables() -> WordTables:
    listed = [(code, entry) for code, table in enumerate(languages()) for entry in _entries(table)]
    spellings = list(dict.fromkeys(folded(entry.spelling) for _, entry in listed))
    column = {spelling: place for place, spelling in enumerate(spellings)}
    words = [spelling.split("_") for spelling in spellings]
    distinct = list({word: None for parts in words for word in parts})
    hashes = dict(zip(distinct, hash_strings(distinct)[:, None], strict=True))

    shape = len(languages()), len(spellings)
    role, value = np.zeros(shape, np.uint8), np.full(shape, np.nan)
    fact, scale = np.zeros(shape, np.uint64), np.zeros(shape, bool)
    stems = {name: fact_stem(name) for name in {entry.fact for _, entry in listed} if name}
    keys = np.concatenate([reduce(mix, map(hashes.__getitem__, parts)) for parts in words])
    longest = [int(hashes[max(parts, key=len)][0]) for parts in words]
    keywords = {key: [word] for key, word in zip(keys.tolist(), longest, strict=True)}
    for code, entry in reversed(listed):  # so that the first of two listings holds
        at = code, column[folded(entry.spelling)]
        role[at], value[at], fact[at] = entry.role, entry.value, stems.get(entry.fact, 0)
        scale[at] = entry.spelling in languages()[code].numerals.scales
        if fact_shown := entry.fact or "dead" * (entry.role == Role.LIVES):
            keywords.setdefault(stems[fact_shown], []).append(longest[at[1]])
    return WordTables(
        keys=keys,
        role=role,
        value=value,
        fact=fact,
        scale=scale,
        openers=np.concatenate([hashes[parts[0]] for parts in words if len(parts) > 1]),
        longest=max(map(len, words)),
        keywords=keywords,
    )
