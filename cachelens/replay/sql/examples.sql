-- The costliest sessions of some workloads, and in others those that each cause cost most.
-- Independent calls are a row with no session. The columns are those of own_code._Row.
WITH own AS NOT MATERIALIZED (
    SELECT
        workload_id(source, team, "user", agent_id, kind, endpoint) AS workload,
        if(is_independent, NULL, session_id) AS session_id, cause, cost_usd, rebilled_usd, key
    FROM $selected
),
summed AS (
    SELECT workload, NULL AS cause, session_id, usd_sum(cost_usd) AS usd, min(key) AS key
    FROM own WHERE $has_whole AND workload IN (FROM listed($whole)) GROUP BY ALL
    UNION ALL
    SELECT workload, cause, session_id, usd_sum(rebilled_usd), min(key)
    FROM own WHERE cause IN (FROM listed_names($causes)) GROUP BY ALL
),
ranked AS (
    SELECT *, count(session_id) OVER (PARTITION BY workload, cause) AS sessions FROM summed
    QUALIFY row_number() OVER (PARTITION BY workload, cause, session_id IS NULL ORDER BY usd DESC, session_id) <= $limit
)
SELECT
    ranked.*, public_id(request_id, key) AS request_id, evidence, route, model_name AS model
FROM ranked JOIN $selected USING (key)
ORDER BY usd DESC, ranked.session_id, ranked.cause
