-- One row per value of each of some columns, costliest first: which column, and a spend.Group.
SELECT
    list_position([{groupings}], 0),
    coalesce({columns}) AS name,
    count(*) FILTER (is_request) AS requests,
    usd_sum(cost_usd) AS cost_usd,
    waste_sum(waste_usd, cost_usd) AS waste_usd,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    unpriced_count(unpriced_id, is_request) AS unpriced_requests,
    count(*) FILTER (is_sum) AS sums,
    judged_count(previous_key, is_request, cache_read_tokens) AS judged_requests
FROM {calls}
GROUP BY GROUPING SETS ({columns})
ORDER BY cost_usd DESC, requests DESC, name
