class Error(Exception):
    """The program failed. The text is its own message."""


class UsageError(Error, ValueError):
    """An argument is at fault, such as a table's name or a query."""


class ProfileWarning(UserWarning):
    """Something about the files may bear on the result."""


class PartialResultWarning(ProfileWarning):
    """The result lacks files that could not be read, or hosts that could not be captured."""
