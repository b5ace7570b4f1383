"""The error for anything that a user can put right."""


class InputError(ValueError):
    """A file, setting or path that cannot be used. The message names it and says what to do."""
