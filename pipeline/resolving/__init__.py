"""`resolve`: truths from a table, with no text."""
