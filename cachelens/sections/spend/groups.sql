-- One row per value of a column of some calls, costliest first.
SELECT
    {column} AS name,
    count(*) FILTER (is_request) AS requests,
    usd_sum(cost_usd) AS cost_usd,
    waste_sum(waste_usd, cost_usd) AS waste_usd,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    unpriced_count(unpriced_id, is_request) AS unpriced_requests,
    count(*) FILTER (is_sum) AS sums
FROM {calls}
GROUP BY name
ORDER BY cost_usd DESC, requests DESC, name
