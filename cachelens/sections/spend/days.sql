-- One row per day with calls.
SELECT
    day,
    count(*) FILTER (is_request) AS requests,
    usd_sum(cost_usd) AS cost_usd,
    coalesce(usd_sum(waste_usd), 0) AS waste_usd,
    steady_sum(input_equivalents) AS input_equivalents,
    steady_sum(if(is_expected, NULL, rebilled_equivalents)) AS waste_equivalents
FROM $selected
WHERE started_at NOTNULL
GROUP BY day
ORDER BY day
