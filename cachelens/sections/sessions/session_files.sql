-- One row per file on disk that holds the main thread of one of these sessions.
SELECT path, format, list(DISTINCT session_id ORDER BY session_id) AS session_ids
FROM results.calls JOIN results.files USING (file_id)
WHERE files.is_present AND file_id IN (
    SELECT file_id FROM results.calls WHERE agent_id IS NULL AND session_id IN (FROM listed_names($sessions))
)
GROUP BY path, format
ORDER BY path
