-- The same rows, whole. Asking for their files too lets DuckDB skip most of the ledger.
CREATE OR REPLACE VIEW ledger.due_sightings AS
FROM ledger.rekeyed
WHERE file_id IN (SELECT file_id FROM ledger.due) AND key IN (SELECT key FROM ledger.due)
