BEGIN;
DELETE FROM ledger.sightings WHERE rowid IN (SELECT row_id FROM doomed);
-- A file that is still on disk is read afresh, and its checkpoint holds its last calls.
UPDATE ledger.files SET modified_ns = 0, checkpoint = NULL WHERE file_id IN (SELECT file_id FROM doomed);
DELETE FROM ledger.files
WHERE path IN (SELECT path FROM scope) AND file_id NOT IN (SELECT file_id FROM ledger.sightings);
COMMIT;

CREATE OR REPLACE VIEW all_pieces AS FROM ledger.pieces;
CREATE OR REPLACE TABLE needed_pieces (hash UBIGINT);
