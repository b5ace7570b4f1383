"""What a publisher's rating says of the claim."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

import pyarrow as pa

_RATINGS = Path(__file__).parents[1] / "assets" / "ratings.toml"
# A rating may open a longer text, as in "FALSE: the video is from 2015."
_END_OF_OPENING = re.compile(r"[:.,!;(：。！।]| [-–—] ")
_LEAD_IN = re.compile(
    r"^(rating|verdict)\W+|^(it|this|that|(the|this) claim)( is|['’]s) (an? )?", re.I
)
_CONCESSION = re.compile(
    r"\b(but|however|although|though|except|partly|partially|in part|misleading"
    r"|pero|aunque|mas|porém|mais|aber|jedoch|ma|però|maar|ale|ama|но|але|لكن|लेकिन)\b|但",
    re.I,
)
_RESERVATION = re.compile(
    rf"{_CONCESSION.pattern}|\?|\b(only|half|outdated|context|no longer|not (entirely|quite|any))",
    re.I,
)
_LONGEST = 2_000  # characters that are looked at


def meaning_of(rating: str) -> bool | None:
    """Whether the claim holds. None if the rating is mixed, or not one that we know.

    >>> [meaning_of(r) for r in ("Pants on Fire!", "FALSO: é de 2015", "True. But", "Half true")]
    [False, False, None, None]
    """
    opening, rest = _parts(rating)
    meaning = _meanings().get(_folded(opening))
    if "?" in opening or _meanings().get(_folded(_parts(rest[1:])[0]), meaning) != meaning:
        return None
    if meaning:  # "True. But ..." is no longer true, and nor is "True, to a point".
        return None if rest.startswith(",") or _RESERVATION.search(rest) else True
    # "False. The photo is real, but old" is still false.
    asks = rest.startswith(",") and "?" in rest
    return None if asks or _CONCESSION.match(_folded(rest)) else meaning


def in_short(rating: str) -> str:
    """Without the explanation that may follow it.

    >>> in_short("FALSE: the video is from 2015"), in_short("Pants on Fire!")
    ('FALSE…', 'Pants on Fire!')
    """
    opening, rest = _parts(rating)
    return f"{opening.strip()}…" if _folded(rest) else rating


def _parts(rating: str) -> tuple[str, str]:
    """Its opening, and the rest from the mark that ends that."""
    text = _LEAD_IN.sub("", rating[:_LONGEST].strip())
    end = found.start() if (found := _END_OF_OPENING.search(text)) else len(text)
    return text[:end], text[end:]


def meanings_of(ratings: pa.Array) -> pa.Array:
    encoded = ratings.dictionary_encode()
    meanings = pa.array(map(meaning_of, encoded.dictionary.to_pylist()), pa.bool_())
    return meanings.take(encoded.indices)


@cache
def _meanings() -> dict[str, bool]:
    listed = tomllib.loads(_RATINGS.read_text("utf-8"))
    return {
        _folded(rating): meaning == "true"
        for meaning, languages in listed.items()
        for ratings in languages.values()
        for rating in ratings.split(",")
    }


def _folded(text: str) -> str:
    """Words without case, accents, punctuation or emoji."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    bare = re.sub("[\u0300-\u036f\ufe0f]", "", letters)
    return " ".join(
        "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in bare).split()
    )
