-- One row per policy that bills a call.
SELECT policy_id, coalesce(dollars(sum(saved_picos)), 0), sum(compactions)
FROM replay.bundle_costs GROUP BY policy_id
