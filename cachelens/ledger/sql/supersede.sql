-- Makes room for the files in `outcomes`. A call is removed only where a new row stands for it.

CREATE OR REPLACE TEMP TABLE dropped AS SELECT unnest(dropped_ids) AS file_id FROM outcomes;
DELETE FROM sightings WHERE file_id IN (FROM dropped);
DELETE FROM files WHERE file_id IN (FROM dropped) OR file_id IN (SELECT file_id FROM outcomes);

-- A file that grew: its last calls were read again.
DELETE FROM sightings USING outcomes
WHERE sightings.file_id = outcomes.file_id
    AND resumed_id IS NOT NULL
    AND (line > resumed_line OR list_contains(open_lines, line));
UPDATE sightings SET file_id = outcomes.file_id
FROM outcomes WHERE sightings.file_id = outcomes.resumed_id;

-- A file with new content: calls that only its earlier versions held stay.
CREATE OR REPLACE TEMP TABLE replaced AS
SELECT files.file_id, outcomes.file_id AS new_id
FROM files JOIN outcomes USING (path) WHERE outcomes.file_id IS NOT NULL;

UPDATE files SET is_current = false, checkpoint = NULL, rejections = NULL
WHERE is_current AND file_id IN (SELECT file_id FROM replaced);

DELETE FROM sightings USING (
    SELECT replaced.file_id, fresh.key, fresh.started_at
    FROM replaced JOIN sightings AS fresh ON fresh.file_id = replaced.new_id
) AS read_again
WHERE sightings.file_id = read_again.file_id AND sightings.key = read_again.key
    -- A short id may name another call by now.
    AND (request_id IS NULL OR sightings.started_at IS NOT DISTINCT FROM read_again.started_at);

DELETE FROM files
WHERE file_id IN (SELECT file_id FROM replaced) AND file_id NOT IN (SELECT file_id FROM sightings);
