-- One row per pair whose shortfall may be large enough to be a miss, in the shape of pair.Pair.
SELECT
    struct_insert(previous, is_caching_off := is_explicit AND previous.read_tokens + previous.write_tokens = 0
        AND coalesce(previous.caching, previous.prompt_tokens < model_caches.minimum_tokens) IS FALSE) AS previous,
    struct_insert(current, is_caching_off := is_explicit AND current.read_tokens + current.write_tokens = 0
        AND coalesce(current.caching, current.prompt_tokens < model_caches.minimum_tokens) IS FALSE) AS current,
    shortfall_tokens AS rebilled_tokens,
    gap_seconds,
    cache_ttl_seconds AS ttl_seconds,
    coalesce(gap_seconds > cache_ttl_seconds, false) AS is_past_ttl,
    is_explicit,
    model_caches.minimum_tokens,
    documented_tokens NOTNULL AS is_minimum_documented,
    added_positions,
    findings,
    earlier.fingerprints AS previous_fingerprints,
    later.fingerprints
FROM pairs
JOIN calls USING (key)
JOIN sides AS current USING (key)
JOIN sides AS previous ON previous.key = pairs.previous_key
JOIN model_caches ON model_key = coalesce(calls.model_name, '')
LEFT JOIN logged_requests AS earlier ON earlier.key = pairs.previous_key
LEFT JOIN logged_requests AS later ON later.key = pairs.key
WHERE shortfall_tokens >= $proven_tokens
    AND (shortfall_tokens >= $min_tokens OR earlier.key NOTNULL AND later.key NOTNULL)
    AND shortfall_tokens > $min_share * least(previous.prompt_tokens, current.prompt_tokens)
