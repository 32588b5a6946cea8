-- One row per period and combination of keys. Each call is in exactly one.
SELECT
    {period} AS period,
    [{keys}]::VARCHAR[] AS "values",
    count(*) FILTER (is_request) AS requests,
    sum(input_tokens) AS input_tokens,
    sum(read_tokens) AS cache_read_tokens,
    sum(write_tokens) AS cache_write_tokens,
    coalesce(sum(output_tokens), 0) AS output_tokens,
    usd_sum(cost_usd) AS cost_usd,
    waste_sum(waste_usd, cost_usd) AS waste_usd,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    unpriced_count(unpriced_id, is_request) AS unpriced_requests,
    judged_count(previous_key, is_request, cache_read_tokens) AS judged_requests
FROM ({calls})
GROUP BY 1, 2
ORDER BY period NULLS LAST, cost_usd DESC NULLS LAST, requests DESC, "values"
