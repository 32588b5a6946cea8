-- One row per bar of a session's timeline. In a long session a bar stands for a run of calls. It has
-- the sizes of its costliest miss, or else of its largest call, and the cost and events of all.
WITH numbered AS (
    SELECT
        session_id, key, started_at, read_tokens, write_tokens, input_tokens, cause, cost_usd,
        input_equivalents, is_expected, kind, agent_id, gap_seconds,
        (is_request, coalesce(rebilled_equivalents, 0), prompt_tokens, key) AS weight,
        -- A further pass is billed with its request.
        greatest(1, count(*) FILTER (is_request) OVER (
            PARTITION BY session_id ORDER BY started_at, file_rank, line, NOT is_request, key
            ROWS UNBOUNDED PRECEDING
        )) AS call,
        greatest(1, ceil(count(*) FILTER (is_request) OVER (PARTITION BY session_id) / $max_bars))::BIGINT
            AS calls_per_bar
    FROM $selected
    WHERE session_id IN (FROM listed_names($sessions))
)
SELECT
    session_id,
    (call - 1) // calls_per_bar * calls_per_bar + 1 AS first_call,
    max(call) AS last_call,
    min(started_at) AS started_at,
    arg_max(read_tokens, weight) AS read_tokens,
    arg_max(write_tokens, weight) AS write_tokens,
    arg_max(input_tokens, weight) AS input_tokens,
    usd_sum(cost_usd) AS cost_usd,
    steady_sum(input_equivalents) AS input_equivalents,
    arg_max(key, weight) FILTER (cause NOTNULL) AS miss_key,
    max(gap_seconds) FILTER (outlasts(gap_seconds, short_ttl_seconds())) AS pause_seconds,
    bool_or(NOT is_expected) IS TRUE AS has_miss,
    bool_or(is_expected AND cause != 'compaction') IS TRUE AS has_expected_miss,
    bool_or(cause = 'compaction' OR kind = 'compaction') IS TRUE AS has_compaction,
    bool_or(agent_id NOTNULL) AS has_subagent
FROM numbered
GROUP BY session_id, first_call
ORDER BY session_id, first_call
