"""Roots that both a reader and a diff can find. Misses are grouped by their root's text."""

CUT_ROOT = "the history is cut in steps"
SLIDING_ROOT = "the window slides on every turn"
