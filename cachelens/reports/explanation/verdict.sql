-- One row for each of these calls: what the diagnosis made of it.
SELECT key, source, previous_key, {
    endpoint: endpoint,
    gap_seconds: coalesce(gap_seconds, if(is_endpoint_warm, endpoint_gap_seconds, NULL)),
    ttl_seconds: coalesce(cache_ttl_seconds, if(is_endpoint_warm AND is_explicit, endpoint_ttl_seconds, NULL)),
    shortfall_tokens: coalesce(shortfall_tokens, if(is_endpoint_warm, common_tokens - read_tokens, NULL)),
    cause: cause, confidence: confidence, evidence: evidence,
    rebilled_tokens: rebilled_tokens, rebilled_usd: rebilled_usd, rivals: coalesce(rivals, '[]'),
    parts: if(cause IS NULL, [], priced_parts(parts, cause, confidence, evidence, rebilled_tokens, miss_premium_rate))
} AS verdict
FROM results.calls
WHERE key IN (FROM listed($keys))
