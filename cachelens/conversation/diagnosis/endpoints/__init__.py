"""Independent calls, such as a classifier's: no conversation, only a long prompt that they share.

The calls that share one are an endpoint. docs/endpoints.md has the rules.
"""
