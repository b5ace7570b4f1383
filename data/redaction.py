"""Takes out of a text whatever leads to an account: handles, links, phone numbers and ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Bools, Hashes, Ints
from .hashing import hash_strings

SOMEONE = "@someone"
# A handle that this many accounts use as a plain word or a tag is also a word, such as a city.
COMMON_FROM = 5

_WORD = r"[\pL\pM\pN_]+"
_NAME = rf"{_WORD}([-.@]{_WORD})*"
_MENTION = rf"([\w.+-]+@[\w-]+\.|[@\x{{FF20}}]|\b/?u/){_NAME}"
_HOST = r"\b[A-Za-z0-9][\w-]*(\.[\w-]+)*\."
_ENDINGS = (
    "com|org|net|gov|edu|mil|int|info|biz|news|social|blog|app|xyz|site|online|live|link"
    "|shop|press|media|wiki|club|dev|tech|website"
)
_FILE_TYPES = (
    "jpe?g|png|gif|webp|heic|tiff?|bmp|mp[34]|m4[av]|mov|avi|mkv|webm|wav|ogg|opus"
    "|pdf|docx?|xlsx?|pptx?|csv|txt|zip|rar"
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"  # Names touch their neighbours.
_OTHER_DIGIT = r"[^\P{Nd}0-9]"
_PHONES = (
    r"\+\d[\d ().\p{Pd}]{6,}\d",  # international
    r"(\b1[ .-]?)?(\(\d{3}\)|\b\d{3})[ ./\p{Pd}]{0,3}\d{3}[ ./\p{Pd}]{0,3}\d{4}\b",  # North America
    r"\b1[ .-]\d{3}[ .-][A-Z\d][A-Z\d-]{5,}\b",  # spelled in letters
    r"\(?\b0\d([ .)\p{Pd}]{0,2}\d){7,10}\b",  # with a trunk prefix
    r"\b\d{3}-\d{3}-\d{1,3}\b",  # cut short
    r"\b\d{3}( \d{3} ([1-9]\d\d|\d[1-9]\d|\d\d[1-9])|( \d\d){3})\b",  # but not round millions
    r"\b(\d{3,4}[ -]\d{4}[ -]\d{4}|\d{5}[ -]\d{5})\b",
    r"\b\d{3}[.-]\d\d(\d[1-9]|[1-9]\d)\b",  # local, but not a range such as 500-1000
    rf"{_OTHER_DIGIT}([ \p{{Pd}}]?{_OTHER_DIGIT}){{8,}}",  # in Arabic, Indic or wide digits
)
_PATTERNS = (
    (r"(?i)(https?://|at://|did:plc:|\b(www|pic)\.|\b[a-z0-9-]+\.[a-z]{2,}/)\S+", "[link]"),
    (_MENTION, SOMEONE),
    (rf"\b([RM]T) (@ )?{_NAME} ?:", rf"\1 {SOMEONE}:"),
    (rf"(?i)\b[\w-]+\.({_FILE_TYPES})\b", "[file]"),
    # Handles that lack their @: a Bluesky address, or a word with an underscore.
    (r"(^|[^#@\pL\pN_])([\w.-]+\.bsky\.social|_+[A-Za-z0-9]\w*|[A-Za-z0-9]+_\w*)", rf"\1{SOMEONE}"),
    (rf"{_HOST}((?i:{_ENDINGS})|[a-z]{{2}})\b", "[link]"),
    ("|".join(_PHONES), "[phone]"),
    (r"\d{9,}", "[number]"),
)
_MARKS = pa.array(["link", "file", "phone", "number"])
_LONGEST_HANDLE = 3  # words, as where a file gives people's names for their accounts
_SHORTEST = (
    4  # letters. A shorter word is far more often an abbreviation than someone else's handle.
)
_HANDLE_SHAPED = r"\p{Ll}\p{Lu}|\pL\pN|_"
_CUT = "\0"


def redacted(texts: pa.Array, handles: Hashes, authors: pa.Array | None = None) -> pa.Array:
    """`handles` are sorted keys to take out of every text. An author's own goes from its text."""
    missing, distinct = texts.is_null(), texts.fill_null("").dictionary_encode()
    plain = distinct.dictionary
    for pattern, replacement in _PATTERNS:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    plain = _without_handles(_Words(plain.take(distinct.indices)), handles, authors)
    touching = pc.match_substring_regex(plain, rf"\w{_UNSPACED}|{_UNSPACED}\w")
    if pc.any(touching).as_py():
        words = _Words(plain.filter(touching), r"\w+")
        theirs = None if authors is None else authors.filter(touching)
        plain = pc.replace_with_mask(plain, touching, _without_handles(words, handles, theirs))
    return pc.if_else(missing, None, pc.replace_substring_regex(plain, "[@#] ?@", "@"))


def _without_handles(words: "_Words", handles: Hashes, authors: pa.Array | None) -> pa.Array:
    own = None if authors is None else handle_keys(authors)[words.text]
    named = np.zeros(len(words.text), np.int8)  # How many words the handle that starts here has.
    for size in range(1, _LONGEST_HANDLE + 1):
        keys = words.keys(size)
        known = _among(keys, handles) & (size > 1 or words.are_long)
        named[(keys != 0) & (known | (keys == own))] = size
    if authors is not None:
        named = np.maximum(named, words.contain(authors))
    named[np.asarray(pc.is_in(words.words, _MARKS)) & words.follows(r"\[$")] = 0
    return words.replaced(named)


