"""How a cache keeps a prefix, where a log or a model's rules say no more."""

SHORT_TTL_SECONDS = 300
LONG_TTL_SECONDS = 3600
CACHE_STEP_TOKENS = 128  # automatic caches are read in steps of this size
