"""Texts as tokens, and as sets of words and of content stems."""
