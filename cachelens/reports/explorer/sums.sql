-- One row per combination of some columns, costliest first.
SELECT
    json_array({columns}) AS names,
    count(*) FILTER (is_request) AS requests,
    count(*) FILTER (is_sum) AS sums,
    count(*) FILTER (is_request AND is_independent) AS independent_requests,
    judged_count(previous_key, is_request, cache_read_tokens) AS judged_requests,
    count(cause) AS misses,
    usd_sum(cost_usd) AS cost_usd,
    waste_sum(waste_usd, cost_usd) AS waste_usd,
    usd_sum(rebilled_usd) AS rebilled_usd,
    steady_sum(input_equivalents) AS input_equivalents,
    steady_sum(if(is_expected, NULL, rebilled_equivalents)) AS waste_equivalents,
    steady_sum(rebilled_equivalents) AS rebilled_equivalents
FROM $selected
WHERE {condition}
GROUP BY {columns}
ORDER BY cost_usd DESC, input_equivalents DESC, {columns}
LIMIT $limit
