"""X's archive cuts a long post short, and keeps its whole text in another file without its id."""

import re

import pyarrow as pa

from .fields import Fields
from .options import ReadOptions
from .post_ids import in_micros
from .text import plain_text
from .times import as_time

_SECONDS_APART = (0, -1, 1, -2, 2)  # the two files' clocks
# The accounts that it answers, its first words, and the mark of the cut.
_CUT = re.compile(r"(?s)((?:@\w+ )*)(.{1,20}).*…( https://t\.co/\w+)*")


def with_long_posts(posts: pa.Table, notes: Fields, options: ReadOptions) -> pa.Table:
    """Each cut post with the text of the note that was written at its time and begins alike."""
    written, whole = notes.column("createdAt"), notes.column("core.text")
    if written is None or whole is None:
        return posts
    texts = plain_text(whole.fill_null(""), "entities").to_pylist()
    at_second: dict[float, list[str]] = {}
    for second, text in zip(in_micros(as_time(written, options)[0]) // 1e6, texts, strict=True):
        at_second.setdefault(second, []).append(text)

    def completed(text: str, second: float) -> str:
        if not (cut := _CUT.fullmatch(text)):
            return text
        near = (note for gap in _SECONDS_APART for note in at_second.get(second + gap, ()))
        found = next((note for note in near if cut[2] in note[: cut.end(2)]), None)
        return cut[1] * (not found.startswith("@")) + found if found else text

    texts = list(map(completed, posts["text"].to_pylist(), in_micros(posts["time"]) // 1e6))
    return posts.set_column(posts.column_names.index("text"), "text", pa.array(texts, pa.string()))
