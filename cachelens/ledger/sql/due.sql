-- One row per seed and file of the batches that are to be merged.
CREATE OR REPLACE TABLE ledger.due AS FROM ledger.batches WHERE batch IN (FROM listed($batches))
