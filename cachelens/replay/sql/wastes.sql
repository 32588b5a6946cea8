-- One row per workload, day and cause of waste. A miss counts under the cause of each of its parts.
WITH wasted AS (
    SELECT
        workload_id(source, team, "user", agent_id, kind, endpoint) AS workload, day,
        unnest(priced_parts(parts, cause, confidence, evidence, rebilled_tokens, miss_premium_rate), max_depth := 2)
    FROM $selected WHERE waste_usd > 0
)
SELECT
    workload, day, cause, count(*) AS misses,
    count(*) FILTER (confidence = 'likely') AS likely_misses, usd_sum(rebilled_usd) AS usd
FROM wasted
GROUP BY ALL
ORDER BY cause, day, workload
