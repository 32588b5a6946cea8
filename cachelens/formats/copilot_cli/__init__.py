"""GitHub Copilot CLI: the events of a session, and the database beside them."""
