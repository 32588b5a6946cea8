-- One row per pair whose shortfall may be large enough to be a miss, in the shape of pair.Pair.
WITH linked AS (
    FROM diagnosis.pairs
    UNION ALL BY NAME
    SELECT
        key, shares.previous_key AS predecessor_key, shares.gap_seconds, is_explicit, minimum_tokens,
        if(is_explicit, shares.ttl_seconds, NULL) AS cache_ttl_seconds,
        common_tokens AS shared_tokens, common_tokens - read_tokens AS shortfall_tokens, shares AS share
    FROM diagnosis.shares JOIN diagnosis.pairs USING (key) JOIN diagnosis.threads USING (key)
    WHERE shares.previous_key NOTNULL
),

short AS (
    SELECT pairs.*, earlier.fingerprints AS previous_fingerprints, later.fingerprints
    FROM linked AS pairs
    LEFT JOIN ledger.requests AS earlier ON earlier.key = predecessor_key
    LEFT JOIN ledger.requests AS later ON later.key = pairs.key
    WHERE shortfall_tokens >= $proven_tokens
        AND (shortfall_tokens >= $min_tokens OR earlier.key NOTNULL AND later.key NOTNULL)
        AND shortfall_tokens > $min_share * shared_tokens
),

numbered AS (
    SELECT
        key, pairs.thread, read_tokens, row_number() OVER by_time AS number,
        if(is_explicit, read_tokens + write_tokens, prompt_tokens - prompt_tokens % $step_tokens)
            AS left_tokens,
        min(prompt_tokens) OVER before AS smallest_prompt_tokens,
        max(read_tokens) OVER before = 0 AS has_never_read,
        last_value(if(starts_turn, prompt_tokens, NULL) IGNORE NULLS) OVER before AS turn_prompt_tokens,
        last_value(if(thinking_tokens > 0, false, if(starts_turn, true, NULL)) IGNORE NULLS) OVER before
            IS FALSE AS has_turn_reasoned
    FROM pricing.calls JOIN diagnosis.pairs USING (key)
    WHERE pairs.thread IN (SELECT thread FROM short)
    WINDOW by_time AS (PARTITION BY pairs.thread ORDER BY started_at, file_rank, line, key),
        before AS (by_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),

placed AS (
    SELECT key, struct_pack(
        smallest_prompt_tokens, turn_prompt_tokens, has_turn_reasoned, has_never_read,
        calls_back := if(first_number < number, number - first_number, NULL)
    ) AS earlier
    FROM numbered SEMI JOIN short USING (key)
    LEFT JOIN (
        SELECT thread, left_tokens AS read_tokens, min(number) AS first_number FROM numbered GROUP BY ALL
    ) USING (thread, read_tokens)
    WHERE smallest_prompt_tokens NOTNULL
),

sides AS (
    SELECT
        key, pairs.session_id, kind, if(is_agents_own(vantage), 'client', vantage) AS vantage,
        model_name, route, deployment, deployment_name, client_version, speed,
        prompt_tokens, input_tokens, read_tokens, write_tokens, caching, settings, cache_style,
        answered_at NOTNULL AS has_answer_time, documented_tokens, added_positions, findings, starts_turn
    FROM pricing.calls JOIN diagnosis.pairs USING (key)
    WHERE key IN (SELECT unnest([key, predecessor_key]) FROM short)
)

SELECT
    struct_insert(previous, is_caching_off := is_explicit AND asks_for_caching(
        previous.read_tokens + previous.write_tokens, previous.caching, previous.prompt_tokens, minimum_tokens
    ) IS FALSE) AS previous,
    struct_insert(current, is_caching_off := is_explicit AND asks_for_caching(
        current.read_tokens + current.write_tokens, current.caching, current.prompt_tokens, minimum_tokens
    ) IS FALSE) AS current,
    shortfall_tokens AS rebilled_tokens,
    gap_seconds,
    cache_ttl_seconds AS ttl_seconds,
    is_explicit,
    current.cache_style IS NOT DISTINCT FROM 'best_effort' AS is_best_effort,
    minimum_tokens,
    current.documented_tokens NOTNULL AS is_minimum_documented,
    current.added_positions,
    if(share IS NULL, current.findings, NULL) AS findings,  -- a verdict is on another predecessor
    share,
    earlier,
    current.starts_turn,
    current.kind = 'compaction' AS is_summarizing,
    previous_fingerprints,
    fingerprints
FROM short
LEFT JOIN placed USING (key)
JOIN sides AS current ON current.key = short.key
JOIN sides AS previous ON previous.key = predecessor_key
