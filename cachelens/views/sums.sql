-- One row per day, and one per session.
SELECT
    grouping(day) = 0 AS is_daily, day, session_id, min(project) AS project, min(team) AS team, min("user") AS "user",
    to_timestamp(min(started_at)) AS started_at, to_timestamp(max(started_at)) AS last_call_at,
    count(*) FILTER (is_request) AS requests,
    sum(input_tokens)::BIGINT AS input_tokens, sum(read_tokens)::BIGINT AS cache_read_tokens,
    sum(write_tokens)::BIGINT AS cache_write_tokens, sum(output_tokens)::BIGINT AS output_tokens,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    usd_sum(cost_usd) AS cost_usd,
    unpriced_count(unpriced_id, is_request) AS unpriced_requests,
    count(cause) AS misses,
    usd_sum(if(cause IS NULL, 0 * cost_usd, rebilled_usd)) AS rebilled_usd,
    usd_sum(if(cause IS NULL, 0 * cost_usd, waste_usd)) AS waste_usd
FROM $selected
GROUP BY GROUPING SETS (day, session_id)
