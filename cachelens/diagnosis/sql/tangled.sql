-- One row per call of the other sessions, as usage_links.Unlinked.
SELECT * EXCLUDE (file_rank, line) FROM diagnosis.unlinked
WHERE hash(session_id) IN (SELECT session FROM diagnosis.chains WHERE NOT is_plain)
ORDER BY session_id, started_at, file_rank, line, key
