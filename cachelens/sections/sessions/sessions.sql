-- One row per session, costliest first.
SELECT
    session_id,
    min(project) AS project,
    min("user") AS "user",
    iso_time(min(started_at)) AS started_at,
    count(*) FILTER (is_request) AS requests,
    count(cause) AS misses,
    judged_count(previous_key, is_request, cache_read_tokens) AS judged_requests,
    usd_sum(cost_usd) AS cost_usd,
    waste_sum(waste_usd, cost_usd) AS waste_usd,
    steady_sum(input_equivalents) AS input_equivalents,
    steady_sum(if(is_expected, NULL, rebilled_equivalents)) AS waste_equivalents,
    max(prompt_tokens) FILTER (NOT is_sum) AS largest_prompt_tokens
FROM $selected
WHERE NOT is_independent
GROUP BY session_id
ORDER BY cost_usd DESC, input_equivalents DESC, session_id
LIMIT $limit
