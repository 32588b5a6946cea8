-- One row per lane of each bundle that holds a selected call, with the trials that it has stored.
WITH lanes AS (
    SELECT bundle, lane_id, workload_id(source, team, "user", agent_id, kind, endpoint) AS workload, count(*) AS calls
    FROM $selected GROUP BY ALL
)
SELECT lanes.*, coalesce(trial_ids, []) AS trial_ids
FROM lanes
LEFT JOIN (SELECT bundle, lane_id, flatten(list(trial_ids)) AS trial_ids FROM store.replayed GROUP BY ALL)
    USING (bundle, lane_id)
