-- One row per policy, workload and lasting fault.
SELECT
    policy_id, source, team, is_subagent, fault,
    coalesce(usd_sum(usd), 0) AS usd,
    coalesce(usd_sum(actual_usd), 0) AS actual_usd,
    count(*) FILTER (is_request) AS requests,
    count(*) FILTER (is_request AND NOT is_asked_for) AS automatic_requests,
    max(prompt) AS largest_prompt_tokens
FROM replay.bills
GROUP BY policy_id, source, team, is_subagent, fault
ORDER BY policy_id, source, team, is_subagent, fault
