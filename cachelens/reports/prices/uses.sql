-- One row per model and provider, with the terms of its last call. The costliest first.
SELECT
    model_name AS name, route,
    count(*) FILTER (is_request) AS requests,
    count(charged_usd) AS charged_requests,
    max(day) AS last_day,
    arg_max(json_array(model, provider, priced_at), (coalesce(priced_at, 0), key)) AS terms
FROM $selected
GROUP BY model_name, route
ORDER BY usd_sum(cost_usd) DESC NULLS LAST, name, route
