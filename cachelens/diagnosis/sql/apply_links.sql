-- A thread with no name in the log is named after its first call. The table is written anew,
-- because an update of millions of rows is ten times slower.
CREATE OR REPLACE TABLE calls AS
SELECT calls.* REPLACE (
    coalesce(links.previous_key, calls.previous_key) AS previous_key,
    coalesce(calls.thread, printf('%016x', coalesce(links.first_key, calls.key))) AS thread,
    coalesce(
        if(links.key IS NULL OR calls.session_id IN (FROM real_sessions), calls.session_id, opening.session_id),
        calls.thread,
        printf('%016x', coalesce(links.first_key, calls.key))
    ) AS session_id
)
FROM calls
LEFT JOIN links USING (key)
LEFT JOIN (
    SELECT key, session_id FROM calls WHERE key IN (SELECT first_key FROM links)
) AS opening ON opening.key = links.first_key
