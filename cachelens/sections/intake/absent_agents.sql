-- One row per source: the subagents that the selected calls started, and of which no call is logged.
WITH launched AS (
    SELECT DISTINCT source, session_id, unnest(from_json(launched_agents, '["VARCHAR"]')) AS agent_id
    FROM $selected WHERE launched_agents NOTNULL
)
SELECT source, count(DISTINCT agent_id), count(DISTINCT session_id)
FROM launched ANTI JOIN results.calls USING (agent_id)
GROUP BY source
ORDER BY source
