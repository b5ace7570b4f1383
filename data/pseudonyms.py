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
from .hashing import hash_strings
from .identity import handle_hashes, short_codes

_MENTION = r"(@|\b/?u/)[\pL\pN_]+([-.@][\pL\pN_]+)*"
_LINK = r"(?i)(https?://|at://|\b(www|pic)\.|\b[a-z0-9-]+\.[a-z]{2,}/)\S+"
_DROPPED = ("url", "record", "file")
_POST_IDS = ("id", "post_id", "reply_to", "repost_of")


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes

    @staticmethod
    def of_user() -> "Pseudonyms":
        path = Path(platformdirs.user_config_dir("truthsift")) / "pseudonym.key"
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            path.touch(0o600)
            if path.stat().st_size < 32:
                path.write_bytes(os.urandom(32))
            return Pseudonyms(path.read_bytes()[:32])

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
            values = pc.replace_substring_regex(values, _LINK, "[link]")
            return pc.replace_substring_regex(values, _MENTION, "@someone")
        return pa.nulls(len(values), values.type) if name in _DROPPED else values

    def _codes(self, prefix: str, hashes: Hashes, values: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.if_else(values.is_valid(), short_codes(prefix, self.hide(hashes)), None)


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
