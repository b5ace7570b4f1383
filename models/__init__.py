"""Numbers to truth: the TSC, SRTD, CA-DTD and the baselines."""
