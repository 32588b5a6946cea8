-- One row: the cost of the calls through Copilot, and whether those to Claude show no cache write.
SELECT
    usd_sum(cost_usd),
    coalesce(max(write_tokens) FILTER (model_name LIKE 'claude-%') = 0, false)
FROM $selected WHERE route = 'github-copilot'
