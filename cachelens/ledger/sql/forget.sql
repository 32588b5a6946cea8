-- Removes the doomed sightings, and the files that are left with none.
BEGIN;
DELETE FROM durable.sightings WHERE rowid IN (SELECT row_id FROM ledger.doomed);
-- A file that is still on disk is read afresh, and its checkpoint holds its last calls.
UPDATE durable.files SET modified_ns = 0, checkpoint = NULL WHERE file_id IN (SELECT file_id FROM ledger.doomed);
DELETE FROM durable.files
WHERE path IN (SELECT path FROM ledger.paths) AND file_id NOT IN (SELECT file_id FROM durable.sightings);
COMMIT;
