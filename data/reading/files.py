"""From what a user names (files, folders, globs, archives, addresses) to a list of files.

Nothing heavy is imported here, so that an unchanged rerun is noticed at once.
"""

import atexit
import contextlib
import functools
import glob
import hashlib
import os
import re
import shutil
import stat
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..folder import holds_results
from ..formats.layout import FILES

_HIDDEN, _SIDE_FILE = re.compile(FILES["hidden"]), re.compile(FILES["side"])
_COMPANIONS = FILES["companions"]


@dataclass(frozen=True)
class InputFile:
    """One file to read, or one member of a zip archive."""

    name: str  # as shown in messages
    size: int
    stamp: str | None  # changes when the content does; None where that cannot be known
    location: str  # an absolute path or an fsspec address
    member: int | None = None  # its place in the archive, where two may have one name
    archive_stamp: str | None = None
    optional: bool = False  # found in a folder, not named, so it may be a side file
    companions: tuple["InputFile", ...] = ()
    passed_over: int = 0  # side files of the same input, which its first file answers for

    @property
    def shared(self) -> bool:
        """Whether a worker on the same file system can open `location`."""
        return self.stamp is not None and not _is_remote(self.location)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes as stored, compressed or not."""
        with _explained(self.name):
            if self.member is None:
                stream = _open(self.location)
            else:
                archive = _archive(self.location, self.archive_stamp)
                try:
                    stream = archive.open(archive.infolist()[self.member])
                except RuntimeError as error:  # a password, or a method that zipfile lacks
                    raise InputError(f"{self.name}: unpack the archive first ({error})") from None
            with stream:
                yield stream

    def sha256(self) -> str:
        """The hash that `sha256sum` gives. Releases the GIL, so it can run beside other work."""
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def find_files(inputs: Sequence[str | Path]) -> list[InputFile]:
    """Expand folders, globs, zip archives, fsspec addresses and "-". A file is listed once."""
    found: dict[tuple[str, int | None], InputFile] = {}
    for name in dict.fromkeys(map(str, inputs)):
        if name.lower().endswith(".toml") and not glob.has_magic(name):
            raise InputError(f"{name} is an event file; name files of posts here")
        with _explained(name):
            if name == "-":
                files = [_spool("standard input", sys.stdin.buffer)]
            else:
                files = list(_remote(name) if _is_remote(name) else _local(name))
        members = _data_files([member for file in files for member in _members(file)])
        if not members:
            raise InputError(f"{name}: no data files found there")
        for member in members:
            found.setdefault((member.location, member.member), member)
    if not found:
        raise InputError("no input files given")
    return list(found.values())


def _data_files(files: list[InputFile]) -> list[InputFile]:
    """Those that may hold posts, each with its companions."""
    data = [file for file in files if not (file.optional and _SIDE_FILE.search(file.name))]
    if data:
        data[0] = replace(data[0], passed_over=len(files) - len(data))
    by_name = {file.name: file for file in data}
    data = [_with_companions(file, by_name) for file in data]
    companions = {other.name for file in data for other in file.companions}
    return [file for file in data if file.name not in companions]


def _with_companions(file: InputFile, by_name: dict[str, InputFile]) -> InputFile:
    for pattern, other in ((each, other) for each in _COMPANIONS for other in _COMPANIONS[each]):
        name, matched = re.subn(rf"(?<![^/]){pattern}$", other, file.name)
        if matched and (found := by_name.get(name)):
            file = replace(
                file,
                companions=(*file.companions, found),
                stamp=file.stamp and found.stamp and f"{found.stamp}|{file.stamp}",
                passed_over=file.passed_over + found.passed_over,
            )
    return file


@functools.lru_cache(maxsize=4)
def _archive(location: str, stamp: str | None) -> zipfile.ZipFile:
    """Kept open, since reading its list of members anew for each would take quadratic time."""
    return zipfile.ZipFile(_open(location) if _is_remote(location) else location)


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{name}: no such file") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    except zipfile.BadZipFile as error:
        raise InputError(f"{name}: the zip archive is damaged or cut off ({error})") from None


def _is_remote(name: str) -> bool:
    return "://" in name


def _open(location: str) -> IO[bytes]:
    if not _is_remote(location):
        return Path(location).open("rb")
    system, path = _file_system(location)
    return system.open(path, "rb")


def _file_system(address: str) -> tuple[Any, str]:
    import fsspec

    try:
        return fsspec.url_to_fs(address)
    except (ImportError, ValueError) as error:
        raise InputError(f"{address}: {error}") from None


def _local(name: str) -> Iterator[InputFile]:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises on an unknown user)
    if not name or path.exists() or not glob.has_magic(name):
        paths = [path] if name else []
    else:
        matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207 (may be absolute)
        # A result that was written among the posts is not read back, unless it is named.
        named = sum(1 for _ in takewhile(lambda part: not glob.has_magic(part), path.parts))
        paths = [
            match
            for match in map(Path, matches)
            if not any(map(holds_results, [match, *match.parents][: len(match.parts) - named]))
        ]
    for match in paths:
        for file in _walk(match) if match.is_dir() else [match]:
            status = file.stat()
            if stat.S_ISREG(status.st_mode):
                location = str(file.absolute())
                stamp = f"{location}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
                yield InputFile(str(file), status.st_size, stamp, location, optional=file != path)
            else:
                with file.open("rb") as pipe:
                    yield _spool(str(file), pipe)


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _HIDDEN.search(path.name + "/" * path.is_dir()):
            continue
        if not path.is_dir():
            yield path
        elif not holds_results(path) and not _leads_back(path):
            yield from _walk(path)


def _leads_back(folder: Path) -> bool:
    return folder.is_symlink() and any(map(folder.samefile, folder.absolute().parents))


def _remote(address: str) -> Iterator[InputFile]:
    system, path = _file_system(address)
    if glob.has_magic(path) and not system.exists(path):
        entries = system.glob(path, detail=True)
    elif not address.startswith("http") and system.isdir(path):  # a web page lists its links
        entries = system.find(path, detail=True)
        entries = {key: entries[key] for key in entries if not _HIDDEN.search(key[len(path) :])}
    else:
        entries = {path: system.info(path)}
    for key, entry in sorted(entries.items()):
        if entry["type"] == "file":
            location = address if key == path else system.unstrip_protocol(key)
            version = entry.get("ETag") or entry.get("etag") or entry.get("mtime")
            stamp = f"{location}:{entry['size']}:{version}" if version else None
            # A password or a signed query must not reach messages and result folders.
            name = re.sub(r"(?<=://)[^/@]*:[^/]*@|\?.*", "", location)
            stamp = stamp and hashlib.sha256(stamp.encode()).hexdigest()
            if entry["size"] is None:  # then it cannot be read from any point but its start
                with system.open(key, "rb") as stream:
                    yield _spool(name, stream)
            else:
                yield InputFile(name, entry["size"], stamp, location, optional=key != path)


def _spool(name: str, pipe: IO[bytes]) -> InputFile:
    """Keep a pipe's bytes in a private file, since input is read more than once."""
    with tempfile.NamedTemporaryFile(prefix="truthsift-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        shutil.copyfileobj(pipe, copy, 1 << 20)
        return InputFile(name, copy.tell(), None, copy.name)


def _members(file: InputFile) -> list[InputFile]:
    if not file.name.lower().endswith(".zip"):
        return [file]
    with _explained(file.name):
        entries = _archive(file.location, file.stamp).infolist()
    return [
        InputFile(
            f"{file.name}/{entry.filename.removeprefix('./')}",
            entry.file_size,
            file.stamp and f"{file.stamp}:{at}",
            file.location,
            member=at,
            archive_stamp=file.stamp,
            optional=True,
        )
        for at, entry in enumerate(entries)
        if not entry.is_dir() and not _HIDDEN.search(entry.filename)
    ]
