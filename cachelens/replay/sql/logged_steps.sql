-- One row per call of the report's threads: what a replay takes from the logs as given.
CREATE OR REPLACE TABLE steps AS
WITH successors AS (
    SELECT previous_key AS key, min(coalesce(gap_seconds, 0)) AS idle_seconds FROM pairs GROUP BY 1
),
-- Causes that no lifetime or history rule prevents. A restart beside a finer cause is one event.
faults AS (
    SELECT
        key,
        list_prepend(cause, list_transform(from_json(rivals, '[{"cause": "VARCHAR"}]'), lambda r: r.cause))
            AS fitting,
        list_filter(fitting, lambda c: c NOT IN (
            'below_minimum', 'threshold_crossing', 'cache_not_requested', 'idle_ttl', 'history_cut',
            'sliding_window'
        ) AND (c NOT IN ('resume', 'branch') OR c = cause OR cause = 'idle_ttl')) AS lasting
    FROM verdicts
)
SELECT
    key, thread, source, team, terms_key, started_at, file_rank, line, base_tokens, prompt_tokens,
    previous_prompt_tokens, previous_output_tokens, gap_seconds, search_usd, cost_usd,
    coalesce(output_tokens, 0) AS output_tokens,
    if(previous_prompt_tokens NOTNULL, previous_key, NULL) AS previous_key,
    is_in_period($selection, started_at) AS is_selected,
    is_request,
    input_usd NOTNULL AS has_rates,
    agent_id NOTNULL AS is_subagent,
    coalesce(starts_turn, true) AND kind = 'call' AS starts_turn,
    coalesce(cause = 'compaction', false) AS is_compacted,
    coalesce(
        list_has_any(fitting, ['history_cut', 'sliding_window'])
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
    coalesce(list_contains(fitting, 'idle_ttl'), false) AS has_expired,
    -- What other threads kept warm, or what a change left intact.
    if(previous_prompt_tokens IS NULL OR fitting NOTNULL OR fault NOTNULL OR is_cut, read_tokens, 0)
        AS shared_tokens,
    if(cause = 'concurrent_write', rebilled_tokens, 0) AS raced_tokens,
    does_cache AND cache_read_tokens NOTNULL AS does_cache,
    is_explicit,
    coalesce(model_caches.minimum_tokens, 0) AS minimum_tokens,
    read_tokens + write_tokens AS cached_tokens,
    previous_read_tokens + previous_write_tokens AS previous_cached_tokens,
    cached_tokens > 0 OR coalesce(caching, prompt_tokens < model_caches.minimum_tokens, false) AS is_on,
    coalesce(ttl_seconds, 300) AS ttl_seconds,
    coalesce(cache_ttl_seconds, 300) AS previous_ttl_seconds,
    if(write_tokens > 0, coalesce(long_write_tokens, 0) / write_tokens, (coalesce(chosen.ttl_seconds, 0) > 300)::DOUBLE)
        AS long_share,
    write_tokens > 0 AS has_written,
    if(kind IN ('call', 'keepalive', 'pass'), coalesce(own.idle_seconds, 'infinity'), 0) AS idle_seconds,
    earlier.idle_seconds AS previous_idle_seconds
FROM chosen($selection) AS chosen
JOIN model_caches ON model_key = coalesce(model_name, '')
LEFT JOIN faults USING (key)
LEFT JOIN successors AS own USING (key)
LEFT JOIN successors AS earlier ON earlier.key = chosen.previous_key
WHERE NOT has_period($selection) OR thread IN (SELECT thread FROM selected($selection))
