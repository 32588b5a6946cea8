-- One row per source and model whose log states a cost, beside ours for the same calls.
SELECT
    source,
    model_name AS model,
    count(*) AS requests,
    count(*) FILTER (abs(cost_usd - logged_cost_usd) > 1e-6 + 1e-3 * cost_usd) AS differing_requests,
    usd_sum(logged_cost_usd) AS logged_usd,
    usd_sum(cost_usd) AS computed_usd,
    computed_usd - logged_usd AS difference_usd,
    max((abs(cost_usd - logged_cost_usd), public_id(request_id, key)))[2] AS example_request_id
FROM $selected
WHERE logged_cost_usd > 0 AND input_usd NOTNULL
GROUP BY source, model_name
ORDER BY abs(difference_usd) DESC, source, model_name
