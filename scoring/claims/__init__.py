"""Grouping texts into claims."""
