"""Replaces handles and post ids, redacts texts and coarsens times, so that a result can be shared.

A pseudonym is the same in every run of one user, and cannot be worked out without that user's key.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from .arrays import Hashes
from .errors import InputError
from .hashing import hash_strings
from .identity import handle_hashes, short_codes
from .redaction import redacted, without_names

TIME_STEP = 3600  # seconds. An exact time would find the post, and so its author.
_DROPPED = ("url", "record", "file", "links")
_TEXTS = ("text", "machine_text", "claim", "title")
_PHRASES = ("track", "match", "about", "exclude", "words", "statement", "note", "url", "check")
_POST_IDS = ("id", "post_id", "reply_to", "repost_of", "quote_of", "edit_of")


@dataclass(frozen=True)
class Pseudonyms:
    """`handles` are the event's, as `redaction` keys them: they go from every text."""

    key: bytes
    handles: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))

    @staticmethod
    def of_user() -> "Pseudonyms":
        path = Path(platformdirs.user_config_dir("truthsift")) / "pseudonym.key"
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                path.touch(0o600)
                if path.stat().st_size < 32:
                    path.write_bytes(os.urandom(32))
                return Pseudonyms(path.read_bytes()[:32])
        except OSError as error:
            raise InputError(
                f"cannot keep the key for pseudonyms in {path.parent}: {error.strerror}; "
                "set XDG_CONFIG_HOME to a writable folder"
            ) from None

    def hide(self, hashes: Hashes) -> Hashes:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        # One block for each value makes the cipher a keyed hash that runs over a whole column.
        cipher = Cipher(algorithms.AES(self.key), modes.ECB()).encryptor()
        return np.frombuffer(cipher.update(np.repeat(hashes, 2).tobytes()), np.uint64)[::2].copy()

    def accounts(self, handles: pa.ChunkedArray) -> pa.ChunkedArray:
        return self._codes("account-", handle_hashes(handles), handles)

    def post_hashes(self, hashes: Hashes) -> Hashes:
        """From the hashes of posts' ids to those of their pseudonyms."""
        return hash_strings(short_codes("post-", self.hide(hashes)))

    def table(self, table: pa.Table) -> pa.Table:
        """Any of a result's tables, by its columns' names."""
        columns = {name: self._column(name, table) for name in table.column_names}
        if "record" in columns:  # a reject's reason may quote the record
            columns["reason"] = pc.replace_substring_regex(table["reason"], "(?s)['\"].*['\"]", "…")
        return pa.Table.from_pydict(columns, table.schema)

    def names(self, handles: list[str], posts: list[str]) -> dict[str, str]:
        """The pseudonym of each handle, without its `@`, and of each post id."""
        handles = [handle.lstrip("@") for handle in handles]
        columns = [pa.chunked_array([names], pa.string()) for names in (handles, posts)]
        codes = self.accounts(columns[0]).to_pylist() + self._posts(columns[1]).to_pylist()
        return dict(zip(handles + posts, codes, strict=True))

    def phrases_hidden(self, value: Any, key: str = "") -> Any:
        """Settings with their phrases redacted, and without a plug-in's name."""
        if isinstance(value, dict):
            return {name: self.phrases_hidden(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.phrases_hidden(item, key) for item in value]
        if key in _PHRASES and isinstance(value, str):
            return redacted(pa.array([value]), self.handles)[0].as_py()
        if key == "claim" and value:  # Its id is a plain hash of a post's.
            return "a claim"
        return "a plug-in" if key == "function" and value else value

    def _column(self, name: str, table: pa.Table) -> pa.ChunkedArray | pa.Array:
        values, others = table[name], table.column_names
        if name in _POST_IDS:
            return self._posts(values)
        if name == "source" and values.type == pa.string():
            return self.accounts(values)
        if name in _TEXTS and values.type == pa.string():
            authors = table["source"].combine_chunks() if "source" in others else None
            return redacted(values.combine_chunks(), self.handles, authors)
        if name == "rating":  # One word, such as really_false, is a label and no handle.
            hidden = redacted(values.combine_chunks(), self.handles)
            return pc.if_else(pc.match_substring_regex(values, r"^\w+$"), values, hidden)
        if name.endswith("reason"):
            return without_names(values)
        # Beside a variable, `time` is the start of an interval and no post's.
        if pa.types.is_timestamp(values.type) and not (name == "time" and "variable" in others):
            return pc.floor_temporal(values, TIME_STEP, "second")
        if name == "url" and "publisher" in others:  # A published check, unless it names a post.
            return pc.if_else(pc.match_substring_regex(values, r"\d{15}"), None, values)
        is_dropped = name in _DROPPED or name.startswith("input_")
        return pa.nulls(len(values), values.type) if is_dropped else values

    def _posts(self, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        return self._codes("post-", hash_strings(ids), ids)

    def _codes(self, prefix: str, hashes: Hashes, values: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.if_else(values.is_valid(), short_codes(prefix, self.hide(hashes)), None)


def renamed(value: Any, names: dict[str, str]) -> Any:
    """Plain data, with each of `names` replaced wherever it stands as a word."""
    if isinstance(value, dict):
        return {k: item if k == "date" else renamed(item, names) for k, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    if not isinstance(value, str) or not names:
        return names.get(str(value), value)
    longest_first = map(re.escape, sorted(names, key=len, reverse=True))
    return re.sub(rf"(?<!\w)({'|'.join(longest_first)})(?!\w)", lambda m: names[m[0]], value)