def without_names(texts: pa.Array) -> pa.Array:
    """For our own sentences, which may cite an account or a post's address."""
    texts = pc.replace_substring_regex(texts, r"\S*\d{15}\S*", "[link]")
    return pc.replace_substring_regex(texts, _MENTION, SOMEONE)


def handle_keys(handles: pa.Array) -> Hashes:
    """Equal for `@Jo-Bloggs`, `jo-bloggs@host.example` and "Jo Bloggs"; 0 for a number."""
    local = pc.replace_substring_regex(handles, r"^\s*(@|/?u/)|\b(@.*|\.bsky\.social)$", "")
    words = pc.utf8_trim(pc.replace_substring_regex(local, r"[^\pL\pM\pN_]+", " "), " ")
    return hash_strings(pc.if_else(pc.utf8_is_digit(words), None, pc.utf8_lower(words)))


def handles_in(authors: pa.Array, texts: pa.Array) -> Hashes:
    """The keys of the accounts that wrote these texts, or that they mention."""
    words = _Words(texts.unique())
    # After "@ " stands a place or an hour as often as a handle.
    run_together = np.asarray(pc.match_substring_regex(words.words, r"^\p{Ll}{6}"))
    spaced = words.follows("@ $") & (words.are_shaped | run_together)
    mentioned = words.follows(r"[@\x{FF20}]$") | spaced
    is_name = np.asarray(pc.match_substring_regex(words.words, r"^\PN"))
    names = words.words.filter(mentioned & is_name)
    return np.unique(np.concatenate([handle_keys(authors), handle_keys(names)]))


def users_as_words(authors: pa.Array, texts: pa.Array, handles: Hashes) -> Ints:
    """How many accounts use each of the sorted `handles` as a plain word or a tag of their own."""
    first = np.sort(np.unique(hash_strings(texts), return_index=True)[1])
    is_repost = pc.match_substring_regex(texts.take(first), r"\b[RM]T\b").fill_null(True)
    rows = first[~np.asarray(is_repost)]
    words, author = _Words(texts.take(rows)), hash_strings(authors.take(rows))
    author = np.where(author == 0, rows.astype(np.uint64), author)
    as_word = (~words.are_shaped & ~words.follows(r"[@\x{FF20}/]$")) | words.follows("#$")
    uses = []
    for size in range(1, _LONGEST_HANDLE + 1):
        keys = words.keys(size)
        used = as_word & _among(keys, handles)
        uses.append(np.stack([keys[used], author[words.text[used]]]))
    used_keys = np.unique(np.concatenate(uses, axis=1), axis=1)[0]
    return np.bincount(np.searchsorted(handles, used_keys), minlength=len(handles))


def _among(keys: Hashes, handles: Hashes) -> Bools:
    return np.searchsorted(handles, keys, "right") > np.searchsorted(handles, keys)


class _Words:
    """Texts cut into their words and what stands between them, so that they can be joined again."""

    def __init__(self, texts: pa.Array, word: str = _WORD) -> None:
        texts = pc.replace_substring(texts.fill_null(""), _CUT, " ")
        cut = pc.split_pattern(pc.replace_substring_regex(texts, word, rf"{_CUT}\0{_CUT}"), _CUT)
        self._pieces, self._offsets = cut.values, cut.offsets
        owner = pc.list_parent_indices(cut).to_numpy()
        self._at = np.flatnonzero((np.arange(len(owner)) - self._offsets.to_numpy()[owner]) % 2)
        self.words, self.text = self._pieces.take(self._at), owner[self._at]
        self._lower = pc.utf8_lower(self.words)
        self.are_long = pc.utf8_length(self.words).to_numpy() >= _SHORTEST
        self.are_shaped = np.asarray(pc.match_substring_regex(self.words, _HANDLE_SHAPED))

    def contain(self, names: pa.Array) -> Bools:
        """Which words hold their text's name, as a tag may."""
        import polars as pl

        names = pc.utf8_lower(pc.utf8_ltrim(names, "@"))
        names = pc.if_else(pc.less(pc.utf8_length(names), _SHORTEST), None, names).take(self.text)
        pairs = pl.DataFrame({"word": self._lower, "name": names})
        held = pairs.select(pl.col("word").str.contains(pl.col("name"), literal=True))
        return held.to_series().fill_null(False).to_numpy()

    def follows(self, pattern: str) -> Bools:
        return np.asarray(pc.match_substring_regex(self._pieces.take(self._at - 1), pattern))

    def keys(self, size: int) -> Hashes:
        """The key of the `size` words that start at each word; 0 where the text ends before."""
        keys, count = np.zeros(len(self.text), np.uint64), len(self.text) - size + 1
        if count > 0:
            runs = [self._lower[step : step + count] for step in range(size)]
            whole = self.text[:count] == self.text[size - 1 :]
            keys[:count] = hash_strings(pc.binary_join_element_wise(*runs, " ")) * whole
        return keys

    def replaced(self, named: Ints) -> pa.Array:
        """The texts, with `named[i]` words from each word `i` on replaced as one handle."""
        choice = np.arange(len(self._pieces)) + 2
        for extra in range(1, _LONGEST_HANDLE):
            later = self._at[named > extra] + 2 * extra
            choice[later] = choice[later - 1] = 0
        choice[self._at[named > 0]] = 1
        pieces = pa.concat_arrays([pa.array(["", SOMEONE]), self._pieces]).take(choice)
        return pc.binary_join(pa.ListArray.from_arrays(self._offsets, pieces), "")
