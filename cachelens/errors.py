"""The one exception that users see."""


class CachelensError(Exception):
    """A problem that the user can fix. The message is one line and says what was expected."""
