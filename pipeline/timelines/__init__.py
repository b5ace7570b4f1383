"""The third stage: the declared variables, interval by interval."""
