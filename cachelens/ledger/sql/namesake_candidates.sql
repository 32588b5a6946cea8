-- One row per sighting of an id whose sightings disagree, or that follows such a call.
WITH named AS NOT MATERIALIZED (
    SELECT
        sighting_id(key, file_id, line, started_at, input_tokens) AS sighting_id,
        key, previous_key, file_id, line, source, vantage, request_id, session_id, started_at,
        if(is_copy, 0, whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens)) AS prompt_tokens
    FROM ledger.sightings
    WHERE request_id NOTNULL AND source != $sure
),
doubtful AS (
    SELECT key FROM named WHERE prompt_tokens > 0 AND key IN (FROM ledger.repeated) GROUP BY key
    HAVING min(prompt_tokens) != max(prompt_tokens) OR max(started_at) - min(started_at) > $skew_seconds
)
FROM named WHERE key IN (FROM doubtful) OR previous_key IN (FROM doubtful)
ORDER BY key, started_at, prompt_tokens
