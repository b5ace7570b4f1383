"""Replaces handles, mentions, links and post ids, so that a result can be shared.

A pseudonym is the same in every run of one user, and cannot be worked out without that user's key.
"""

import os
import re
from dataclasses import dataclass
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

_NAME = r"[\pL\pM\pN_]+([-.@][\pL\pM\pN_]+)*"
_MENTION = rf"([\w.+-]+@[\w-]+\.|[@\x{{FF20}}]|\b/?u/){_NAME}"
# Handles that lack their @: a Bluesky address, a word with an underscore, or the name after RT.
_BARE = r"(^|[^#@\pL\pN_])([\w.-]+\.bsky\.social|_+[A-Za-z0-9]\w*|[A-Za-z0-9]+_\w*)"
_REPOSTED = rf"\b([RM]T) (@ )?{_NAME} ?:"
_LINK = r"(?i)(https?://|at://|\b(www|pic)\.|\b[a-z0-9-]+\.[a-z]{2,}/)\S+"
_DROPPED = ("url", "record", "file")
_PHRASES = ("track", "match", "about", "exclude")
_POST_IDS = ("id", "post_id", "reply_to", "repost_of")


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes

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

    def table(self, table: pa.Table) -> pa.Table:
        """Any of a result's tables, by its columns' names."""
        columns = {name: self._column(name, table[name]) for name in table.column_names}
        if "record" in columns:  # a reject's reason may quote the record
            columns["reason"] = pc.replace_substring_regex(table["reason"], "(?s)['\"].*['\"]", "…")
        return pa.Table.from_pydict(columns, table.schema)

    def names(self, handles: list[str], posts: list[str]) -> dict[str, str]:
        """The pseudonym of each handle, without its `@`, and of each post id."""
        handles = [handle.lstrip("@") for handle in handles]
        codes = [
            code
            for column, names in (("source", handles), ("id", posts))
            for code in self._column(column, pa.chunked_array([names], pa.string())).to_pylist()
        ]
        return dict(zip(handles + posts, codes, strict=True))

    def _column(self, name: str, values: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if name in _POST_IDS:
            return self._codes("post-", hash_strings(values), values)
        if name == "source" and values.type == pa.string():
            return self.accounts(values)
        if name == "text":
            return _without_names(values)
        return pa.nulls(len(values), values.type) if name in _DROPPED else values

    def _codes(self, prefix: str, hashes: Hashes, values: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.if_else(values.is_valid(), short_codes(prefix, self.hide(hashes)), None)


def _without_names(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    for pattern, replacement in (
        (_LINK, "[link]"),
        (_MENTION, "@someone"),
        (_REPOSTED, r"\1 @someone:"),
        (_BARE, r"\1@someone"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def phrases_hidden(value: Any, key: str = "") -> Any:
    """Settings without the mentions and links in their phrases, or a plug-in's folder."""
    if isinstance(value, dict):
        return {name: phrases_hidden(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [phrases_hidden(item, key) for item in value]
    if key in _PHRASES and isinstance(value, str):
        return _without_names(pa.chunked_array([[value]]))[0].as_py()
    return Path(value).name if key == "function" else value


def renamed(value: Any, names: dict[str, str]) -> Any:
    """Plain data, with each of `names` replaced wherever it stands as a word."""
    if isinstance(value, dict):
        return {key: renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    if not isinstance(value, str) or not names:
        return names.get(str(value), value)
    longest_first = map(re.escape, sorted(names, key=len, reverse=True))
    return re.sub(rf"(?<!\w)({'|'.join(longest_first)})(?!\w)", lambda m: names[m[0]], value)
