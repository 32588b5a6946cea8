-- One row per policy that was just replayed, and session.
SELECT policy_id, session_id, coalesce(dollars(sum(picos - picodollars(usd))), 0)
FROM replay.bills JOIN replay.baseline USING (key) JOIN (SELECT key, session_id FROM results.calls) USING (key)
GROUP BY policy_id, session_id
