-- One row per model and tier whose logged cost is past the tolerance from ours. The widest gap first.
WITH runs AS (
    SELECT model_name, min(service_tier) AS service_tier, sum(cost_usd) AS usd,
        sum(run_cost_usd) AS logged_usd, count(*) FILTER (is_request) AS calls
    FROM results.calls
    WHERE session_id IN (SELECT session_id FROM $selected WHERE run_cost_usd NOTNULL)
    GROUP BY session_id, model_name
),
stated AS (
    SELECT model_name, service_tier, cost_usd AS usd, logged_cost_usd AS logged_usd, 1 AS calls
    FROM $selected WHERE input_usd NOTNULL AND charged_usd IS NULL
    UNION ALL FROM runs WHERE usd NOTNULL
)
SELECT model_name, service_tier, sum(calls), usd_sum(usd) AS ours, usd_sum(logged_usd) AS logged
FROM stated WHERE logged_usd > 0
GROUP BY model_name, service_tier
HAVING abs(ours - logged) > $tolerance * logged
ORDER BY abs(ours - logged) DESC, model_name, service_tier
