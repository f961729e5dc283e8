"""The errors that the server answers with a status of their own."""

from gigl_like.config.errors import InputError, RunError


class KeyConflict(InputError):
    """An append has the key of an earlier one, and other rows."""


class JournalError(RunError):
    """The journal cannot be read or written. No append was acknowledged that it lacks."""
