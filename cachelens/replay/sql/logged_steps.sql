-- One row per call of the report's threads: what a replay takes from the logs as given.
INSERT INTO replay.steps BY NAME
WITH successors AS (
    SELECT predecessor_key AS key, min(coalesce(gap_seconds, 0)) AS idle_seconds
    FROM results.calls WHERE bundle IN (FROM listed($bundles)) AND endpoint IS NULL GROUP BY 1
    UNION ALL
    SELECT key, lead(started_at) OVER (PARTITION BY endpoint ORDER BY started_at, key) - started_at
    FROM results.calls WHERE bundle IN (FROM listed($bundles)) AND endpoint NOTNULL
),
-- Causes that no lifetime or history rule prevents. A restart beside a finer cause is one event.
faults AS (
    SELECT
        key,
        list_distinct([cause] || (rivals ->> '$[*].cause') || coalesce(parts ->> '$[*].cause', []))
            AS fitting,
        list_filter(fitting, lambda c: c NOT IN replayed_causes()
            AND (endpoint IS NULL OR c NOT IN spoils_shared_prompt_causes())
            AND (c NOT IN restart_causes() OR c = cause OR cause = 'idle_ttl')) AS lasting
    FROM results.calls WHERE bundle IN (FROM listed($bundles)) AND cause NOTNULL
)
SELECT
    key, bundle, thread, model_name, terms_key, started_at, file_rank, line, base_tokens, large_results,
    prompt_tokens, previous_prompt_tokens, previous_output_tokens, cost_usd, rate_ratio,
    coalesce(gap_seconds, endpoint_gap_seconds) AS gap_seconds,
    search_usd + media_usd AS extra_usd,
    coalesce(output_tokens, 0) AS output_tokens,
    if(previous_prompt_tokens NOTNULL, previous_key, NULL) AS previous_key,
    $is_selected AS is_selected,
    is_request,
    input_usd NOTNULL AND NOT is_sum AND rate_ratio > 0 AS has_rates,
    workload_id(source, team, agent_id, endpoint) AS workload,
    kind IN ('call', 'keepalive', 'pass') AS is_in_conversation,
    coalesce(starts_turn, true) AND kind = 'call' AS starts_turn,
    coalesce(cause = 'compaction', false) AS is_compacted,
    is_summarized(cause, prompt_tokens, previous_prompt_tokens) AS is_summarized,
    coalesce(
        list_has_any(fitting, drops_oldest_causes())
            OR cause IS NULL AND shortfall_tokens > read_tokens
                AND has_cut_signal,
        false
    ) AS is_cut,
    CASE
        WHEN len(lasting) > 1 THEN 'several'
        WHEN len(lasting) = 1 THEN lasting[1]
        -- With caching off, a changed prefix is no miss. With caching on, it would be one.
        WHEN cause IS NULL AND shortfall_tokens >= $floor_tokens AND NOT is_cut THEN 'unexplained'
    END AS fault,
    coalesce(list_contains(fitting, 'idle_ttl'), false) OR endpoint NOTNULL AND NOT is_endpoint_warm
        AS has_expired,
    common_tokens,
    len(list_filter(flaws, lambda c: c NOT IN replayed_causes())) > 0 AS is_flawed,
    if(previous_prompt_tokens IS NULL OR fitting NOTNULL OR fault NOTNULL OR is_cut, read_tokens, 0)
        AS shared_tokens,
    if(cause = 'concurrent_write', rebilled_tokens, 0) AS raced_tokens,
    does_cache AND cache_read_tokens NOTNULL AS does_cache,
    is_explicit,
    coalesce(chosen.minimum_tokens, 0) AS minimum_tokens,
    read_tokens + write_tokens AS cached_tokens,
    previous_read_tokens + previous_write_tokens AS previous_cached_tokens,
    asks_for_caching(cached_tokens, caching, prompt_tokens, chosen.minimum_tokens) IS TRUE AS is_on,
    coalesce(ttl_seconds, endpoint_ttl_seconds, short_ttl_seconds()) AS ttl_seconds,
    coalesce(cache_ttl_seconds, endpoint_ttl_seconds, short_ttl_seconds()) AS previous_ttl_seconds,
    if(write_tokens > 0, coalesce(long_write_tokens, 0) / write_tokens,
        (coalesce(chosen.ttl_seconds, endpoint_ttl_seconds, 0) > short_ttl_seconds())::DOUBLE) AS long_share,
    write_tokens > 0 AS has_written,
    if(is_in_conversation, coalesce(own.idle_seconds, 'infinity'), 0) AS idle_seconds,
    coalesce(endpoint_gap_seconds, earlier.idle_seconds) AS previous_idle_seconds
FROM (
    FROM $chosen WHERE bundle IN (FROM listed($bundles))
        AND ($sessions::VARCHAR IS NULL OR session_id IN (FROM listed_names($sessions)))
) AS chosen
LEFT JOIN faults USING (key)
LEFT JOIN successors AS own USING (key)
LEFT JOIN successors AS earlier ON earlier.key = chosen.previous_key
