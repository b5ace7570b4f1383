"""Whole runs as batch jobs: one submit file, or a DAGMan workflow of several.

Whatever the user typed goes into a shell script, quoted. The submit files name only that script,
so HTCondor never sees a path in which to find a macro, a quote or a comma.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dask.utils import parse_bytes

from .condor import Request, check_job_folder, condor
from .errors import ClusterError
from .jobqueue import site
from .settings import ClusterSettings

WORKFLOW = "workflow.dag"
_DRIVERS = 4  # Runs that may drive workers from the access point at once.
# A job inherits no variables. These say where a run finds its tools, settings and cache.
_VARIABLES = (
    *("PATH", "HOME", "PYTHONPATH", "CONDOR_CONFIG", "DASK_CONFIG"),
    *(
        "TRUTHSIFT_CACHE",
        "TRUTHSIFT_CACHE_GB",
        "XDG_CACHE_HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ),
)


@dataclass(frozen=True)
class BatchRun:
    """One command. With the cluster `htcondor`, it runs on the access point and submits workers."""

    command: Sequence[str]
    settings: ClusterSettings

    @property
    def drives_workers(self) -> bool:
        return self.settings.kind == "htcondor"


def job_request(settings: ClusterSettings) -> Request:
    """What a job asks for when it does a whole run by itself."""
    return Request.of(settings, cores=settings.workers or 2, memory="8GiB")


def needs_workers(settings: ClusterSettings) -> bool:
    """Whether a node could not do the whole run, for want of this machine's files or Python."""
    if settings.environment or settings.container:
        return True
    if settings.shared_filesystem is not None:
        return not settings.shared_filesystem
    if not shutil.which("condor_status"):
        return False
    ours = condor("condor_config_val", "FILESYSTEM_DOMAIN").strip().lower()
    theirs = condor("condor_status", "-af", "FileSystemDomain").lower().split()
    return bool(theirs) and ours not in theirs


def submit_files(runs: Sequence[BatchRun], *, retries: int, hopeless: int) -> dict[str, str]:
    """Each file's name and text. A run that exits with the code `hopeless` is not tried again."""
    files = {}
    names = [f"run{number}" for number in range(1, len(runs) + 1)]
    alone = {"max_retries": retries, "retry_until": hopeless} if len(runs) == 1 else {}
    for name, run in zip(names, runs, strict=True):
        files[f"{name}.sh"] = _script(run)
        lines = [f"{key} = {value}" for key, value in (alone | _directives(name, run)).items()]
        files[f"{name}.sub"] = "\n".join([*lines, "queue", ""])
    if len(runs) > 1:
        lines = []
        for name, run in zip(names, runs, strict=True):
            lines += [f"JOB {name} {name}.sub", f"RETRY {name} {retries} UNLESS-EXIT {hopeless}"]
            lines += [f"CATEGORY {name} drivers"] * run.drives_workers
        if any(run.drives_workers for run in runs):
            one_port = any(run.settings.port for run in runs)
            lines.append(f"MAXJOBS drivers {1 if one_port else _DRIVERS}")
        files[WORKFLOW] = "\n".join([*lines, ""])
    return files


def send(files: dict[str, str], folder: Path) -> str:
    """Write the files into a new `folder`, submit them, and return the job's id."""
    check_job_folder(folder)
    condor("condor_q", "-totals")  # Leave no folder behind where there is no pool.
    folder.mkdir(mode=0o700, parents=True)
    for name, text in files.items():
        (folder / name).write_bytes(os.fsencode(text))
    if WORKFLOW in files:
        command = ["condor_submit_dag", "-batch-name", "truthsift", WORKFLOW]
    else:
        command = ["condor_submit", *(site("submit-command-extra") or ()), "run1.sub"]
    output = condor(*command, folder=folder)
    if not (job := re.search(r"submitted to cluster (\d+)", output)):
        raise ClusterError(f"{command[0]} gave no job id: {' '.join(output.split())}")
    return job[1]


def _script(run: BatchRun) -> str:
    lines = [
        f"export {name}={shlex.quote(os.environ[name])}"
        for name in _VARIABLES
        if name in os.environ
    ]
    if not run.drives_workers:
        lines += job_request(run.settings).prologue
    lines += [f"cd {shlex.quote(str(Path.cwd()))} || exit", f"exec {shlex.join(run.command)}"]
    return "\n".join([*lines, ""])


def _directives(name: str, run: BatchRun) -> dict[str, object]:
    common = {
        "executable": "/bin/sh",
        "transfer_executable": False,
        "arguments": f"{name}.sh",
        "batch_name": "truthsift",
        # Each attempt keeps its own, in a workflow.
        "output": f"{name}.$(ClusterId).out",
        "error": f"{name}.$(ClusterId).err",
        "log": "jobs.log",
    }
    if run.drives_workers:
        return {"universe": "local", **common}
    request = job_request(run.settings)
    return {
        "universe": "vanilla",
        **common,
        "should_transfer_files": "NO",
        "request_cpus": request.cores,
        "request_memory": f"{parse_bytes(request.memory) // 2**20}MB",
        "request_disk": f"{parse_bytes(request.disk) // 2**10}KB",
        **request.directives,
    }
