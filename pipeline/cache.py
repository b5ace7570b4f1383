"""Finished work on disk, found again by its inputs, its settings and our code.

The cache is private to its user, bounded, and safe to delete between runs. Each entry is a file
that ends in a checksum, so a damaged one is made again.
"""

import hashlib
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from ..data.errors import InputError
from ..deploy.packing import mapped, pack, unpack

T = TypeVar("T")
_DEFAULT_GIGABYTES = 20.0
_FOLDERS = ("data", "models", "pipeline", "report", "scoring")
_CHECKSUM_BYTES = 4
# Locks may be local to a node, so another node's working files are known only by their age.
_ABANDONED_SECONDS = 86_400


def key_of(*parts: Any) -> str:
    """A name for a piece of work. `parts` are its inputs' stamps and its settings."""
    described = msgspec.json.encode([_code_stamp(), parts], enc_hook=str, order="sorted")
    return hashlib.sha256(described).hexdigest()[:32]


def stamp_of(path: str | Path) -> list[tuple[str, int, int]]:
    """What changes when a file, or any file in a folder, does."""
    files = sorted(Path(path).rglob("*")) if Path(path).is_dir() else [Path(path)]
    found = (
        (file, file.stat()) for file in files if "__pycache__" not in file.parts and file.is_file()
    )
    return [(str(file), status.st_size, status.st_mtime_ns) for file, status in found]


@cache
def _code_stamp() -> str:
    root = Path(__file__).parents[1]
    return hashlib.sha256(repr([stamp_of(root / name) for name in _FOLDERS]).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    folder: Path
    scratch: Path  # for this run's working files, which go when it ends
    limit: float  # the bytes that it is trimmed to
    owner: str = ""  # starts the keys that only one watch uses

    def get(self, key: str) -> Any:
        """The value kept under `key`; None if there is none, or it is damaged."""
        try:
            content = mapped(self.folder / key)
        except (OSError, ValueError):
            return None
        if zlib.crc32(content[:-_CHECKSUM_BYTES]) != int.from_bytes(content[-_CHECKSUM_BYTES:]):
            return None
        os.utime(self.folder / key)
        return unpack(content)

    def put(self, key: str, value: Any) -> None:
        draft, checksum = self.scratch / os.urandom(16).hex(), 0
        try:
            with draft.open("wb") as file:
                for piece in pack(value):
                    file.write(piece)
                    checksum = zlib.crc32(piece, checksum)
                file.write(checksum.to_bytes(_CHECKSUM_BYTES))
            draft.replace(self.folder / key)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.folder)) from None

    def discard(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def discard_unused(self) -> None:
        """The owner's entries that this run did not use. Each refresh would leave some more."""
        began = (self.scratch / "lock").stat().st_mtime_ns
        for entry in self.folder.glob(f"{self.owner}*") if self.owner else ():
            if entry.stat().st_mtime_ns < began:
                entry.unlink()


@dataclass(frozen=True)
class Memo:
    """Reuses a task's result when its input has the same content. With no cache, it only calls."""

    cache: Cache | None
    settings: str  # the key of all else that the result depends on

    def __call__(self, compute: Callable[[], T], *content: Any) -> T:
        """`content` are the arrays that decide the result."""
        if not self.cache:
            return compute()
        value = self.cache.get(key := self.key(*content))
        if value is None:
            self.cache.put(key, value := compute())
        return value

    def key(self, *content: Any) -> str:
        digest = hashlib.sha256(self.settings.encode())
        for array in content:
            digest.update(array.tobytes() + len(array).to_bytes(8))
        return (self.cache.owner if self.cache else "") + digest.hexdigest()[:32]


NO_MEMO = Memo(None, "")


@contextmanager
def open_cache(owner: str = "") -> Iterator[Cache]:
    """The user's cache. On leaving, the entries used longest ago make way if it is too large."""
    with _root() as root, _opened(root.absolute()) as opened:
        yield replace(opened, owner=owner)


@contextmanager
def _root() -> Iterator[Path]:
    """A batch job may have no home to write in. Then nothing outlasts the run."""
    chosen = os.environ.get("TRUTHSIFT_CACHE")
    root = Path(chosen or platformdirs.user_cache_dir("truthsift"))
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
    if chosen or os.access(root, os.W_OK | os.X_OK):
        yield root
    else:
        with tempfile.TemporaryDirectory(prefix="truthsift-") as scratch:
            yield Path(scratch)


@contextmanager
def _opened(root: Path) -> Iterator[Cache]:
    stages, users = root / "stages", root / "users"
    scratch = users / f"{os.uname().nodename}@{os.urandom(8).hex()}"
    try:
        limit = float(os.environ.get("TRUTHSIFT_CACHE_GB", _DEFAULT_GIGABYTES)) * 1e9
        for folder in (stages, users):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        gate, in_use = FileLock(root / "gate.lock"), FileLock(scratch / "lock")
        with gate:
            scratch.mkdir()
            in_use.acquire()
    except ValueError:
        raise InputError("TRUTHSIFT_CACHE_GB must be a number of gigabytes") from None
    except OSError as error:
        raise InputError(
            f"cannot keep working files in {root}: {error.strerror}; "
            "set TRUTHSIFT_CACHE to a writable folder"
        ) from None
    try:
        yield Cache(stages, scratch, limit)
    finally:
        in_use.release()
        with suppress(OSError), gate:
            for ended in filter(_has_ended, list(users.iterdir())):
                _remove(ended)
            if not any(users.iterdir()):
                _trim(stages, limit)


def _has_ended(scratch: Path) -> bool:
    if not scratch.name.startswith(f"{os.uname().nodename}@"):
        return time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS
    try:
        FileLock(scratch / "lock", timeout=0).acquire().lock.release()
    except Timeout:
        return False
    return True


def _trim(stages: Path, limit: float) -> None:
    kept = 0
    for entry in sorted(stages.iterdir(), key=lambda entry: -entry.stat().st_mtime):
        kept += entry.stat().st_size
        if kept > limit or entry.is_dir():  # an earlier release kept folders
            _remove(entry)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink()
