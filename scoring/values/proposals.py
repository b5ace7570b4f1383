"""Variables worth following, read from the claims, as lines for an event file.

The kinds of variable are listed in the languages' tables. One is proposed only if reading the
claims for it gives values.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pyarrow as pa

from ...data.arrays import Ints
from ...data.variables import TOLLS, Variable
from ..text.languages import folded, languages
from ..text.tokens import Tokens, tokenize
from .extraction import read_values
from .passages import Passages
from .phrases import PhraseIndex, phrase

_CLAIMS = 1_000  # the largest
_MOST = 4  # beside the tolls
_LEAST_POSTS, _LEAST_SHARE = 4, 0.002  # behind a proposal, and as a share of the claims' posts


def propose_variables(
    texts: pa.Array | pa.ChunkedArray, sizes: Sequence[int] | Ints, tolls: Collection[str] = ()
) -> str:
    """`tolls` names those of the usual tolls that the posts report. Empty if there is nothing."""
    reported = [toll for toll in TOLLS if toll.name in tolls]
    return as_toml([*reported, *suggested_variables(texts, sizes)])


def suggested_variables(
    texts: pa.Array | pa.ChunkedArray, sizes: Sequence[int] | Ints
) -> list[Variable]:
    """`texts` state the claims and `sizes` count their posts. The best supported come first."""
    largest = np.argsort(-np.asarray(sizes, np.int64), kind="stable")[:_CLAIMS]
    posts = np.asarray(sizes, np.int64)[largest]
    tokens = tokenize(texts.take(largest).fill_null(""))
    passages, least = Passages.of(tokens), max(_LEAST_POSTS, _LEAST_SHARE * posts.sum())
    candidates = {phrase(each.name).stems: each for each in _listed(tokens)}.values()
    index = PhraseIndex(passages, [phrase(each.name) for each in candidates])
    supported = []
    for variable in candidates:
        said = read_values(passages, index, variable)
        support = posts[np.unique(said.text[(said.attitude >= 1) & (said.value > 0)])].sum()
        supported += [(support, variable)] * int(support >= least)
    supported.sort(key=lambda pair: (-pair[0], pair[1].name))
    # "Suspect identified" and "gunman identified" would be one timeline twice.
    best: dict[frozenset[int], Variable] = {}
    for _, variable in supported:
        best.setdefault(phrase(variable.name).heads, variable)
    return [*best.values()][:_MOST]


def as_toml(variables: Iterable[Variable]) -> str:
    return "\n".join(map(_entry, variables))


def _listed(tokens: Tokens) -> Iterator[Variable]:
    """Those whose words the claims use. Of two with the same stems, the later is preferred."""
    used = set(tokens.vocabulary.to_pylist())
    for language in reversed(languages()):
        listed = language.proposals
        names = {entry.replace("_", " "): "count" for entry in listed.counts.split()}
        for things, changes in listed.flags.items():
            names |= {" ".join(pair): "flag" for pair in product(things.split(), changes.split())}
        for name, kind in reversed(names.items()):
            if used.issuperset(map(folded, name.split())):
                yield Variable(name=name, kind="flag" if kind == "flag" else "count", about=name)


def _entry(variable: Variable) -> str:
    name, about = (json.dumps(text, ensure_ascii=False) for text in (variable.name, variable.about))
    return f'[[variable]]\nname = {name}\nkind = "{variable.kind}"\nabout = {about}\n'
