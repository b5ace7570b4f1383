"""The one step that makes a post's text plain, whatever saved it."""

import functools
import html
import re

import pyarrow as pa
import pyarrow.compute as pc

from ..formats.layout import Markup
from .cells import changed, joined, mask, matches, replaced
from .post_ids import SNOWFLAKE

_BYTES_LITERAL = r"""^b(?:'.*'|".*")$"""  # Python's repr of encoded text
_STRING_LITERAL = r"""^u?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')$"""
_ESCAPED = r"\\(?:n|x[0-9a-f]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5})"
_ESCAPE = re.compile(r"""(?:\\x[0-9a-f]{2})+|\\u[0-9a-fA-F]{4}|\\U000[0-9a-fA-F]{5}|\\[\\/'"nrt]""")
_AS_TYPED = r"\n|\b[A-Za-z]:\\[A-Za-z]{2}\S*\\|\b[C-F]:\\"  # a true line break, or a Windows path
# UTF-8, taken for the alphabet of Windows or of a Mac.
_MISDECODED = r"[ÂÃÐÑØÙâãðàï][\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|‚Ä|ğŸ|Ì†|üò|√[©®†°≥±º]"
_R_ESCAPE = r"<U\+[0-9A-F]{4,8}>|(?:<[0-9a-f]{2}>){2}"
_R_BYTES = re.compile(r"(?:<[c-f][0-9a-f]>)(?:<(?:U\+00)?[89abAB][0-9a-fA-F]>)+")
_R_PAIRS = re.compile(r"<U\+([36][0-9])3C><U\+3E([36][0-9])>")  # a byte's <ed>, taken for UTF-16
_R_CODES = re.compile(r"<U\+((?:000[0-9A-F])?[0-9A-F]{4})>")
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,9});")
_BLOCKS = "p|div|li|ul|ol|pre|blockquote|h[1-6]"
_TAG_NAMES = f"{_BLOCKS}|a|b|i|u|s|br|wbr|em|strong|span|img|code|del|font|sup|sub"
# Only real tags, with real attributes: "a <b and c> d" is not markup.
_TAG = rf"""(?i)</?(?:{_TAG_NAMES})(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s<>]*))*\s*/?>"""
# Someone else's words, and the line in which Mastodon repeats the link to a quoted post.
_QUOTED = r'(?is)<blockquote[^<>]*>.*?</blockquote>|<p class="quote-inline">.*?</p>'
# Lines after `>` that an answer follows, but not ">50 dead"; and Weibo's chain of reposts.
_OTHERS_WORDS = (
    r"(?m)(?:^ *> *[\pL\"'“*\[].*\n[>\s]*?)+^([^>\sh]|h[^t])|(?s:\s*//@[^\s:：]+[:：].*)|^转发微博$"
)
_BREAK = rf"(?i)<br ?/?>|</(?:{_BLOCKS})>(?:<p>)?|<p>"
_SUSPECT = rf"""^[bu]?['"]|\\[nuUx]|<\S|&#?\w+;|\xa0|{_MISDECODED}"""


def plain_text(texts: pa.Array, markup: Markup) -> pa.Array:
    """Texts without a script's escapes, and without the `markup` that their platform adds.

    >>> plain_text(pa.array([r"b'caf\\xc3\\xa9 &amp; bar'", "up<br>2 &gt; 1"]), "html").to_pylist()
    ['café & bar', 'up\\n2 > 1']
    """
    if markup == "none" or not (suspect := matches(texts, _SUSPECT)).any():
        return texts
    plain = texts.filter(suspect)
    if len(texts) > 2 and suspect.all() and matches(texts, _STRING_LITERAL).all():
        plain = changed(plain, "", _from_literal)
    else:
        plain = changed(plain, f"{_BYTES_LITERAL}|{_ESCAPED}", _from_escapes)
    plain = changed(changed(plain, _R_ESCAPE, _from_r), _MISDECODED, _redecoded)
    if markup == "escaped":
        plain = pc.replace_substring(plain, r"\n", "\n")
    if markup == "html" and (tagged := matches(plain, _TAG)).any():
        bare = replaced(replaced(plain.filter(tagged), _QUOTED, " "), _BREAK, "\n")
        bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(bare, _TAG, ""))
        plain = pc.replace_with_mask(plain, tagged, bare)
    plain = _without_entities(plain)
    return pc.replace_with_mask(texts, suspect, pc.replace_substring(plain, "\xa0", " "))


def own_words(texts: pa.Array, ids: pa.Array) -> pa.Array:
    """Without what a post of an unknown site quotes. On X and Bluesky, `>` is a bullet."""
    own = replaced(texts, _OTHERS_WORDS, r"\1")
    return texts if own is texts else pc.if_else(matches(ids, f"{SNOWFLAKE}|^at://"), texts, own)


def with_title(titles: pa.Array, bodies: pa.Array) -> pa.Array:
    """Each title before its body, unless the body begins with it or with its cut-off start."""
    titles, bodies = pc.utf8_trim_whitespace(titles).fill_null(""), bodies.fill_null("")
    titled = mask(pc.not_equal(titles, ""))
    pairs = zip(titles.filter(titled).to_pylist(), bodies.filter(titled).to_pylist(), strict=True)
    titled[titled] = [not body.startswith(title.rstrip(".…")) for title, body in pairs]
    return pc.if_else(titled, pc.utf8_trim_whitespace(joined(titles, "\n\n", bodies)), bodies)


def _without_entities(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring(pc.replace_substring(texts, "&lt;", "<"), "&gt;", ">")
    rare = matches(pc.replace_substring(texts, "&amp;", " "), _ENTITY.pattern)
    # `html.unescape` alone would also change the "&copy=1" of a link.
    each = functools.partial(_ENTITY.sub, lambda entity: html.unescape(entity[0]))
    usual = pc.replace_substring(texts, "&amp;", "&")
    return pc.replace_with_mask(usual, rare, changed(texts.filter(rare), "", each))


def _redecoded(text: str) -> str:
    import ftfy  # few files need it, and it is slow to import

    return ftfy.fix_encoding(text)


def _from_r(text: str) -> str:
    """R on Windows writes `<U+0001F6A8>`, or each byte as `<f0>` or `<U+009F>`."""
    text = _R_PAIRS.sub(lambda pair: f"<{bytes.fromhex(pair[1] + pair[2]).decode()}>", text)
    text = _R_CODES.sub(lambda code: chr(int(code[1], 16)), _R_BYTES.sub(_from_r_bytes, text))
    return _paired(text)


def _from_r_bytes(run: re.Match[str]) -> str:
    try:
        return bytes.fromhex(re.sub(r"U\+00|[<>]", "", run[0])).decode(errors="surrogatepass")
    except UnicodeError:
        return run[0]


def _from_escapes(text: str) -> str:
    if re.match(_BYTES_LITERAL, text) or re.match(_STRING_LITERAL, text):
        return _from_literal(text)
    return text if re.search(_AS_TYPED, text) else _paired(_ESCAPE.sub(_unescaped, text))


def _from_literal(text: str) -> str:
    return _paired(_ESCAPE.sub(_unescaped, text.lstrip("bu")[1:-1]))


def _unescaped(escape: re.Match[str]) -> str:
    kind, digits = escape[0][1], escape[0][2:]
    if kind != "x":
        return chr(int(digits, 16)) if digits else {"n": "\n", "r": "\r", "t": "\t"}.get(kind, kind)
    run = bytes.fromhex(digits.replace("\\x", ""))
    return run.decode("latin-1" if len(run) == 1 else "utf-8", "replace")


def _paired(text: str) -> str:
    """Join the two halves of each emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
