"""Finished stages on disk, found again by their inputs, their settings and our code.

The cache is private to its user, bounded, and safe to delete between runs.
"""

import hashlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from ..data.errors import InputError

T = TypeVar("T")
_DEFAULT_GIGABYTES = 20.0
_FOLDERS = ("data", "models", "pipeline", "report", "scoring")


def key_of(*parts: Any) -> str:
    """A name for a stage's result. `parts` are its inputs' stamps and its settings."""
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


@contextmanager
def drafted(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the name `path` only once it is whole."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        yield draft.file
    Path(draft.name).replace(path)


def save(path: Path, value: Any) -> None:
    with drafted(path) as file:
        pickle.dump(value, file, protocol=5)


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


class Cache:
    """Each entry is a folder, which counts as finished once it holds its `value`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def entry(self, key: str) -> Path:
        (self.folder / key).mkdir(exist_ok=True)
        return self.folder / key

    def get(self, key: str) -> Any:
        """The value kept under `key`, or None."""
        try:
            value = restore(self.folder / key / "value")
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):
            return None
        os.utime(self.folder / key)
        return value

    def put(self, key: str, value: Any) -> None:
        save(self.entry(key) / "value", value)

    def reuse(self, key: str, compute: Callable[[], T], threads: Executor) -> T:
        """A new value is written on `threads` while the run goes on, so it must not be changed."""
        value = self.get(key)
        if value is None:
            threads.submit(self.put, key, value := compute())
        return value


@contextmanager
def open_cache() -> Iterator[Cache]:
    """The user's cache. On leaving, the entries used longest ago make way if it is too large."""
    with _root() as root, _opened(root) as opened:
        yield opened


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
    stages, users = root.absolute() / "stages", root.absolute() / "users"
    try:
        limit = float(os.environ.get("TRUTHSIFT_CACHE_GB", _DEFAULT_GIGABYTES)) * 1e9
        for folder in (stages, users):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except ValueError:
        raise InputError("TRUTHSIFT_CACHE_GB must be a number of gigabytes") from None
    except OSError as error:
        raise InputError(
            f"cannot keep working files in {root}: {error.strerror}; "
            "set TRUTHSIFT_CACHE to a writable folder"
        ) from None
    gate, in_use = FileLock(root / "gate.lock"), FileLock(users / f"{os.urandom(8).hex()}.lock")
    with gate:
        in_use.acquire()
    try:
        yield Cache(stages)
    finally:
        in_use.release()
        with suppress(OSError), gate:
            if not any([_is_held(lock) for lock in users.iterdir()]):  # noqa: C419 (tidies each)
                _trim(stages, limit)


def _is_held(lock: Path) -> bool:
    try:
        FileLock(lock, timeout=0).acquire().lock.release()
    except Timeout:
        return True
    lock.unlink(missing_ok=True)
    return False


def _trim(stages: Path, limit: float) -> None:
    kept = 0
    for entry in sorted(stages.iterdir(), key=lambda entry: -entry.stat().st_mtime):
        finished = (entry / "value").exists()
        kept += finished * sum(file.stat().st_size for file in entry.iterdir())
        if kept > limit or not finished:
            (entry / "value").unlink(missing_ok=True)
            shutil.rmtree(entry)
