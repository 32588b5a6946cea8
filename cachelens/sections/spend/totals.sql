-- One row: the whole selection. A dollar figure is null when nothing in it has a price.
SELECT
    count(*) FILTER (is_request) AS requests,
    coalesce(sum(input_tokens), 0) AS input_tokens,
    coalesce(sum(read_tokens), 0) AS cache_read_tokens,
    coalesce(sum(write_tokens), 0) AS cache_write_tokens,
    coalesce(sum(output_tokens), 0) AS output_tokens,
    if(count(*) = 0, 0, usd_sum(cost_usd)) AS cost_usd,
    unpriced_count(request_id, key, is_request, cost_usd) AS unpriced_requests,
    coalesce(sum(rebilled_tokens), 0) AS rebilled_tokens,
    if(count(cause) = 0, 0, usd_sum(rebilled_usd)) AS rebilled_usd,
    if(count(*) FILTER (NOT is_expected) = 0, 0, usd_sum(if(is_expected, NULL, rebilled_usd)))
        AS waste_usd,
    count(cause) AS misses,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    count(DISTINCT session_id) AS sessions,
    to_timestamp(min(started_at))::DATE AS first_day,
    to_timestamp(max(started_at))::DATE AS last_day,
    count(*) FILTER (is_request AND started_at IS NULL) AS undated_requests,
    count(*) FILTER (is_request AND output_tokens IS NULL) AS requests_without_output,
    steady_sum(input_equivalents) AS input_equivalents,
    steady_sum(if(is_expected, NULL, rebilled_equivalents)) AS waste_equivalents,
    usd_sum(input_usd) AS input_usd,
    usd_sum(read_usd) AS cache_read_usd,
    usd_sum(write_usd) AS cache_write_usd,
    usd_sum(output_usd) AS output_usd,
    usd_sum(search_usd) AS web_search_usd,
    usd_sum(if(input_usd IS NULL, cost_usd, NULL)) AS logged_only_usd
FROM selected($selection)
