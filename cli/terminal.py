"""Progress and plain text on the user's terminal, or in a batch log."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any, TextIO

from ..pipeline.progress import Listener

if TYPE_CHECKING:
    import rich.progress

# Control characters and those that reorder a line: in a post, they could rewrite the screen.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LOG_EVERY = 10  # seconds


def printable(text: object, width: int | None = None) -> str:
    """Someone else's text on one line, cut to `width`."""
    line = _UNPRINTABLE.sub(" ", str(text)).strip()
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def forgiving(stream: Any) -> TextIO:
    """The stream, so that neither an odd character nor a reader that has left ends the work."""
    if not stream.isatty():
        pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")
    return stream


class LogLines(Listener):
    def __init__(self) -> None:
        self._started, self._stage, self._written = monotonic(), "", 0.0

    def say(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)

    def advance(self, stage: str, done: int, total: int | None) -> None:
        now = monotonic() - self._started
        if stage != self._stage or now - self._written >= _LOG_EVERY:
            self._stage, self._written = stage, now
            count = f": {done}{f' of {total}' if total else ''} tasks done" if done else ""
            self.say(f"[{now:.1f} s] {stage}{count}")


class Bars(Listener):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def say(self, message: str) -> None:
        self._bars.console.out(printable(message), highlight=False)

    def advance(self, stage: str, done: int, total: int | None) -> None:
        if stage not in self._tasks:
            for task in self._bars.tasks:
                self._bars.update(task.id, total=task.completed or 1, completed=task.completed or 1)
            self._tasks[stage] = self._bars.add_task(stage, total=total)
        self._bars.update(self._tasks[stage], completed=done, total=total)


@contextmanager
def progress(quiet: bool = False) -> Iterator[Listener]:
    """Bars on a terminal, and plain lines anywhere else."""
    if quiet or not sys.stderr.isatty():
        yield Listener() if quiet else LogLines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        yield Bars(bars)
