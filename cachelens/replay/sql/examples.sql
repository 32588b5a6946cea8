-- For each of these workloads, its costliest sessions, and for each cause those that it cost most.
-- Independent calls are a row with no session. The columns are those of own_code._Row.
WITH own AS (
    SELECT
        workload_id(source, team, "user", agent_id, kind, endpoint) AS workload,
        if(is_independent, NULL, session_id) AS session_id, cause, cost_usd, rebilled_usd, key,
        {request_id: public_id(request_id, key), evidence: evidence, route: route, model: model_name} AS call
    FROM $selected WHERE workload IN (FROM listed($workloads))
),
summed AS (
    SELECT
        workload, cause, session_id, if(cause IS NULL, usd_sum(cost_usd), usd_sum(rebilled_usd)) AS usd,
        arg_max(call, (coalesce(rebilled_usd, 0), key)) AS call
    FROM own
    GROUP BY GROUPING SETS ((workload, session_id), (workload, session_id, cause))
    HAVING grouping(cause) = 1 OR cause NOTNULL
)
SELECT workload, cause, session_id, unnest(call), count(session_id) OVER (PARTITION BY workload, cause) AS sessions
FROM summed
QUALIFY row_number() OVER (PARTITION BY workload, cause, session_id IS NULL ORDER BY usd DESC, session_id) <= $limit
ORDER BY usd DESC, session_id, cause
