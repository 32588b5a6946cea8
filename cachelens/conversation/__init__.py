"""The rules, as pure functions from a conversation's calls to results: no SQL, and no files.

`walk.py` applies them in order. The status line imports `cache.py` and `cost.py`, so those two use
only the standard library.
"""
