"""The one kind of failure that is the user's to fix."""


class UserError(Exception):
    """Its text names the cause and what to do. Commands print it without a traceback."""
