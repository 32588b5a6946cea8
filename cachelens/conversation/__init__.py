"""The rules for the calls of a conversation, as pure functions: no SQL, and no files.

The status line imports `cache.py` and `cost.py`, so those two use only the standard library.
"""
