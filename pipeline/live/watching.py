"""The public `watch`: refresh a result whenever its input changes, and tell what is new."""

import gc
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from ...data.errors import InputError
from ...data.folder import ALERTS, IDENTIFYING, WATCH, check_writable
from ...data.reading.files import InputFile, find_files
from ...deploy.errors import ClusterError
from ..api import run_jobs
from ..cache import key_of
from ..event import Event
from ..job import Job, check_compatible, event_of, settings_of
from ..news import Row
from ..progress import Listener
from ..result import Result
from ..stages import check_settings
from .alerts import Alerts
from .arrivals import Arrivals, keep_standard_input
from .delivery import COMMAND_SECONDS, Recipient

Name = str | PathLike[str]
_STANDARD_ERROR = 2
_RETRY_SECONDS = 60  # after a fault that may pass by itself, such as a full disk


def watch(
    posts: Name | Sequence[Name] | Event,
    out: Name | None = None,
    *,
    every: float = 5,
    once: bool = False,
    command: str | None = None,
    listener: Listener | None = None,
    **settings: Any,
) -> Iterator[Row]:
    """Keep the result folder `out` up to date with `posts`, and yield each alert.

    `posts` and `settings` are as for `run`, but not a table. An alert counts as received when the
    loop asks for the next, so the one in hand at a crash or a `break` comes again.
    """

    def event() -> Event:
        if isinstance(posts, Event):
            return posts.changed(**settings)
        return event_of([posts] if isinstance(posts, str | PathLike) else posts, settings)

    if not (folder := out or event().out):
        raise InputError("a watch needs a result folder; give `out`")
    with Watch.opened(event, Path(folder), listener or Listener()) as watching:
        for reader in watching.follow(every, once, command):
            yield from map(json.loads, reader.owed())


class Watch:
    """`event` is asked anew at every look, so that edits of an event file take effect."""

    def __init__(self, event: Callable[[], Event], out: Path, listener: Listener) -> None:
        self._event, self._out, self._listener = event, out, listener
        self._alerts = Alerts(out / ALERTS)
        self._arrivals = defaultdict[tuple[str, ...], Arrivals](lambda: Arrivals(listener.warn))
        self._piped: Future[None] | None = None
        self._tried: str | None = None  # the state of the input at the last refresh
        self._fault: Exception | None = None  # of that refresh
        self._retry_at: float | None = None
        self._said: dict[str, str | None] = {}

    @staticmethod
    @contextmanager
    def opened(event: Callable[[], Event], out: Path, listener: Listener) -> Iterator["Watch"]:
        """Refuses at once what no later post could mend."""
        _check(event(), out)
        try:
            (out / WATCH).mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(out / WATCH / "lock", timeout=0):
                yield Watch(event, out, listener)
        except Timeout:
            raise InputError(f"another watch is writing to {out}") from None
        except OSError as error:
            raise ClusterError(f"{error.filename or out}: {error.strerror}") from None

    def follow(self, every: float, once: bool, command: str | None) -> Iterator[Recipient]:
        """Yields the reader of the alerts after each look. Only `once` or a pipe's end ends it."""
        state = self._out / WATCH
        resumed, reader = (state / "reader").exists(), Recipient(state / "reader", self._alerts)
        commanded = Recipient(state / "command", self._alerts) if command else None
        if "-" in self._event().inputs:
            (self._out / IDENTIFYING).touch()
            self._piped = keep_standard_input(state / "posts")
        if resumed:  # A kill may have come between a result and its alerts.
            with suppress(InputError):  # there is no whole result
                self._alerts.add_news(Result(self._out))
        yield reader
        while True:
            ended = self._piped is not None and (once or self._piped.done())
            if self._piped and ended:
                self._piped.result()
            last = once or ended
            fault = self._look(ended, last)
            self._say_once("input", f"Waiting: {fault}" if fault and not last else None)
            yield reader
            failure = self._hand_over(commanded, command) if commanded and command else None
            if last:
                if fault or failure:
                    raise fault or ClusterError(failure)
                return
            self._say_once("command", failure and f"{failure}. It will be tried again.")
            if self._piped:
                wait([self._piped], every)
            else:
                time.sleep(every)

    def _look(self, ended: bool, last: bool) -> Exception | None:
        """Refresh the result if its input has changed. Returns what prevents that."""
        try:
            job = self._job(ended)
        except InputError as fault:
            return fault
        except OSError as error:  # A file was renamed or removed as it was looked at.
            return InputError(f"{error.filename}: {error.strerror}")
        state = job.fingerprint or key_of(job.files, job.complementary, settings_of(job.event))
        is_due = last or (self._retry_at is not None and time.monotonic() >= self._retry_at)
        if state != self._tried or (is_due and self._fault):
            self._tried, self._fault = state, self._refresh(job)
            passing = isinstance(self._fault, ClusterError)
            self._retry_at = time.monotonic() + _RETRY_SECONDS if passing else None
        return self._fault

    def _job(self, ended: bool) -> Job:
        event = self._event()
        if self._piped:
            kept = str(self._out / WATCH / "posts")
            if not any(Path(kept).iterdir()):
                raise InputError("no post has come on standard input")
            inputs = [kept if name == "-" else name for name in event.inputs]
            event = event.changed(inputs=inputs, name=event.name or "Standard input")

        def find(inputs: Sequence[str]) -> list[InputFile]:
            return self._arrivals[tuple(inputs)].files(inputs, event.read, ended)

        return replace(Job.of(event, self._out, find=find), is_refresh=True)

    def _refresh(self, job: Job) -> Exception | None:
        if not job.event.pseudonymize:
            (self._out / IDENTIFYING).touch()
        (result,) = run_jobs([job], self._listener)
        if isinstance(result, InputError | ClusterError):
            return result.with_traceback(None)  # or it would hold the run's tables
        if isinstance(result, Exception):
            raise result
        counts = result.counts | {"alerts": self._alerts.add_news(result)}
        line = "Posts: {posts:,}. Rejected: {rejected:,}. Claims: {claims:,}. New alerts: {alerts}."
        self._listener.say(f"[{time.strftime('%H:%M:%S')}] {line.format(**counts)}")
        gc.collect()
        pa.default_memory_pool().release_unused()
        return None

    def _hand_over(self, recipient: Recipient, command: str) -> str | None:
        failure = recipient.send(command, _STANDARD_ERROR, COMMAND_SECONDS)
        return failure and f"The command {failure}, on alert {recipient.received + 1}"

    def _say_once(self, topic: str, message: str | None) -> None:
        if message and message != self._said.get(topic):
            self._listener.warn(message)
        self._said[topic] = message


def _check(event: Event, out: Path) -> None:
    check_compatible(event, out)
    check_settings(event)
    check_writable(out)
    if (out / ALERTS).exists() and not (out / WATCH).exists():
        raise InputError(f"{out / ALERTS} is not ours to add to; move it, or change --out")
    if not event.inputs:
        raise InputError("no input files given")
    if "-" in event.inputs and event.pseudonymize:
        raise InputError(
            "standard input is kept in the result folder as it came, so it cannot be "
            "pseudonymized; append it to a file, and watch that"
        )
    for name in {*event.inputs, *event.complementary} - {"-"}:
        if Path(name).is_fifo() or Path(name).is_char_device():
            raise InputError(f"{name} is a pipe; send it to standard input, and watch -")
        if "://" in name and not all(file.stamp for file in find_files([name])):
            raise InputError("an address that does not tell when it changes cannot be watched")
