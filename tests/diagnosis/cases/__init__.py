"""Pairs of calls for test_causes.py. Each module has two tables, both by cause.

CASES: a pair, then the confidence, sentence and root that it gets.
NEAR_MISSES: misses that come close to the cause's rule, and do not fit it.
"""

OWN_ROOT = object()  # the root is the sentence itself
