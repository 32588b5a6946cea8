-- One row per miss.
SELECT
    public_id(miss.request_id, miss.key) AS request_id,
    public_id(previous_request_id, previous_key) AS previous_request_id,
    to_timestamp(miss.started_at) AS started_at, day, miss.session_id, miss.model_name AS model,
    miss.project, miss.team, miss."user", miss.api_key, cause, is_expected, confidence, evidence, root,
    gap_seconds, rebilled_tokens::BIGINT AS rebilled_tokens, rebilled_usd, waste_usd, path AS file, miss.line
FROM $selected AS miss
JOIN results.files ON files.file_id = miss.file_id
WHERE cause NOTNULL
