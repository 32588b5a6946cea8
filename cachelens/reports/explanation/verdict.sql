-- One row: what the diagnosis made of a call.
SELECT
    gap_seconds, cache_ttl_seconds AS ttl_seconds, shortfall_tokens, cause, confidence, evidence,
    rebilled_tokens, rebilled_usd, coalesce(rivals, '[]') AS rivals
FROM results.calls
WHERE key = $key
