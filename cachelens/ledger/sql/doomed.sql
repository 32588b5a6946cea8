-- One row per sighting to forget: those of the period, in the files under the paths.
CREATE OR REPLACE TABLE doomed AS
SELECT sighting.rowid AS row_id, key, kind, file_id, path
FROM ledger.sightings AS sighting JOIN ledger.files USING (file_id)
WHERE path IN (SELECT path FROM scope) AND (
    $start_seconds IS NULL AND $end_seconds IS NULL
    OR if(is_local_time, from_local_time(started_at), started_at)
        BETWEEN coalesce($start_seconds::DOUBLE, 0) AND coalesce($end_seconds::DOUBLE - 1e-6, 'infinity')
)
