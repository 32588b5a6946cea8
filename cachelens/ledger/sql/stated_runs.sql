-- One row per total of a run and model that is to be merged.
SELECT key, session_id, model, labels ->> 'total' AS total
FROM ledger.due_sightings WHERE kind = 'run_total' ORDER BY session_id, key
