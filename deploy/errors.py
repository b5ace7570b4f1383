"""The error for a cluster that cannot do the work."""

FIX_ENVIRONMENT = "give workers this environment, with --python, --environment or --container"


class ClusterError(Exception):
    """Workers did not come, cannot run our code, or kept dying. The message says what to try."""
