"""Finds each call's predecessor, the misses, and their causes."""
