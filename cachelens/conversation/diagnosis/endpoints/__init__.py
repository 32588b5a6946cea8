"""Independent calls, such as a classifier's: no conversation, only a long prompt that they share.

A classifier sends the same instructions with a different ticket each time. No call builds on
another, so the calls are independent, which the opening of a conversation is not. Independent calls
that share a prompt are an endpoint.

Two calls are grouped if they have one source, team, model and provider, and share at least the
model's cacheable minimum. They must have nearly the same system prompt and tools, in any order, or
else the same tools and the same start, as with instructions followed by retrieved text. Examples in
opening messages count as shared. Only the shared part can be re-billed. A call that comes after the
cache has expired is no miss, but counts in the choice of a lifetime.
"""
