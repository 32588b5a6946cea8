-- One row per call that has its messages to go by.
SELECT
    key,
    if(session_id IN (FROM diagnosis.real_sessions), hash(session_id), NULL) AS session,
    model_name, started_at, answered_at, fingerprints
FROM pricing.calls JOIN ledger.requests USING (key)
WHERE thread IS NULL AND has_messages
ORDER BY started_at, file_rank, line, key
