-- One row per sighting in a bundle that is to be merged. Its file and lines let DuckDB skip most of the ledger.
CREATE OR REPLACE VIEW ledger.due_sightings AS
SELECT members.* EXCLUDE (seed), bundle
FROM ledger.members
JOIN ledger.due ON due.seed = members.seed AND due.file_id = members.file_id
    AND line >= first_line AND line <= last_line
