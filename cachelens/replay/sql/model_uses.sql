-- One row per workload and model with known rates.
SELECT
    workload_id(source, team, agent_id, kind, endpoint) AS workload, provider, model, model_name,
    usd_sum(cost_usd) AS cost_usd, max(prompt_tokens) AS largest_prompt_tokens
FROM $selected WHERE input_usd NOTNULL AND NOT is_sum
GROUP BY ALL
ORDER BY model, provider, workload
