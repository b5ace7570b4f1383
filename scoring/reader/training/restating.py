"""Near copies of labelled texts. Without them, a reader takes any small change for a rival,
and overlooks a lone "not".
"""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from ...text.languages import languages
from ...text.synonyms import SYNONYMS
from ..examples import Example
from ..vocabulary import plain

_OPENINGS = [
    "breaking:",
    "update:",
    "just in:",
    "wow",
    "omg",
    "police:",
    "reports:",
    "video:",
    "news -",
]
_ENDINGS = ["", ".", "!", "!!", " ...", " via", " news", " live", " please share", " :(", " 😢"]
_RULINGS = ["false:", "hoax:", "fake news:", "debunked:", "not true:", "it's a myth that", "no,"]
_AUXILIARY = re.compile(r"\b(is|are|was|were|has|have|will)\b(?!')")
_NEGATED = re.compile(r"\b(no|not|never)\b|n['’]t")
_FIGURE = re.compile(r"\b[1-9]\d{0,2}\b")


def restated(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """`count` scenes of a statement, a harmless edit and, where it can, a denial and a rival."""
    chance, scenes = random.Random(seed), []
    statements = [e for e in examples if e.states and e.stance == "support"]
    for number, example in enumerate(chance.sample(statements, min(count, len(statements)))):
        (text,) = plain([example.text])
        stated = Example(text, example.event, f"restated {number}", "main", "support", "story")
        stated = stated._replace(question="question", states=True)
        scenes += [stated, stated._replace(text=_edited(text, chance))]
        if _AUXILIARY.search(text) and not _NEGATED.search(text):
            scenes.append(stated._replace(text=_denied(text, chance), stance="deny"))
        if figure := _FIGURE.search(text):
            other = int(figure[0]) + chance.randint(1, int(figure[0]))
            changed = f"{text[: figure.start()]}{other}{text[figure.end() :]}"
            scenes.append(stated._replace(text=_edited(changed, chance), claim="rival"))
    return scenes


def _edited(text: str, chance: random.Random) -> str:
    words = [
        chance.choice(_EQUALS[word]) if word in _EQUALS and chance.random() < 0.4 else word
        for word in text.rstrip(".! ").split()
    ]
    opening = chance.choice(_OPENINGS) if chance.random() < 0.3 else ""
    return f"{opening} {' '.join(words)}{chance.choice(_ENDINGS)}".strip()


def _denied(text: str, chance: random.Random) -> str:
    negated = _AUXILIARY.sub(r"\1 not", text, count=1)
    if chance.random() < 0.3:
        negated = re.sub(r"(?<!will) not\b", "n't", negated)
    if chance.random() < 0.7:
        return _edited(negated, chance)
    ruling = chance.choice(_RULINGS)
    return f"{ruling} {negated if ruling == 'no,' else text}"


def _equals() -> dict[str, list[str]]:
    """Each word that has others for the same thing: its synonyms, or its value in digits."""
    kinds = {word: term for word, term in SYNONYMS.items() if word != "alive"}
    for word, value in languages()[0].numerals.values().items():
        kinds[word] = kinds[f"{value:.0f}"] = f"{value:.0f}"
    words = defaultdict(list)
    for word, kind in kinds.items():
        words[kind].append(word)
    return {word: words[kind] for word, kind in kinds.items()}


_EQUALS = _equals()
