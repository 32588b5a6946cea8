"""Finds the calls that missed the cache, and the cause of each miss."""
