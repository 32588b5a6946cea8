-- One row per pair whose shortfall is large enough to be a miss, in the shape of pair.Pair.
SELECT
    previous,
    current,
    shortfall_tokens AS rebilled_tokens,
    gap_seconds,
    cache_ttl_seconds AS ttl_seconds,
    is_explicit,
    model_caches.minimum_tokens,
    documented_tokens NOTNULL AS is_minimum_documented,
    added_positions,
    findings
FROM pairs
JOIN calls USING (key)
JOIN sides AS current USING (key)
JOIN sides AS previous ON previous.key = pairs.previous_key
JOIN model_caches ON model_key = coalesce(calls.model_name, '')
WHERE shortfall_tokens >= $min_tokens AND shortfall_tokens > $min_share * calls.prompt_tokens
