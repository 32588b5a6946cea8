-- One row per call, with its place in a thread.
CREATE OR REPLACE TABLE diagnosis.threads AS
SELECT
    key, kind, started_at, file_rank, line, continues_thread, ttl_seconds,
    prompt_tokens, read_tokens, write_tokens, long_write_tokens, output_tokens,
    cache_kind(model_name, cache_style) AS model_key,
    cache_read_tokens NOTNULL AND kind != 'pass' AS can_miss,
    if(write_tokens > 0, written_ttl(long_write_tokens = write_tokens, long_ttl_seconds), NULL)
        AS written_ttl_seconds,
    coalesce(links.previous_key, calls.previous_key) AS previous_key,
    -- A thread with no name in the log is named after its first call.
    coalesce(calls.thread, printf('%016x', coalesce(links.first_key, key))) AS thread,
    coalesce(
        if(links.key IS NULL OR session_id IN (FROM diagnosis.real_sessions), session_id, first_session_id),
        calls.thread,
        printf('%016x', coalesce(links.first_key, key))
    ) AS session_id
FROM pricing.calls
LEFT JOIN diagnosis.links USING (key)
LEFT JOIN (
    SELECT key AS first_key, session_id AS first_session_id FROM pricing.calls
    WHERE key IN (SELECT first_key FROM diagnosis.links)
) AS opening ON opening.first_key = links.first_key
