-- One row per workload, trial and session, of some trials and sessions.
SELECT workload_id(source, team, agent_id, kind, endpoint), trial_id, session_id, usd_sum(usd)
FROM store.savings JOIN $selected ON key = savings.call_key
WHERE trial_id IN (FROM listed($trials)) AND session_id IN (FROM listed_names($sessions))
GROUP BY 1, 2, 3
