"""How an error is told, and the exit code that a script can rely on."""

import sys
import traceback

from ..data.errors import InputError
from ..deploy.errors import ClusterError
from .terminal import printable

OUR_FAULT, BAD_INPUT, CLUSTER_FAILED = 1, 2, 3


def report_failure(error: Exception, event: str | None = None) -> int:
    """Print the error and return its exit code. Only a fault of ours gets a traceback."""
    if not isinstance(error, InputError | ClusterError):
        traceback.print_exception(error)
        return OUR_FAULT
    lines = map(printable, f"{f'{event}: ' if event else ''}{error}".split("\n"))
    print("truthsift:", "\n  ".join(lines), file=sys.stderr)
    return BAD_INPUT if isinstance(error, InputError) else CLUSTER_FAILED
