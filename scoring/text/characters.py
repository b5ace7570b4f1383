"""What each character is to the tokenizer, and its form without case or accents."""

import unicodedata
from functools import cache

SPACE, LETTER, DIGIT, UNSPACED, PUNCTUATION, SYMBOL, INVISIBLE = range(7)

# Accents and vowel points that writers leave out at will: Latin, Greek, Cyrillic, Hebrew, Arabic.
_OPTIONAL_MARKS = (range(0x300, 0x370), range(0x591, 0x5BE), range(0x64B, 0x660), [0x640, 0x670])
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_PLAIN = dict.fromkeys("‘’ʼ´`", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("‐‑–—−", "-")
_PLAIN |= {"؟": "?", "¿": "?", "ς": "σ"}


def _is_optional(character: str) -> bool:
    return any(ord(character) in marks for marks in _OPTIONAL_MARKS)


@cache
def describe(code_point: int) -> tuple[int, int, bool]:
    """The character's class, its folded code point, and whether it is a capital."""
    character = chr(code_point)
    bare = [c for c in unicodedata.normalize("NFKD", character) if not _is_optional(c)]
    folded = (bare[0] if len(bare) == 1 else character).lower()[0]
    folded = _PLAIN.get(character) or _PLAIN.get(folded, folded)
    category = unicodedata.category(folded)
    name = unicodedata.name(folded, "")
    if category[0] == "Z" or category == "Cc":
        kind = SPACE
    elif not bare or category == "Cf" or name.startswith(("VARIATION", "EMOJI MODIFIER")):
        kind = INVISIBLE
    elif category == "Nd":
        kind, folded = DIGIT, str(int(folded))
    elif category[0] in "LM":
        kind = UNSPACED if name.startswith(_UNSPACED_SCRIPTS) else LETTER
    else:
        kind = SYMBOL if category in ("So", "Cn") else PUNCTUATION
    return kind, ord(folded), character.isupper()
