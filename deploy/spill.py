"""Where the threaded scheduler keeps results: in memory up to a budget, and past it on disk."""

import resource
import weakref
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from dask.sizeof import sizeof
from dask.typing import Key

from .packing import mapped, pack, unpack

_NEVER_SPILLED = 2**18  # bytes
_OPEN_FILES = 10_240  # as many as macOS allows


@contextmanager
def new_file(folder: Path) -> Iterator[Path]:
    """A name to write under. A failure to write names the folder."""
    try:
        yield folder / uuid4().hex
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None


@dataclass(eq=False)
class Stored:
    """A call gives the value, from memory or from its file."""

    value: Any
    path: Path | None = None

    def __call__(self) -> Any:
        return unpack(mapped(self.path)) if self.path else self.value


class Spill:
    """The oldest results make way, since most new ones are soon used and dropped.

    A result gives back its memory or its file once nothing refers to it.
    """

    def __init__(self, folder: Path | None, budget: int) -> None:
        self._folder, self._budget = folder, budget
        self._sizes: weakref.WeakKeyDictionary[Stored, int] = weakref.WeakKeyDictionary()

    def store(self, value: Any) -> Stored:
        if isinstance(value, Stored):
            return value
        stored = Stored(value)
        if self._folder and (size := sizeof(value)) >= _NEVER_SPILLED:
            self._sizes[stored] = size
            while sum(self._sizes.values()) > self._budget:
                self._spill(next(iter(self._sizes)), self._folder)
        return stored

    def _spill(self, stored: Stored, folder: Path) -> None:
        _allow_open_files()
        with new_file(folder) as path, path.open("wb") as file:
            file.writelines(pack(stored.value))
        stored.path, stored.value = path, None
        weakref.finalize(stored, path.unlink, missing_ok=True)
        del self._sizes[stored]


@cache
def _allow_open_files() -> None:
    """A task may map a file from every slice, and each mapping holds its file open."""
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
    if 0 <= usual < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class Results(MutableMapping[Key, Any]):
    """The `cache` of one call of Dask's threaded scheduler."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self.stored: dict[Key, Stored] = {}

    def __setitem__(self, key: Key, value: Any) -> None:
        self.stored[key] = self._spill.store(value)

    def __getitem__(self, key: Key) -> Any:
        return self.stored[key]()

    def __delitem__(self, key: Key) -> None:
        del self.stored[key]

    def __contains__(self, key: object) -> bool:
        return key in self.stored

    def __iter__(self) -> Iterator[Key]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)
