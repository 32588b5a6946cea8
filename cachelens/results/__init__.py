"""Diagnosed calls: the table that reports read, and the store that keeps it between runs."""
