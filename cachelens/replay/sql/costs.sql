-- One row per policy, workload and lasting fault.
SELECT
    policy_id, source, team, is_subagent, fault,
    coalesce(dollars(sum(picos)), 0) AS usd,
    coalesce(dollars(sum(actual_picos)), 0) AS actual_usd,
    sum(requests)::BIGINT AS requests,
    sum(automatic_requests)::BIGINT AS automatic_requests,
    max(largest_prompt_tokens) AS largest_prompt_tokens
FROM replay.batch_costs
GROUP BY policy_id, source, team, is_subagent, fault
ORDER BY policy_id, source, team, is_subagent, fault
