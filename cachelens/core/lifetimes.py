"""How a cache keeps a prefix, where a log or a model's rules say no more."""

SHORT_TTL_SECONDS = 300
LONG_TTL_SECONDS = 3600
TTL_SECONDS = {"5m": SHORT_TTL_SECONDS, "1h": LONG_TTL_SECONDS}
# The lifetimes that OpenAI's automatic cache can be given, from GPT-5.6 on.
SHORT_RETENTION_SECONDS = 1800
LONG_RETENTION_SECONDS = 12 * 3600
RETENTION_SECONDS = {"30m": SHORT_RETENTION_SECONDS, "12h": LONG_RETENTION_SECONDS}
DEFAULT_MIN_TOKENS = 1024  # a smaller shortfall is no miss
CACHE_STEP_TOKENS = 128  # automatic caches are read in steps of this size


def asked_ttl_seconds(written_tokens: int, long_tokens: int, has_searched: bool) -> int:
    """The lifetime that a call to Claude asked for, by how much of its write is for an hour."""
    # Server tools add 5-minute writes of their own to a 1-hour request.
    is_long = long_tokens >= written_tokens or (long_tokens and has_searched)
    return LONG_TTL_SECONDS if is_long else SHORT_TTL_SECONDS
