-- One row per call on which a thread that had not been cached began to be.
SELECT
    session_id, public_id(request_id, key) AS request_id, model_name AS model, turns AS turn,
    previous_prompt_tokens AS uncached_tokens, prompt_tokens AS cached_tokens
FROM $selected JOIN results.files USING (file_id)
WHERE previous_read_tokens = 0 AND previous_write_tokens = 0 AND write_tokens > 0
ORDER BY started_at, files.file_rank, line, key
