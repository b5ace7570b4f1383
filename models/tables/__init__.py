"""The default methods for tables of source, object and value."""
