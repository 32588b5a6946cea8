-- The files under the paths to forget, and their calls in the period.
CREATE OR REPLACE VIEW doomed AS
SELECT sighting.rowid AS row_id, key, kind, file_id, path
FROM ledger.sightings AS sighting JOIN ledger.files USING (file_id)
WHERE path IN (SELECT path FROM scope) AND (
    getvariable('start_seconds') IS NULL AND getvariable('end_seconds') IS NULL
    OR if(is_local_time, from_local_time(started_at), started_at)
        BETWEEN coalesce(getvariable('start_seconds')::DOUBLE, 0)
        AND coalesce(getvariable('end_seconds')::DOUBLE - 1e-6, 'infinity')
);
