"""dask-jobqueue, imported without its side effect on Ctrl-C.

On import, version 0.9 makes SIGINT exit with code 0, so an interrupted run would pass for a
finished one. Setting that handler also fails on any thread but the main one.
"""

from typing import Any
from unittest.mock import patch

import dask
import distributed  # noqa: F401  Imported first, so that only dask-jobqueue sees the patch.

with patch("signal.signal"):
    from dask_jobqueue.htcondor import HTCondorCluster, HTCondorJob

__all__ = ["HTCondorCluster", "HTCondorJob", "site"]


def site(key: str) -> Any:
    """A value from the site's or the user's `jobqueue.yaml`."""
    return dask.config.get(f"jobqueue.htcondor.{key}", None)
