"""Variables worth following, read from the largest claims, as lines for an event file."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...data.arrays import Ints
from ..text.tokens import tokenize
from .coherence import topic_words
from .numbers import counted
from .roles import DEAD, INJURED, Passages, among, family

_CLAIMS = 200
_COUNTS, _FLAGS = 4, 3
_TOLLS = {
    DEAD: ("deaths", ["dead", "killed", "died", "deaths"]),
    INJURED: ("injured", ["injured", "wounded", "hurt"]),
}


def propose_variables(texts: pa.Array | pa.ChunkedArray, sizes: Sequence[int] | Ints) -> str:
    """`texts` state the claims and `sizes` count their posts. Empty if nothing suggests itself."""
    largest = np.argsort(-np.asarray(sizes, np.int64), kind="stable")[:_CLAIMS]
    weights = np.asarray(sizes)[largest].tolist()
    passages = Passages.of(tokenize(texts.take(largest).fill_null("")))
    words = passages.tokens.vocabulary.take(passages.tokens.words).to_pylist()
    spelling = dict(zip(passages.stems().tolist()[::-1], words[::-1], strict=True))
    counts, stems = _counts(passages, weights, spelling)
    return "\n".join([*counts, *_flags(passages, weights, spelling, stems)])


def _counts(
    passages: Passages, weights: list[int], spelling: dict[int, str]
) -> tuple[list[str], set[int]]:
    posts: Counter[int] = Counter()
    values: defaultdict[int, set[int]] = defaultdict(set)
    for text, stem, value in zip(*(c.tolist() for c in counted(passages.tokens)), strict=True):
        posts[stem] += weights[text]
        values[stem].add(value)
    tolls = {int(family(words)[0]): toll for words, toll in _TOLLS.items()}
    # A count is worth a timeline if it is a toll, or if claims disagree on it.
    facts = set(passages.stems()[passages.roles == ord("P")].tolist())
    disputed = {
        s for s in posts if len(values[s]) > 1 and (s in facts or spelling.get(s, "")[-1:] == "s")
    }
    chosen = [s for s, _ in posts.most_common() if s in tolls or s in disputed][:_COUNTS]
    entries = []
    for stem in chosen:
        name, about = tolls.get(stem) or (spelling[stem], [spelling[stem]])
        seen = ", ".join(map(str, sorted(values[stem])[:8]))
        order = 'constraints = [{ type = "order", direction = "up" }]\n' * (stem in tolls)
        entries.append(_entry(name, "count", about, f"claims give {seen}") + order)
    return entries, {*chosen, *family(f"{DEAD} {INJURED}").tolist()}


def _flags(
    passages: Passages, weights: list[int], spelling: dict[int, str], taken: set[int]
) -> list[str]:
    """A topic is a subject and what became of it, such as "bridge closed"."""
    topical = set(topic_words(passages, np.arange(len(weights))).stem.tolist())
    facts = np.flatnonzero(passages.roles == ord("P"))
    before = passages.window(facts, -4, -1)
    subjects = facts - 1 - np.argmax(among(before.roles, "wX")[:, ::-1], axis=1)
    # With no object, as in "police closed the road", and no clause, as in "is supposed to".
    stated = before.has("[wX][bLj]{0,3}$") & passages.window(facts, 1, 1).has("[.,:jp@yf&_-]")
    posts: Counter[tuple[int, int]] = Counter()
    for subject, fact in zip(subjects[stated], facts[stated], strict=True):
        pair = int(passages.stems(subject)), int(passages.stems(fact))
        if (
            pair[1] not in taken
            and not spelling[pair[0]].endswith("ly")
            and (pair[0] in topical or passages.roles[subject] == ord("X"))
        ):
            posts[pair] += weights[passages.text_of(fact)]
    topics = [(f"{spelling[a]} {spelling[b]}", size) for (a, b), size in posts.most_common(_FLAGS)]
    return [_entry(topic, "flag", [topic], f"posts: {size:,}") for topic, size in topics]


def _entry(name: str, kind: str, about: list[str], remark: str) -> str:
    quoted, phrases = (json.dumps(text, ensure_ascii=False) for text in (name, about))
    return f'[[variable]]  # {remark}\nname = {quoted}\nkind = "{kind}"\nabout = {phrases}\n'
