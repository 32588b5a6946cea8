-- One row per file version that the report covers. Files still on disk rank first.
CREATE OR REPLACE TABLE scoped_files AS
SELECT
    known.* EXCLUDE (checkpoint),
    known.is_current AND scope.is_on_disk AS is_present,
    row_number() OVER (ORDER BY NOT is_present, path, modified_ns DESC)::INTEGER AS file_rank
FROM (FROM ledger.files UNION ALL FROM unstored.files) AS known
JOIN scope USING (path);

-- One row per sighting in those files, with times in UTC.
CREATE OR REPLACE VIEW sighted AS
SELECT
    sighting.* EXCLUDE (is_local_time) REPLACE (
        if(is_local_time, from_local_time(started_at), started_at) AS started_at,
        if(is_local_time, from_local_time(answered_at), answered_at) AS answered_at
    ),
    file_rank,
    is_present
FROM (FROM ledger.sightings UNION ALL FROM unstored.sightings) AS sighting
JOIN scoped_files USING (file_id);

CREATE OR REPLACE VIEW seen AS FROM sighted WHERE kind != 'session_total';

-- One row per sum that a client logged for a session and model.
CREATE OR REPLACE TABLE session_totals AS
SELECT key, file_id, line, source, session_id, model, labels FROM sighted WHERE kind = 'session_total';

CREATE OR REPLACE VIEW all_pieces AS FROM ledger.pieces UNION ALL FROM unstored.pieces;
