-- One row per step of the threads in some lanes, as conversation/replay/steps.py describes it.
-- Most calls are plain hits or lone calls, and travel only as the mean of their group. A thread travels whole only
-- if a policy may change its history. A size's class counts the minimums and price tiers below it.
WITH successors AS (
    SELECT predecessor_key AS key, min(coalesce(gap_seconds, 0)) AS idle_seconds
    FROM store.calls WHERE bundle IN (FROM listed($bundles)) AND endpoint IS NULL GROUP BY 1
    UNION ALL
    SELECT key, lead(started_at) OVER (PARTITION BY endpoint ORDER BY started_at, key) - started_at
    FROM store.calls WHERE bundle IN (FROM listed($bundles)) AND endpoint NOTNULL
),
sessions AS (
    SELECT session_id, count(*) AS session_calls
    FROM store.calls WHERE bundle IN (FROM listed($bundles)) GROUP BY session_id
),
steps AS MATERIALIZED (
    SELECT
        key, bundle, lane_id, started_at, file_rank, line, is_request, hash(thread) AS thread_id,
        hash(terms_key, does_cache, is_explicit, minimum_tokens) AS tariff_id,
        is_lone(session_calls, previous_key, endpoint) AS is_lone,
        hash(lane_id, if(is_lone, NULL, session_id), day, project, "user", api_key) AS slice_id,
        prompt_tokens, read_tokens, read_tokens + write_tokens AS cached_tokens, output_tokens,
        CASE WHEN input_usd NOTNULL AND NOT is_sum AND rate_ratio > 0 THEN cost_usd - search_usd - media_usd END
            AS tokens_usd,
        CASE WHEN previous_prompt_tokens NOTNULL THEN previous_key END AS previous_key,
        previous_prompt_tokens, previous_read_tokens + previous_write_tokens AS previous_cached_tokens,
        previous_output_tokens, coalesce(gap_seconds, endpoint_gap_seconds) AS gap_seconds,
        kind IN ('call', 'keepalive', 'pass') AS is_in_conversation,
        CASE WHEN is_in_conversation THEN coalesce(idle_seconds, 1e18) ELSE 0 END AS idle_seconds,
        coalesce(ttl_seconds, endpoint_ttl_seconds, short_ttl_seconds()) AS ttl_seconds,
        coalesce(cache_ttl_seconds, endpoint_ttl_seconds) AS previous_ttl_seconds,
        write_tokens > 0 AS has_written,
        CASE
            WHEN has_written THEN coalesce(long_write_tokens, 0) / write_tokens
            ELSE (coalesce(ttl_seconds, endpoint_ttl_seconds, 0) > short_ttl_seconds())::DOUBLE
        END AS long_share,
        asks_for_caching(cached_tokens, caching, prompt_tokens, coalesce(minimum_tokens, 0)) AS is_on,
        cache_read_tokens NOTNULL AS has_cache_counts, starts_turn IS NOT FALSE AND kind = 'call' AS starts_turn,
        -- Pi logs the calls of a compaction as one sum.
        CASE WHEN kind IN ('compaction', 'summary') THEN cost_usd END AS summarizing_usd, auto_compacted_tokens,
        rate_ratio, large_results, base_tokens, common_tokens, endpoint_gap_seconds, is_endpoint_warm, flaws,
        cause, rivals, parts, rebilled_tokens, shortfall_tokens, has_cut_signal,
        cause IS NULL AND shortfall_tokens < $floor_tokens AND shortfall_tokens <= read_tokens
            AND previous_cached_tokens BETWEEN 1 AND cached_tokens AND previous_prompt_tokens <= prompt_tokens
            AND greatest(calls.gap_seconds, coalesce(successors.idle_seconds, 1e18)) < $pause_seconds
            AND {previous_class} = {prompt_class} AS is_plain_hit,
        CASE WHEN tokens_usd NOTNULL AND (is_plain_hit OR is_lone AND kind = 'call' AND successors.key IS NULL) THEN hash(
            slice_id, if(is_lone, (cached_tokens > 0)::INTEGER + {cached_class}, thread_id), {prompt_class},
            tariff_id, has_written, long_share, rate_ratio, is_on, has_cache_counts, calls.ttl_seconds
        ) END AS mean_id
    FROM store.calls JOIN sessions USING (session_id) LEFT JOIN successors USING (key)
    WHERE bundle IN (FROM listed($bundles)) AND hash(thread) IN (
        SELECT hash(thread) FROM store.calls
        WHERE bundle IN (FROM listed($bundles)) AND xor(bundle, lane_id) IN (FROM listed($lanes))
    )
),
whole AS (
    SELECT DISTINCT thread_id, true AS is_whole FROM steps
    WHERE previous_key NOTNULL
        AND (prompt_tokens > $watched_tokens OR auto_compacted_tokens > 0 OR $has_limits AND large_results NOTNULL)
)
SELECT
    steps.* EXCLUDE (thread_id), CASE WHEN is_whole AND is_in_conversation THEN thread_id END AS thread_id,
    coalesce(endpoint_gap_seconds, earlier.idle_seconds) AS previous_idle_seconds,
    (rivals ->> '$[*].cause') || coalesce(parts ->> '$[*].cause', []) AS other_causes
FROM steps LEFT JOIN whole USING (thread_id)
LEFT JOIN successors AS earlier ON earlier.key = steps.previous_key
WHERE mean_id IS NULL OR is_whole
UNION ALL BY NAME
SELECT
    bundle, mean_id, count(*) AS mean_of, min(key) AS key, 0 AS gap_seconds, 0 AS previous_idle_seconds,
    if(bool_or(is_lone), 1e18, 0) AS idle_seconds,
    any_value(COLUMNS([
        'lane_id', 'slice_id', 'tariff_id', 'has_written', 'long_share', 'rate_ratio',
        'is_lone', 'is_on', 'has_cache_counts', 'ttl_seconds'
    ])) AS '\0',
    avg(COLUMNS('^(prompt|cached|read|output|previous_prompt|previous_cached)_tokens$|^tokens_usd$')) AS '\0'
FROM (SELECT * REPLACE (coalesce(output_tokens, 0) AS output_tokens) FROM steps WHERE mean_id NOTNULL)
GROUP BY bundle, mean_id
