"""The one kind of error that users see without a traceback."""


class HixdrError(Exception):
    """Bad usage or unusable input. The message says where, what is wrong and what to do."""
