-- One row: the calls logged since `watch` began.
SELECT
    count(*) FILTER (is_request) AS requests, sum(read_tokens) AS cache_read_tokens,
    sum(write_tokens) AS cache_write_tokens, sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    usd_sum(cost_usd) AS cost_usd, waste_sum(waste_usd, cost_usd) AS waste_usd
FROM $selected ANTI JOIN sections.earlier_calls USING (key)
