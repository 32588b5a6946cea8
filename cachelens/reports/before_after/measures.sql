-- One row per measure: a ratio of sums, and its standard error by leaving out one unit at a time.
-- The unit is a session, since the calls of one are much alike, or else an independent call. For
-- the cost of a day it is a whole day.
WITH sessions AS (
    SELECT
        usd_sum(cost_usd) AS usd, waste_sum(waste_usd, cost_usd) AS waste_usd,
        count(cost_usd) FILTER (is_request) AS priced_requests,
        count(*) FILTER (is_request) AS requests, sum(prompt_tokens) AS prompt_tokens,
        count(cache_read_tokens) > 0 AS has_cache_counts
    FROM $selected GROUP BY if(is_independent OR endpoint NOTNULL, key, hash(session_id))
),
units AS (
    SELECT 'usd_per_call' AS measure, usd AS part, priced_requests::DOUBLE AS whole FROM sessions
    UNION ALL SELECT 'mean_prompt_tokens', prompt_tokens, requests FROM sessions
    UNION ALL SELECT 'waste_share', waste_usd, usd FROM sessions WHERE has_cache_counts
    UNION ALL SELECT 'usd_per_active_day', usd_sum(cost_usd), 1 FROM $selected
    WHERE day IS DISTINCT FROM $split_day::DATE GROUP BY day
),
left_out AS (
    SELECT
        measure, sum(part) OVER all_units / sum(whole) OVER all_units AS value,
        (sum(part) OVER all_units - part) / nullif(sum(whole) OVER all_units - whole, 0) AS without
    FROM units WHERE whole > 0 AND part NOTNULL
    WINDOW all_units AS (PARTITION BY measure)
)
SELECT
    measure, any_value(value) AS value, count(*) AS units,
    coalesce(sqrt((count(*) - 1) * var_pop(without)), 0) AS error
FROM left_out GROUP BY measure
