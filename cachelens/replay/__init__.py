"""Tries policies on the stored calls, and knows which of them a user can really set.

The rules of the replay itself are pure functions, in `conversation/replay/`.
"""
