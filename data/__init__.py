"""Schemas, readers, the result folder and the event simulator."""
