-- One row per sighting of the batches that are to be merged.
CREATE OR REPLACE TABLE ledger.due AS
SELECT key, file_id, batch FROM ledger.members JOIN ledger.batches USING (seed)
WHERE batch IN (FROM listed($batches))
