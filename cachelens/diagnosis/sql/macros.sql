-- The rules that the diagnosis, the replay and the reports share.

-- Names the calls that are taken to cache alike. A route may manage a model's cache.
CREATE MACRO cache_kind(model_name, cache_style) AS concat(model_name, '/', cache_style);

-- Whether a pause outlasts a lifetime. Null where either is unknown.
CREATE MACRO outlasts(gap_seconds, ttl_seconds) AS gap_seconds > ttl_seconds;

-- Whether a call asked for caching. Where its log does not say, an uncached prompt that is long
-- enough means no, and one that is too short counts as yes. Null where the minimum is unknown too.
CREATE MACRO asks_for_caching(cached_tokens, caching, prompt_tokens, minimum_tokens) AS
    cached_tokens > 0 OR coalesce(caching, prompt_tokens < minimum_tokens);
