"""HTCondor's command-line tools, and what jobs of every kind ask of a pool."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import ClusterError
from .jobqueue import site
from .settings import ClusterSettings


def condor(*command: str, folder: Path | None = None) -> str:
    """The output of one of HTCondor's tools."""
    if not shutil.which(command[0]):
        raise ClusterError(f"{command[0]} is not on PATH: run this on a pool's access point")
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ClusterError(f"{command[0]} failed: {' '.join((done.stderr or done.stdout).split())}")
    return done.stdout


def check_job_folder(folder: Path) -> None:
    """Submit files name nothing outside their folder, so only its own path can be misread."""
    if "$$(" in str(folder) or "\n" in str(folder):
        raise ClusterError(f"HTCondor cannot run jobs from {str(folder)!r}: choose another folder")


@dataclass(frozen=True)
class Request:
    """What one job asks for: the settings, over the site's configuration, over our defaults."""

    cores: int
    memory: str
    disk: str
    prologue: list[str]
    directives: dict[str, Any]

    @classmethod
    def of(cls, settings: ClusterSettings, *, cores: int, memory: str) -> "Request":
        named = {
            "requirements": settings.requirements,
            "accounting_group": settings.accounting_group,
        }
        given = [
            *dict(site("job-extra-directives") or {}).items(),
            *settings.directives.items(),
            *[(name, value) for name, value in named.items() if value],
        ]
        # HTCondor ignores the case of a directive's name.
        latest = {name.lower(): (name, value) for name, value in given}
        return cls(
            cores=settings.cores or site("cores") or cores,
            memory=settings.memory or site("memory") or memory,
            disk=settings.disk or site("disk") or ("6GiB" if settings.environment else "1GiB"),
            prologue=[*(site("job-script-prologue") or ()), *settings.prologue],
            directives={
                name if lower.startswith(("+", "my.")) else lower: value
                for lower, (name, value) in latest.items()
            },
        )
