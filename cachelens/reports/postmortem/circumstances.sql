-- One row per value of each circumstance, with its share of the cost.
WITH facts AS (
    SELECT
        started_at, cost_usd, client_version, model_name AS model, route AS provider, deployment,
        policy, nullif(speed, 'standard') AS speed,
        CASE
            WHEN write_tokens > 0 THEN written_ttl(long_write_tokens > 0, long_ttl_seconds)::VARCHAR
        END AS ttl_seconds
    FROM selected($selection) WHERE cost_usd > 0
)
SELECT
    circumstance,
    value,
    iso_time(min(started_at)) AS first_at,
    usd_sum(cost_usd) / (SELECT usd_sum(cost_usd) FROM facts) AS share
FROM facts
UNPIVOT (value FOR circumstance IN (client_version, model, provider, deployment, policy, speed, ttl_seconds))
GROUP BY circumstance, value
UNION ALL
SELECT 'cause', cause, iso_time(min(started_at)), usd_sum(rebilled_usd) / (SELECT usd_sum(cost_usd) FROM facts)
FROM selected($selection) WHERE rebilled_usd > 0
GROUP BY cause
ORDER BY share DESC, circumstance, value
