-- One row per miss, costliest first.
SELECT
    public_id(miss.request_id, miss.key) AS request_id,
    public_id(previous_request_id, previous_key) AS previous_request_id,
    miss.session_id,
    iso_time(miss.started_at) AS started_at,
    shown_model(miss.model, miss.model_name) AS model,
    cause,
    confidence,
    evidence,
    rebilled_tokens,
    rebilled_usd,
    path AS file,
    miss.line,
    rebilled_equivalents,
    miss.project,
    rivals,
    endpoint,
    stopped_at,
    priced_parts(parts, cause, confidence, evidence, rebilled_tokens, miss_premium_rate) AS parts
FROM $selected AS miss
JOIN results.files ON files.file_id = miss.file_id
WHERE cause NOTNULL
ORDER BY rebilled_usd DESC, rebilled_tokens DESC, miss.key
