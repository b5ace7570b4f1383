"""Starts or joins a distributed cluster, checks its first worker, and closes everything after."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, performance_report
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from .errors import FIX_ENVIRONMENT, ClusterError
from .files import sighting
from .knob import GlobalKnob
from .policy import Limits
from .remote import ClusterRunner
from .runner import Progress
from .settings import ClusterSettings
from .survey import Survey, differences, survey
from .watch import Watch

LOOPBACK = "127.0.0.1"
POOL_WORKERS = (1, 10)  # The paper's runs also had ten at most.

_CONFIG = {
    # Dask blames a task for each worker that dies under it, and pools evict at will.
    "distributed.scheduler.allowed-failures": 10,
    # A lost job is found in the queue. Until then it may be restarting after an eviction.
    "distributed.deploy.lost-worker-timeout": "24h",
    # Tables with a row for each claim travel in the graph, so that no eviction can lose them.
    "distributed.admin.large-graph-warning-threshold": "500MB",
    # A stage's tasks take about a second, so idle workers must be given some sooner than that.
    "distributed.scheduler.work-stealing-interval": "100ms",
    # Near its limit a worker spills. Paused, it might wait for ever for memory that is in use.
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    # With Dask's own setting, the system would map and clear new pages for every array.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # The scheduler shares the client's process, and would measure itself fifty times a second.
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "1s",
}
# Ctrl-C reaches local workers too, but it is for the client to close them.
_IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def open_cluster_runner(
    settings: ClusterSettings,
    log_directory: Path,
    visible_paths: Sequence[Path],
    scratch: Path | None,
    say: Callable[[str], None],
    on_progress: Progress,
) -> Iterator[ClusterRunner]:
    with connected(settings, log_directory, say, on_progress) as runner:
        there = survey_worker(runner, [])
        for difference, fatal in differences(survey([]), there):
            if fatal:
                raise ClusterError(f"{difference}: {FIX_ENVIRONMENT}")
            say(f"Warning: {difference}.")
        runner.scratch = scratch
        runner.use_files(visible_paths, settings.shared_filesystem)
        yield runner


def survey_worker(runner: ClusterRunner, paths: Sequence[Path]) -> Survey:
    # No inode has the number -1, so a path that is missing here counts as unseen.
    sightings = [sighting(path) or (path, -1, False) for path in map(_spelled, paths)]
    return runner.call(survey, sightings)


@contextmanager
def connected(
    settings: ClusterSettings,
    log_directory: Path,
    say: Callable[[str], None],
    on_progress: Progress,
) -> Iterator[ClusterRunner]:
    """A runner, as soon as its cluster has one worker."""
    _check_report_path(settings.performance_report)
    with ExitStack() as stack:
        stack.enter_context(_exit_on_signals())
        profiling = {"distributed.worker.profile.enabled": bool(settings.performance_report)}
        stack.enter_context(dask.config.set(_CONFIG | profiling))
        # A lost worker is routine here, and Dask logs it with tracebacks.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        cluster: Any = None
        supply = knob = None
        limits = Limits(1, 1)
        with _starting(settings), warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Port \d+ is already in use")
            if settings.kind == "htcondor":
                from .pool import open_pool

                cluster = supply = stack.enter_context(open_pool(settings, log_directory, say))
                limits = _limits(settings, POOL_WORKERS, cluster.threads_per_job)
            elif settings.kind == "local":
                limits = _limits(settings, (CPU_COUNT, CPU_COUNT), 1)
                cluster = stack.enter_context(_local_cluster(settings, limits))
            # Dask's warning about versions is a table; `differences` says it in a line.
            warnings.filterwarnings("ignore", "Mismatched versions")
            timeout = min(settings.seconds("timeout"), 30)
            client = stack.enter_context(Client(cluster or settings.kind, timeout=timeout))
        if cluster:
            knob = cluster.adapt(
                Adaptive=GlobalKnob,
                minimum=limits.minimum,
                maximum=limits.maximum,
                release_after=settings.seconds("release_after"),
            )
        say(f"Dashboard: {client.dashboard_link}")
        watch = Watch(client, supply, settings.seconds("timeout"), say)
        runner = ClusterRunner(
            client,
            watch,
            knob=knob,
            limits=limits,
            deadline=settings.seconds("deadline") if settings.deadline else None,
            say=say,
            on_progress=on_progress,
        )
        with ExitStack() as reporting:
            stack.callback(runner.close, wait=False)
            if knob:
                runner.record("cluster", "start", "the run begins", workers=limits.minimum)
            watch.wait_for_a_worker()
            if settings.performance_report:
                reporting.enter_context(_performance_report(settings.performance_report))
            yield runner
            if knob:
                runner.record("cluster", "release", "the work is done", workers=0)


def _limits(settings: ClusterSettings, defaults: tuple[int, int], threads: int) -> Limits:
    minimum, maximum = settings.worker_range(*defaults)
    return Limits(minimum, maximum, threads, settings.growth, settings.seconds("round_target"))


@contextmanager
def _local_cluster(settings: ClusterSettings, limits: Limits) -> Iterator[LocalCluster]:
    with LocalCluster(
        n_workers=limits.minimum,
        threads_per_worker=1,
        host=LOOPBACK,
        scheduler_port=settings.port,
        dashboard_address=f"{LOOPBACK}:{settings.dashboard_port}",
        memory_limit=settings.memory or "auto",
        preload=[_IGNORE_CTRL_C],
        silence_logs=logging.CRITICAL,
    ) as cluster:
        try:
            yield cluster
        except ClusterError as error:
            # Closed while it restarts a dead worker, Dask would raise over our own message.
            if isinstance(error.__cause__, KilledWorker):
                with suppress(TimeoutError):
                    cluster.wait_for_workers(max(len(cluster.workers), 1), timeout=10)
            raise


def _spelled(path: Path) -> str:
    return str(Path(path).absolute())


def _check_report_path(path: str | None) -> None:
    if path:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).open("a").close()
        except OSError as error:
            raise ClusterError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def _performance_report(path: str) -> Iterator[None]:
    """Dask's page, with its scripts inside. A failed run gets one too, if its scheduler is up."""
    report = performance_report(path, mode="inline")
    report.__enter__()
    try:
        yield
    finally:
        with suppress(CommClosedError):
            report.__exit__(None, None, None)


@contextmanager
def _starting(settings: ClusterSettings) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, TypeError) as error:
        raise ClusterError(f"cannot use the cluster {settings.kind}: {error}") from error


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """By default SIGTERM and SIGHUP end Python without any clean-up."""

    def leave(number: int, _: Any) -> None:
        sys.exit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, leave)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield
