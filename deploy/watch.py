"""Watches for workers while a run waits, so that it fails with a reason instead of hanging."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, sleep
from typing import Protocol

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError, FutureCancelledError, FuturesCancelledError
from distributed.comm import CommClosedError

from .errors import FIX_ENVIRONMENT, ClusterError

_FRESH = 0.2  # Seconds for which the scheduler's list of workers is trusted.
_REMIND = 60.0


_GONE = "the scheduler went away, or cancelled the work"


@contextmanager
def as_cluster_errors() -> Iterator[None]:
    """Put the cluster's own failures in a user's terms. A task's error passes as it is."""
    try:
        yield
    except KilledWorker as error:
        raise ClusterError(
            f"{error.allowed_failures + 1} workers died running the same task, "
            "most likely for want of memory: raise --memory"
        ) from error
    except ImportError as error:
        raise ClusterError(f"{error} on the cluster: {FIX_ENVIRONMENT}") from error
    except (
        ClosedClientError,
        CommClosedError,
        FutureCancelledError,
        FuturesCancelledError,
    ) as error:
        raise ClusterError(_GONE) from error


class Supply(Protocol):
    """Whatever is meant to provide the workers."""

    @property
    def hopeless(self) -> bool:
        """Whether waiting longer is of no use."""

    def explain(self) -> str:
        """Why there may be no worker, and where to look."""


class Watch:
    def __init__(
        self, client: Client, supply: Supply | None, timeout: float, say: Callable[[str], None]
    ) -> None:
        self._client, self._supply, self._timeout, self._say = client, supply, timeout, say
        self._threads: dict[str, int] = {}
        self._asked = float("-inf")
        self._missing_since: float | None = None
        self._reminded = 0.0

    def threads(self) -> dict[str, int]:
        """Each worker's threads, by its address."""
        if self._client.status != "running":
            raise ClusterError(_GONE)
        if monotonic() - self._asked > _FRESH:
            try:
                self._threads, self._asked = self._client.nthreads(), monotonic()
            except OSError as error:
                raise ClusterError(_GONE) from error
        return self._threads

    def check(self) -> None:
        """Raise if there has been no worker for too long."""
        if self.threads():
            self._missing_since = None
            return
        now = monotonic()
        if self._missing_since is None:
            self._missing_since = self._reminded = now
        waited = now - self._missing_since
        if self._supply and self._supply.hopeless:
            raise ClusterError(f"workers cannot start. {self._explain()}")
        if waited > self._timeout:
            raise ClusterError(f"no worker came within {self._timeout:g} s. {self._explain()}")
        if now - self._reminded > _REMIND:
            self._reminded = now
            self._say(f"No worker for {waited:.0f} s. {self._explain()}")

    def wait_for_a_worker(self) -> None:
        while not self.threads():
            self.check()
            sleep(0.05)
        self._missing_since = None

    def _explain(self) -> str:
        return self._supply.explain() if self._supply else "See the scheduler's and workers' logs."
