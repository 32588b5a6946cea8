-- One row per path that the command covers.
CREATE OR REPLACE TABLE ledger.paths (path VARCHAR, is_on_disk BOOLEAN)
