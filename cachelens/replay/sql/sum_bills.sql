-- Takes the savings in the bundles that were just replayed. The policy in force, which saves
-- nothing against itself, is set against the bill.
INSERT INTO replay.bundle_costs
SELECT
    bundle, policy_id,
    sum(if(policy_id IN (FROM listed($in_force)), picodollars(actual_usd), picos) - picodollars(usd)),
    sum(compactions)
FROM replay.bills JOIN replay.baseline USING (key)
GROUP BY bundle, policy_id
