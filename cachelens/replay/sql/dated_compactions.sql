-- One row per logged compaction, as aftermath.Compaction. A team may be renamed after it is stored.
SELECT
    found.*, day, coalesce(started_at, 0) AS started_at, model_name,
    workload_id(own.source, team, "user", agent_id, kind, endpoint) AS workload
FROM {compactions} AS found JOIN $selected AS own USING (key)
ORDER BY found.source, started_at, key
