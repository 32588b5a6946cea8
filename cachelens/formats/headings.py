"""What a client calls a session. It is a user's text, so it is shown from the log, never kept."""

from msgspec import Struct


class Heading(Struct):
    session_id: str | None  # None for the session of its file
    title: str | None = None
    is_typed: bool = False  # by the user, and not made up by a model
    pull_request: str | None = None
