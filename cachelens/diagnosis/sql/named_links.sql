-- One row per call with no thread that names its predecessor, as `previous_response_id` does.
SELECT call.key, call.previous_key, coalesce(links.first_key, call.previous_key) AS first_key
FROM pricing.calls AS call
JOIN pricing.calls AS previous ON previous.key = call.previous_key
LEFT JOIN diagnosis.links ON links.key = call.previous_key
WHERE call.thread IS NULL AND call.key NOT IN (SELECT key FROM diagnosis.links)
ORDER BY call.started_at, call.file_rank, call.line, call.kind = 'pass', call.key
