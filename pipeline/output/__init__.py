"""The last stage: the result's tables and its record."""
