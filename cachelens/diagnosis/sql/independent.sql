-- One row per call with logged messages that continues none, and that none continues.
SELECT
    key, hash(source, team, model_name, route, calls.started_at IS NULL) AS cache,
    calls.started_at, answered_at,
    calls.prompt_tokens, calls.read_tokens, calls.write_tokens,
    coalesce(threads.ttl_seconds, written_ttl_seconds) AS ttl_seconds,
    coalesce(minimum_tokens, $usual_minimum_tokens) AS minimum_tokens,
    is_explicit,
    is_explicit AND asks_for_caching(
        calls.read_tokens + calls.write_tokens, caching, calls.prompt_tokens, models.minimum_tokens
    ) IS FALSE AS is_caching_off,
    coalesce(search_usd > 0, false) AS has_searched,
    fingerprints
FROM pricing.calls
JOIN ledger.requests USING (key)
JOIN diagnosis.threads USING (key)
JOIN diagnosis.models USING (model_key)
WHERE calls.thread IS NULL AND has_messages AND does_cache AND can_miss AND calls.kind = 'call'
    AND threads.previous_key IS NULL
    AND key NOT IN (SELECT previous_key FROM diagnosis.threads WHERE previous_key NOTNULL AND kind != 'pass')
    AND service_tier IS DISTINCT FROM 'batch'  -- which the provider runs in an order of its own
ORDER BY calls.started_at, calls.file_rank, calls.line, key
