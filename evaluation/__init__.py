"""Metrics and protocols for comparing methods."""
