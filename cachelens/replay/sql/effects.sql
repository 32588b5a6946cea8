-- One row per workload and stored trial that changes one of its selected calls.
SELECT workload_id(source, team, agent_id, kind, endpoint), trial_id, usd_sum(usd), sum(compactions)
FROM store.savings JOIN $selected ON key = savings.call_key
GROUP BY 1, 2
