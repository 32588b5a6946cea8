-- Takes the costs of the batches that were just replayed.
INSERT INTO replay.batch_costs
SELECT
    batch, policy_id, source, team, is_subagent, fault,
    sum(picodollars(usd)), sum(picodollars(actual_usd)),
    count(*) FILTER (is_request), count(*) FILTER (is_request AND NOT is_asked_for), max(prompt)
FROM replay.bills
GROUP BY batch, policy_id, source, team, is_subagent, fault
