"""The error for a cluster that cannot do the work."""


class ClusterError(Exception):
    """Workers did not come, cannot run our code, or kept dying. The message says what to try."""
