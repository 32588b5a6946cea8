-- One row for each of these calls: what the diagnosis made of it.
SELECT
    key, source, previous_key, endpoint,
    coalesce(gap_seconds, if(is_endpoint_warm, endpoint_gap_seconds, NULL)) AS gap_seconds,
    coalesce(cache_ttl_seconds, if(is_endpoint_warm AND is_explicit, endpoint_ttl_seconds, NULL))
        AS ttl_seconds,
    coalesce(shortfall_tokens, if(is_endpoint_warm, common_tokens - read_tokens, NULL)) AS shortfall_tokens,
    cause, confidence, evidence,
    rebilled_tokens, rebilled_usd, coalesce(rivals, '[]') AS rivals,
    if(cause IS NULL, [], priced_parts(parts, cause, confidence, evidence, rebilled_tokens, miss_premium_rate))
        AS parts
FROM results.calls
WHERE key IN (FROM listed($keys))
ORDER BY key
