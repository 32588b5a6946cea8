"""The exceptions that users see."""


class CachelensError(Exception):
    """A problem that the user can fix. The message is one line and says what was expected."""


class UsageError(CachelensError):
    """An argument makes no sense, whatever the logs hold."""


class BadRecord(Exception):
    """One record cannot be used. The message never quotes prompt text."""
