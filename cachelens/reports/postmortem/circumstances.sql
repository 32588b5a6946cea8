-- One row per value of each circumstance, with its share of the cost.
WITH facts AS (
    SELECT
        session_id, is_independent, started_at, cost_usd, client_version, model_name AS model, route AS provider,
        coalesce(deployment_name, deployment) AS deployment, policy, nullif(speed, 'standard') AS speed,
        CASE
            WHEN write_tokens > 0 THEN written_ttl(long_write_tokens > 0, long_ttl_seconds)::VARCHAR
        END AS ttl_seconds
    FROM $selected WHERE cost_usd > 0
),
by_session AS (
    SELECT
        circumstance, value, session_id, is_independent, min(started_at) AS first_at,
        usd_sum(cost_usd) AS usd, count(*) AS calls
    FROM facts
    UNPIVOT (value FOR circumstance IN (client_version, model, provider, deployment, policy, speed, ttl_seconds))
    GROUP BY ALL
    UNION ALL
    SELECT 'cause', cause, session_id, is_independent, min(started_at), usd_sum(rebilled_usd), count(*)
    FROM $selected WHERE rebilled_usd > 0
    GROUP BY ALL
)
SELECT
    circumstance,
    value,
    iso_time(min(first_at)) AS first_at,
    usd_sum(usd) / (SELECT usd_sum(cost_usd) FROM facts) AS share,
    count(*) FILTER (NOT is_independent) AS sessions,
    -- Without its costliest session.
    (usd_sum(usd) - max(usd)) / (SELECT usd_sum(cost_usd) FROM facts) AS other_sessions_share,
    (usd_sum(usd) - max(usd)) / nullif(sum(calls) - arg_max(calls, (usd, calls)), 0) AS other_sessions_usd_per_call
FROM by_session
GROUP BY circumstance, value
ORDER BY share DESC, circumstance, value
