-- One row: whether the sightings that are to be merged hold a run's total, and any telemetry.
SELECT bool_or(kind = 'run_total'), bool_or(vantage = 'telemetry' OR vantage = 'echo' AND continues_thread = thread)
FROM ledger.due_sightings
